"""Fits what ranking and relevance ship: the topic directions and the two sets of weights."""
