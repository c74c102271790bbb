"""The admin's view of records."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from wellkept.caller import Viewer
from wellkept.core import Core, healing
from wellkept.indexes.vector_index import Vectors
from wellkept.results import Conflict, Page, Record
from wellkept.store.records import OPEN, Selection, StoredRecord

_CHUNK = 500
_SHORTLIST = 400
_MOST_WAITING = 5_000
_REASONS = {
    "unsure": "the newer may replace the older, or both may be true",
    "contested": "the newer conflicts with an edit, or with another user's project record",
}


class Listing(NamedTuple):
    selection: Selection
    filters: dict[str, Any]
    query: str | None
    # Stands in for the selection's docs, where the caller may see only some of them.
    docs: list[int] | None = None


def matches(stored: StoredRecord, filters: dict[str, Any]) -> bool:
    """Equality as JSON has it, where true is not 1."""
    metadata = stored.record.metadata
    return all(
        key in metadata and metadata[key] == wanted and isinstance(metadata[key], bool) == isinstance(wanted, bool)
        for key, wanted in filters.items()
    )


def records(core: Core, listing: Listing) -> Iterator[Record]:
    """Oldest first, or best first with a query. No transaction stays open between records."""
    return _read(core, _ordered(core, _selected(core, listing), listing.query), listing)


def page(core: Core, listing: Listing, offset: int, limit: int, newest_first: bool) -> Page:
    docs = _selected(core, listing)
    ordered = _ordered(core, docs[::-1] if newest_first else docs, listing.query)
    return Page(total=len(docs), records=list(_read(core, islice(ordered, offset, offset + limit), listing)))


def conflicts(core: Core, viewer: Viewer) -> list[Conflict]:
    with core.store.read() as tx:
        pairs = tx.conflicts.matching(*viewer)
        found = tx.records.at_time(tx.records.by_docs(list({doc for pair in pairs for doc in pair[:2]})), core.now())
    shown = {stored.doc: stored.shown_to(viewer.user) for stored in found if stored.record.status in OPEN}
    return [
        Conflict(older=shown[older], newer=shown[newer], reason=_REASONS[cause])
        for older, newer, cause in pairs
        if older in shown and newer in shown
    ]


def _selected(core: Core, listing: Listing) -> list[int]:
    with core.store.read() as tx:
        docs = tx.records.docs(listing.selection, core.now()) if listing.docs is None else listing.docs
        if not listing.filters:
            return docs
        chunks = (tx.records.by_docs(docs[start : start + _CHUNK]) for start in range(0, len(docs), _CHUNK))
        return [stored.doc for chunk in chunks for stored in chunk if matches(stored, listing.filters)]


def _read(core: Core, docs: Iterator[int], listing: Listing) -> Iterator[Record]:
    size = 50
    while chunk := list(islice(docs, size)):
        with core.store.read() as tx:
            found = tx.records.at_time(tx.records.by_docs(chunk), core.now())
        # A record may have changed since it was selected.
        found = [stored for stored in found if listing.selection.status in (None, stored.record.status)]
        yield from (stored.shown_to(listing.selection.user) for stored in found if matches(stored, listing.filters))
        size = _CHUNK


def _ordered(core: Core, docs: list[int], query: str | None) -> Iterator[int]:
    """With many records the vector index gives the best ones, and the scan runs only for a reader who goes on."""
    if not query or not query.strip() or not docs:
        yield from docs
        return
    vector = core.indexes.vectorizer.query(query)
    head = _nearest(core, docs, vector) if len(docs) > core.settings.scan_limit else []
    yield from head
    shown = set(head)
    yield from _by_meaning(core, [doc for doc in docs if doc not in shown], vector)


@healing
def _nearest(core: Core, docs: list[int], vector: Vectors) -> list[int]:
    with core.reading() as tx:
        waiting = tx.entries.waiting(None)
        nearest = core.indexes.vectors.nearest(tx, vector, None, _SHORTLIST) if len(waiting) < _MOST_WAITING else None
    if not nearest:
        return []
    ordered, selected, indexed = _by_meaning(core, list({*nearest, *waiting}), vector), set(docs), set(nearest)
    # Past the last of the index's answers, a record that it did not give may be better than a waiting one.
    last = max((place for place, doc in enumerate(ordered) if doc in indexed), default=-1)
    return [doc for doc in ordered[: last + 1] if doc in selected]


@healing
def _by_meaning(core: Core, docs: Sequence[int], vector: Vectors) -> list[int]:
    cosines: dict[int, float] = {}
    with core.reading() as tx:
        for start in range(0, len(docs), 5_000):
            if found := tx.entries.vectors(docs[start : start + 5_000]):
                rows = np.frombuffer(b"".join(found.values()), np.float32).reshape(len(found), -1)
                cosines.update(zip(found, (rows @ vector).tolist(), strict=True))
    return sorted(cosines, key=lambda doc: (-cosines[doc], -doc))
