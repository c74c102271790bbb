"""Brings existing history into a store: transcripts, mem0 stores and exports."""
