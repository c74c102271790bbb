"""Imports the memories of a mem0 store."""
