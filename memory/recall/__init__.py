"""Ranking: what a question is matched against, and how the matches are ordered."""
