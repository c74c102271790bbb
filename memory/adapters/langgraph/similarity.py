"""Scores a store's items against a query.

Their vectors are never written down, since one would outlive the words that erasure takes out of its item.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from langgraph.store.base import get_text_at_path

from wellkept.indexes.vector_index import Vectors
from wellkept.indexes.vectorizer import Vectorizer

_MOST_CACHED = 20_000


def texts_at(value: dict[str, Any], paths: Sequence[str]) -> list[str]:
    return [text for path in paths for text in get_text_at_path(value, path)]


class Similarity:
    def __init__(self, vectorizer: Vectorizer) -> None:
        self._vectorizer = vectorizer
        # By hash, so that no text stays in memory. It is replaced and never changed, so threads need no lock.
        self._cache: dict[bytes, Vectors] = {}

    def best(self, query: str, items: Sequence[Sequence[str]]) -> list[float | None]:
        """For each item the highest cosine of its texts, or None if it has none."""
        cache = self._cache
        hashes = {text: hashlib.sha256(text.encode()).digest() for texts in items for text in texts}
        made = self._vectorizer.prepare(text for text, hash in hashes.items() if hash not in cache)
        used = {hash: made[text] if text in made else cache[hash] for text, hash in hashes.items()}
        if made:
            self._cache = cache | used if len(cache) + len(made) <= _MOST_CACHED else used
        asked = self._vectorizer.query(query)
        return [max((float(used[hashes[text]] @ asked) for text in texts), default=None) for texts in items]
