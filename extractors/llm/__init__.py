"""Extraction and summaries by a language model."""
