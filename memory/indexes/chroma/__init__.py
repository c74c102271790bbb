"""Chroma as the vector index: embedded in a child process, or a server. The caller never imports chromadb."""

from wellkept.indexes.chroma.opening import open_index

__all__ = ["open_index"]
