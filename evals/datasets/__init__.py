"""Readers of recall sets."""
