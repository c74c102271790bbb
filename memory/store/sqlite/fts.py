"""The keyword index of a SQLite store.

Terms are made in Python and prefixed with their space. Postings are read from the vocabulary table, so no user text
ever reaches `MATCH`, and scores rest on the owner's own word statistics.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from wellkept.store.backend import KeywordsDamaged

_SHADOWS = {
    "keywords_data": "(id INTEGER PRIMARY KEY, block BLOB)",
    "keywords_idx": "(segid, term, pgno, PRIMARY KEY (segid, term)) WITHOUT ROWID",
    "keywords_content": "(id INTEGER PRIMARY KEY, c0)",
    "keywords_docsize": "(id INTEGER PRIMARY KEY, sz BLOB)",
    "keywords_config": "(k PRIMARY KEY, v) WITHOUT ROWID",
}


class FtsKeywords:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    def add(self, entries: Sequence[tuple[int, str, Sequence[str]]]) -> None:
        rows = ((doc, " ".join(space + term for term in terms)) for doc, space, terms in entries)
        with _damage_named():
            self._sql.executemany("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", rows)

    def remove(self, docs: Sequence[int]) -> None:
        with _damage_named():
            self._sql.executemany("DELETE FROM keywords WHERE rowid = ?", ((doc,) for doc in docs))

    def postings(self, space: str, term: str) -> Sequence[int]:
        with _damage_named():
            found = self._sql.execute("SELECT json_group_array(doc) FROM keyword_uses WHERE term = ?", [space + term])
            return list(json.loads(found.fetchone()[0]))

    def count(self) -> int:
        with _damage_named():
            self._probe()
            return int(self._sql.execute("SELECT count(*) FROM keywords_docsize").fetchone()[0])

    def seems_whole(self) -> bool:
        return bool(self.count() == self._sql.execute("SELECT count(*) FROM entries").fetchone()[0])

    def verify(self) -> None:
        self._command("integrity-check")

    def compact(self) -> None:
        """Rewrite the index, since a deleted row's terms stay in its segments."""
        self._command("rebuild")

    def reset(self) -> None:
        self._sql.execute("DROP TABLE IF EXISTS keyword_uses")
        # FTS5 refuses to drop a table that it cannot open, so its own tables are first made sound and empty.
        for name, columns in _SHADOWS.items():
            self._sql.execute(f"DROP TABLE IF EXISTS {name}")
            self._sql.execute(f"CREATE TABLE {name} {columns}")
        self._sql.execute("INSERT INTO keywords_config VALUES ('version', 4)")
        self._sql.execute("INSERT INTO keywords_data VALUES (1, x''), (10, x'00000000000000')")
        self._sql.execute("DROP TABLE IF EXISTS keywords")
        for name in _SHADOWS:
            self._sql.execute(f"DROP TABLE IF EXISTS {name}")
        self._sql.execute("CREATE VIRTUAL TABLE keywords USING fts5 (terms, tokenize = 'ascii')")
        self._sql.execute("CREATE VIRTUAL TABLE keyword_uses USING fts5vocab (keywords, instance)")

    def _probe(self) -> None:
        """FTS5 answers short, and raises nothing, when it has lost the way to its terms."""
        use = "SELECT 1 FROM keyword_uses WHERE term = ? LIMIT 1"
        self._sql.execute(use, ["probe"]).fetchall()
        for order in ("ASC", "DESC"):
            query = f"SELECT substr(c0, 1, 400) FROM keywords_content ORDER BY id {order} LIMIT 2"
            for (text,) in self._sql.execute(query).fetchall():
                # The last may have been cut off.
                terms = [term for term in str(text).split(" ")[:-1] if term.isalnum()]
                if not all(self._sql.execute(use, [term]).fetchall() for term in terms):
                    raise KeywordsDamaged("the keyword index has lost terms")

    def _command(self, name: str) -> None:
        with _damage_named():
            self._sql.execute("INSERT INTO keywords (keywords) VALUES (?)", [name])


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        damage = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CONSTRAINT)
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in damage:
            raise
        raise KeywordsDamaged(f"the keyword index is damaged ({error})") from error
