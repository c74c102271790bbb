"""A store in a folder: one SQLite file in WAL mode."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from wellkept.errors import StoreError
from wellkept.store import schema
from wellkept.store.backend import KeywordsDamaged
from wellkept.store.fts import FtsKeywords

FILE = "wellkept.db"
_APPLICATION_ID = int.from_bytes(b"WKpt")
# What operating systems and version control leave in a folder that its owner thinks of as empty.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", ".gitignore", "lost+found"}
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another process",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: is the folder read-only, or another user's?",
    sqlite3.SQLITE_CORRUPT: "is damaged: restore it from a backup",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk may be full or failing",
    sqlite3.SQLITE_NOTADB: "is damaged or is no SQLite file: restore it from a backup",
    sqlite3.SQLITE_READONLY: "is read-only",
}


class SqliteConnection:
    unless_held = ""

    def __init__(self, path: Path, timeout: float) -> None:
        uri = f"{path.as_uri()}?mode=rw"
        self.raw = sqlite3.connect(uri, timeout, isolation_level=None, check_same_thread=False, uri=True)
        try:
            self.database = Database(self.raw, execute_plugins=False)
            self.raw.execute("PRAGMA synchronous = FULL")
            self.raw.execute("PRAGMA journal_size_limit = 67108864")
        except sqlite3.Error:
            self.raw.close()
            raise
        self.keywords = FtsKeywords(self.raw)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        return self.raw.execute(sql, parameters).fetchall()

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        return self.raw.execute(sql, parameters).rowcount

    def run_many(self, sql: str, parameters: Iterable[Sequence[Any]]) -> None:
        self.raw.executemany(sql, parameters)

    def serials(self, count: int) -> range:
        [(last,)] = self.rows("UPDATE meta SET value = value + ? WHERE name = 'serial' RETURNING value", [count])
        return range(int(last) - count + 1, int(last) + 1)


class SqliteBackend:
    """Lends each transaction a connection of its own, so any thread may call."""

    def __init__(self, folder: Path, lock_seconds: float) -> None:
        self.folder = folder.absolute()
        self._path = self.folder / FILE
        self._timeout = lock_seconds
        self._idle: list[SqliteConnection] = []
        self._closed = False
        # SQLite's waiters poll, so under load one can starve. Threads queue here instead.
        self._writer = threading.Lock()
        self._claim_folder()
        try:
            self._migrate()
        except StoreError:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[SqliteConnection]:
        with self.connection() as connection:
            connection.run("BEGIN")
            yield connection

    @contextmanager
    def write(self, owners: Sequence[str] = ()) -> Iterator[SqliteConnection]:
        # A deferred transaction that reads and then writes fails at once under contention, without waiting.
        with self._turn(), self.connection() as connection:
            connection.run("BEGIN IMMEDIATE")
            yield connection
            connection.run("COMMIT")

    @contextmanager
    def connection(self) -> Iterator[SqliteConnection]:
        """A connection outside any transaction. What is left uncommitted on it is rolled back."""
        try:
            connection = self._borrow()
            try:
                yield connection
            finally:
                connection.raw.rollback()
                self._idle.append(connection)
                if self._closed:
                    self.close()
        except sqlite3.Error as error:
            # FTS5 writes its changes at the commit, so that is where its damage may first show.
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_CORRUPT_VTAB:
                raise KeywordsDamaged(f"the keyword index is damaged ({error})") from error
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "cannot be used")
            raise StoreError(f"{self._path} {cause} ({error})") from error

    def scrub(self) -> None:
        with self.write() as connection:
            connection.keywords.compact()
        with self._turn(), self.connection() as connection:
            connection.database.vacuum()
            deadline = time.monotonic() + self._timeout
            # A blocked checkpoint reports it in its result, and does not wait for another checkpoint.
            while connection.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                if time.monotonic() > deadline:
                    raise StoreError(f"a reader of {self._path} keeps erased data in its log: call purge() again")
                time.sleep(0.05)

    def copy_to(self, folder: Path) -> None:
        """One snapshot, without the remains of deleted rows, into an empty folder."""
        path = folder / FILE
        path.touch(mode=0o600, exist_ok=False)
        with self.connection() as connection:
            connection.run("VACUUM INTO ?", [str(path)])
            with closing(sqlite3.connect(path)) as copy:
                copy.execute("PRAGMA journal_mode = WAL")

    def problems(self) -> list[str]:
        with self.read() as connection:
            found = connection.rows("PRAGMA integrity_check(20)")
        return [f"{self._path} is damaged: {line}" for (line,) in found if line != "ok"]

    def close(self) -> None:
        self._closed = True
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.raw.close()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._writer.acquire(timeout=self._timeout):
            raise StoreError(f"{self._path} stayed locked by another thread for {self._timeout:g} s")
        try:
            yield
        finally:
            self._writer.release()

    def _borrow(self) -> SqliteConnection:
        try:
            return self._idle.pop()
        except IndexError:
            return SqliteConnection(self._path, self._timeout)

    def _claim_folder(self) -> None:
        """Make an empty or missing folder a store, private to its owner. Any other folder is left as it is."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            names = set(os.listdir(self.folder)) - _LITTER
            if not names:
                self.folder.chmod(0o700)
                # Closing a descriptor drops the whole process's locks on the file, so an existing one is not opened.
                os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            if isinstance(error, FileExistsError) and self._path.exists():
                return
            cause = "it is a file, not a folder" if self.folder.is_file() else error.strerror
            raise StoreError(f"{self.folder} cannot hold a store: {cause}") from error
        if names and not self._path.exists():
            raise StoreError(f"{self.folder} is not a wellkept store: it has other files and no {FILE}")

    def _migrate(self) -> None:
        with self.read() as connection:
            if not self._steps(connection):
                return
        self._enable_wal()
        with self.write() as connection:
            # Asked again under the lock: another process may have done it meanwhile.
            if not (steps := self._steps(connection)):
                return
            new = not connection.database.table_names()
            for statement in steps:
                connection.run(statement)
            if new:
                connection.run("INSERT INTO meta VALUES ('serial', '0')")
                connection.keywords.reset()
            connection.run(f"PRAGMA application_id = {_APPLICATION_ID}")
            connection.run(f"PRAGMA user_version = {schema.FORMAT}")

    def _steps(self, connection: SqliteConnection) -> list[str]:
        [(application,)] = connection.rows("PRAGMA application_id")
        [(version,)] = connection.rows("PRAGMA user_version")
        if application != _APPLICATION_ID and (application or version or connection.database.table_names()):
            raise StoreError(f"{self._path} is not a wellkept store: it is another program's database")
        return schema.statements(version, str(self._path), key="INTEGER PRIMARY KEY", bytes="BLOB")

    def _enable_wal(self) -> None:
        deadline = time.monotonic() + self._timeout
        with self.connection() as connection:
            while True:
                try:
                    connection.database.enable_wal()
                    return
                except sqlite3.OperationalError as error:
                    # Changing the journal mode ignores the busy timeout.
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)
