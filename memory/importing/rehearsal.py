"""A dry run is a real import into a copy of the store, so that it reports exactly what would happen."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wellkept.errors import StoreError
from wellkept.facade import Memory
from wellkept.settings import Settings
from wellkept.store.sqlite import FILE
from wellkept.store.store import default_folder


@contextmanager
def copy_of(location: str | None, user: str | None, **models: Any) -> Iterator[Memory]:
    """A private, temporary copy: empty if there is no store yet. Of a database, only `user`'s part, if given."""
    # No vector may reach a Chroma server, and a folder of them would be filled only to be thrown away.
    settings = Settings(flush_on_close=False, scan_limit=sys.maxsize, chroma_url=None)
    with TemporaryDirectory(prefix="wellkept-") as folder:
        remote = location is not None and "://" in location
        if not remote:
            _copy((Path(location).expanduser() if location else default_folder()) / FILE, Path(folder, FILE))
        with Memory(folder, settings=settings, **models) as copy:
            if remote:
                with Memory(location, settings=settings) as original:
                    copy.load(original.export(user=user))
            yield copy


def _copy(database: Path, target: Path) -> None:
    if not database.exists():
        return
    # With no log there is no writer, and a read-only connection would leave a log behind.
    mode = "mode=ro" if database.with_name(f"{FILE}-wal").exists() else "immutable=1"
    try:
        with (
            closing(sqlite3.connect(f"{database.absolute().as_uri()}?{mode}", uri=True)) as source,
            closing(sqlite3.connect(target)) as copy,
        ):
            source.backup(copy)
    except sqlite3.Error as error:
        raise StoreError(f"{database} cannot be copied for a dry run: {error}") from error
