"""Finds damage to the SQLite file, and puts SQLite's errors into words."""

import sqlite3
from pathlib import Path

from wellkept.store.sqlite.connection import SqliteConnection

_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another process",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: is the folder read-only, or another user's?",
    sqlite3.SQLITE_CORRUPT: "is damaged: restore it from a backup",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk may be full or failing",
    sqlite3.SQLITE_NOTADB: "is damaged or is no SQLite file: restore it from a backup",
    sqlite3.SQLITE_READONLY: "or its folder is read-only",
}
_ORIGINALS = ("sessions", "messages", "attachments", "records", "revisions", "tokens")


def code_of(error: sqlite3.Error) -> int:
    """SQLite's extended result code, or 0 for an error of Python's own module."""
    return int(getattr(error, "sqlite_errorcode", 0))


def is_damage(error: sqlite3.Error) -> bool:
    return _cause(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def explained(path: Path, error: sqlite3.Error) -> str:
    return f"{path} {_CAUSES.get(_cause(error), 'cannot be used')} ({detail(error)})"


def detail(error: sqlite3.Error) -> str:
    return "it holds text that is not UTF-8" if _undecodable(error) else str(error)


def findings(connection: SqliteConnection, *, thorough: bool) -> list[str]:
    """Table by table, since newer versions of SQLite would also check the keyword index, which mends itself."""
    tables = [name for (name,) in connection.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")]
    found = []
    for table in ["sqlite_master", *tables]:
        check = f"PRAGMA {'integrity' if thorough else 'quick'}_check({connection.database.quote(table)})"
        lines = [line for (line,) in connection.rows(check) if line != "ok"]
        found += [" ".join(line.split())[:200] for line in lines[:3]]
        # SQLite cannot tell that the end of a long value has been overwritten.
        if table in _ORIGINALS and not lines:
            [(count,)] = connection.rows(f"SELECT count(*) FROM {table} WHERE NOT json_valid(body)")
            found += [f"{count:,} rows of {table} cannot be read"] if count else []
    return found


def _cause(error: sqlite3.Error) -> int:
    return sqlite3.SQLITE_CORRUPT if _undecodable(error) else code_of(error) & 0xFF


def _undecodable(error: sqlite3.Error) -> bool:
    """Python's own error for this quotes the text."""
    return str(error).startswith("Could not decode to UTF-8")
