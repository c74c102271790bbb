"""Embedded Chroma's files: `chroma/<generation>/` in the store, and the lock that says who may open them."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class IndexFolder:
    def __init__(self, store: Path) -> None:
        self.root = store / "chroma"
        # Beside the index, so that removing the index does not make room for a second owner.
        self.lock = store / "chroma.lock"

    @contextmanager
    def owned(self, wait: float = 0) -> Iterator[bool]:
        """Holds the lock and gives True, or gives False if another has it. The system frees it when a holder dies."""
        from filelock import FileLock, Timeout

        if not self.lock.parent.is_dir():
            raise FileNotFoundError(f"{self.lock.parent} has been removed")
        lock = FileLock(self.lock, mode=0o600)
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            held = False
        else:
            held = True
        try:
            yield held
        finally:
            if held:
                lock.release()

    def free(self) -> bool:
        if not self.lock.exists():
            return True
        with self.owned() as held:
            return held

    def generations(self) -> set[str]:
        """What is on disk. Other names are not ours, and are left alone."""
        try:
            return {name for name in os.listdir(self.root) if re.fullmatch("[0-9a-f]{32}", name)}
        except (FileNotFoundError, NotADirectoryError):
            return set()

    def create(self, generation: str) -> None:
        if not self.root.is_dir():
            self.root.unlink(missing_ok=True)
            self.root.mkdir(mode=0o700)
        (self.root / generation).mkdir(mode=0o700, exist_ok=True)

    def remove(self, but: str = "") -> None:
        """Remove the generations on disk. Only the holder of the lock may."""
        for path in (self.root / name for name in self.generations() - {but}):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def checksum(self, generation: str) -> str:
        """Of the name and every byte of each file."""
        total = hashlib.sha256(generation.encode())
        for path in self._files(generation):
            with path.open("rb") as file:
                total.update(os.fsencode(path.relative_to(self.root)) + hashlib.file_digest(file, "sha256").digest())
        return total.hexdigest()

    def outline(self, generation: str) -> list[tuple[Path, int, int, int]]:
        """Changes when a file does. Opens none, which would drop the locks of a Chroma in this process."""
        found = ((path, path.stat()) for path in self._files(generation))
        return [(path, stat.st_ino, stat.st_size, stat.st_mtime_ns) for path, stat in found]

    def _files(self, generation: str) -> list[Path]:
        return sorted(Path(folder, name) for folder, _, names in os.walk(self.root / generation) for name in names)
