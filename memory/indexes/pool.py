"""All that one search may return: a user's messages, or the records that a caller can see."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellkept.indexes.shelf import Shelf, Shelves, read_vectors
from wellkept.indexes.vector_index import VectorIndex, Vectors
from wellkept.store.records import StoredRecord
from wellkept.store.store import Transaction

Rows = NDArray[np.intp]

_SHORTLIST = 400
_SAMPLE = 1_000
_CHUNK = 5_000


class Similarity(NamedTuple):
    """Each row's cosine with the query, and their mean and spread over the whole pool."""

    values: Vectors
    mean: float
    spread: float


class Pool:
    """Valid only inside the transaction that made it.

    `columns` has a row for each entry, with the fields doc, at, until, thread, position, length, marks, role and
    speaker. Rows are in the order written, so the messages of sessions that ran side by side are interleaved.
    """

    def __init__(
        self, tx: Transaction, spaces: Sequence[str], shelves: Shelves, index: VectorIndex, scan_limit: int
    ) -> None:
        self._tx, self._cache, self._index, self._scan_limit = tx, shelves, index, scan_limit
        self.shelves = [shelves.get(tx, space) for space in spaces]
        self._starts = np.cumsum([0, *(len(shelf.columns) for shelf in self.shelves)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    @cached_property
    def columns(self) -> NDArray[Any]:
        filled = [shelf.columns for shelf in self.shelves if len(shelf.columns)] or [self.shelves[0].columns]
        return filled[0] if len(filled) == 1 else np.concatenate(filled)

    def postings(self, terms: Sequence[str]) -> dict[str, tuple[Rows, NDArray[np.intp]]]:
        """For each term that occurs, the rows that hold it and how often each does."""
        found = {}
        for term in dict.fromkeys(terms):
            uses = [
                start + shelf.rows_of(self._tx.keywords.postings(shelf.space, term)) for start, shelf in self._each()
            ]
            if any(len(rows) for rows in uses):
                found[term] = np.unique(np.concatenate(uses), return_counts=True)
        return found

    def similarity(self, vector: Vectors, also: Rows | None = None, *, exact: bool = False) -> Similarity:
        """Cosines with a unit vector. Ask for `exact` when only a few rows are wanted, as under a filter.

        Above the scan limit only the vector index's nearest rows, the rows that it still lacks and `also` are worked
        out. The rest are given the mean, which with the spread comes from an even sample.
        """
        if not len(self):
            return Similarity(np.empty(0, np.float32), 0.0, 0.0)
        shortlist = None if exact or len(self) <= self._scan_limit else self._shortlist(vector)
        if shortlist is None:
            values = np.concatenate([self._scan(shelf, vector) for _, shelf in self._each()])
            return Similarity(values, float(values.mean()), float(values.std()))
        sample = np.unique(np.linspace(0, len(self) - 1, _SAMPLE).astype(np.intp))
        rows = np.unique(np.concatenate([sample, shortlist, sample[:0] if also is None else also]))
        values = np.full(len(self), np.nan, np.float32)
        values[rows] = self.vectors(rows) @ vector
        mean, spread = float(values[sample].mean()), float(values[sample].std())
        return Similarity(np.nan_to_num(values, nan=mean), mean, spread)

    def vectors(self, rows: Rows) -> Vectors:
        """The vectors of one or more rows."""
        if len(self.shelves) == 1 and (held := self.shelves[0].vectors) is not None:
            return held[rows]
        return read_vectors(self._tx, self.columns["doc"][rows].tolist())

    def records(self, rows: Sequence[int] | Rows) -> list[StoredRecord]:
        """The originals of these rows, in a pool of records."""
        homes = np.searchsorted(self._starts, rows, side="right") - 1
        wanted = list(zip([self.shelves[home] for home in homes], self.columns["doc"][rows].tolist(), strict=True))
        if missing := {doc: shelf for shelf, doc in wanted if doc not in shelf.records}:
            for stored in self._tx.records.by_docs(list(missing)):
                missing[stored.doc].records[stored.doc] = stored
        return [shelf.records[doc] for shelf, doc in wanted]

    def _each(self) -> Iterator[tuple[int, Shelf]]:
        return ((int(self._starts[i]), shelf) for i, shelf in enumerate(self.shelves) if len(shelf.columns))

    def _shortlist(self, vector: Vectors) -> Rows | None:
        waiting = [doc for _, shelf in self._each() for doc in self._tx.entries.waiting(shelf.space)]
        if len(waiting) > _CHUNK:
            return None
        nearest = self._index.nearest(self._tx, vector, [shelf.space for _, shelf in self._each()], _SHORTLIST)
        if nearest is None:
            return None
        rows = np.unique(np.concatenate([start + shelf.rows_of(nearest + waiting) for start, shelf in self._each()]))
        # A short answer means that the index has lost something.
        return rows if len(rows) >= min(len(self), _SHORTLIST // 2) else None

    def _scan(self, shelf: Shelf, vector: Vectors) -> Vectors:
        if shelf.vectors is None:
            docs = shelf.columns["doc"].tolist()
            chunks = (read_vectors(self._tx, docs[start : start + _CHUNK]) for start in range(0, len(docs), _CHUNK))
            if len(docs) * vector.nbytes + shelf.size > self._cache.budget:
                return np.concatenate([chunk @ vector for chunk in chunks])
            shelf.vectors = np.concatenate(list(chunks))
            self._cache.keep(shelf)
        return shelf.vectors @ vector
