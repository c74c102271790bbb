"""Checks the store, and mends the indexes where that needs no model."""

from wellkept.core import Core, healing
from wellkept.results import Report
from wellkept.store.schema import FORMAT


@healing
def check(core: Core) -> Report:
    with core.store.write() as tx:
        tx.keywords.verify()
        whole = tx.keywords.count() == tx.count("entries")
    if not whole:
        core.indexes.heal_keywords()
    problems = core.store.backend.problems()
    with core.store.read() as tx:
        if missing := tx.entries.missing():
            problems.append(f"{missing:,} messages or records are not indexed: call rebuild()")
        if orphans := len(tx.entries.orphans()):
            problems.append(f"{orphans:,} index entries have no original: call rebuild()")
        counts = {name: tx.count(name) for name in ("sessions", "messages", "records", "unextracted", "waiting")}
        embedder = tx.meta().get("indexed_by", "").partition(":")[2] or core.indexes.vectorizer.embedder.name
    state = core.indexes.vectors.state()
    return Report(ok=not problems, problems=problems, format=FORMAT, embedder=embedder, vector_index=state, **counts)
