"""Makes processes take turns at the write lock.

SQLite's waiters look less often the longer they have waited, so busy writers can keep one out until it gives up. Here
a writer first locks the folder, and keeps that only until it has the write lock. One that has just written must then
queue behind it. This is for fairness alone: SQLite's own lock keeps the data safe.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wellkept.store.sqlite import damage
from wellkept.store.sqlite.connection import SqliteConnection

# After this long a writer also tries out of turn, in case the one before it has been suspended.
_POLITE_SECONDS = 1.0


def run_in_turn(connection: SqliteConnection, folder: Path, statement: str, wait: float = 0) -> list[Any]:
    """Run a statement that takes the write lock. SQLite itself waits only for `wait` seconds at each attempt."""
    start = time.monotonic()
    with _turnstile(folder) as is_next, connection.waiting(wait):
        while True:
            waited, first = time.monotonic() - start, is_next()
            if first or waited > min(_POLITE_SECONDS, connection.timeout):
                try:
                    return connection.rows(statement)
                except sqlite3.OperationalError as error:
                    if damage.code_of(error) & 0xFF != sqlite3.SQLITE_BUSY or waited > connection.timeout:
                        raise
            time.sleep(0.0005 if first and waited < _POLITE_SECONDS else 0.003)


@contextmanager
def _turnstile(folder: Path) -> Iterator[Callable[[], bool]]:
    """Where a folder cannot be locked everyone is next, and at least looks equally often."""
    try:
        descriptor = None if sys.platform == "win32" else os.open(folder, os.O_RDONLY)
    except OSError:
        descriptor = None
    try:
        yield lambda: descriptor is None or _flock(descriptor, take=True)
    finally:
        if descriptor is not None:
            # Closing alone would leave it locked by the copy in a child that was forked meanwhile.
            _flock(descriptor, take=False)
            os.close(descriptor)


def _flock(descriptor: int, *, take: bool) -> bool:
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if take else fcntl.LOCK_UN)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
