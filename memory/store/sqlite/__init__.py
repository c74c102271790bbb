"""A store in a folder: one SQLite file in WAL mode."""

from wellkept.store.sqlite.backend import SqliteBackend
from wellkept.store.sqlite.folder import FILE

__all__ = ["FILE", "SqliteBackend"]
