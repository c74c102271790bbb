"""Exported models on disk: made once, by a child process, and made again if damaged."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from wellkept.domain.errors import InvalidInput
from wellkept.inference.source import BUILT_IN, Source, Task, cache_folder

Precision = Literal["int8", "float32"]

# Raise it when an export's files or numbers change. It is part of an embedder's name, so every store is embedded again.
FORMAT = 2
# Raise this instead when only the entailment models' files change.
_CLASSIFIER_FORMAT = 4

_MANIFEST = "manifest.json"
# Reading a larger file at every start would slow the first answer, so it is read only when its time has changed.
_ALWAYS_CHECKED_BYTES = 32 << 20


def exported(source: Source, task: Task, precision: Precision) -> Path:
    """The folder of a whole, undamaged export. When it exists already this takes no lock and uses no network."""
    label = re.sub(r"[^\w.-]+", "--", source.identity)[-80:]
    unique = hashlib.sha256(source.identity.encode()).hexdigest()[:8]
    version = FORMAT if task in ("embed", "rerank") else _CLASSIFIER_FORMAT
    folder = cache_folder() / "models" / f"{label}-{unique}-{task}-{precision}-v{version}"
    if _intact(folder):
        return folder
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _progress(source), FileLock(f"{folder}.lock"):
            if not _intact(folder):
                _replace(folder, source, task, precision)
    except OSError as error:
        raise InvalidInput(
            f"The model cache {folder.parent} cannot be written: {error}. Set WELLKEPT_CACHE to a folder that can."
        ) from error
    return folder


def _replace(folder: Path, source: Source, task: Task, precision: Precision) -> None:
    """Export beside `folder`, then rename, so that a kill never leaves half an export in its place."""
    for abandoned in folder.parent.glob(f"{folder.name}.partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{folder.name}.partial-", dir=folder.parent) as scratch:
        fresh = Path(scratch) / "export"
        fresh.mkdir()
        _export(source, task, precision, fresh)
        files = {path.name: _describe(path) for path in fresh.iterdir()}
        (fresh / _MANIFEST).write_text(json.dumps(files))
        if os.path.lexists(folder):
            folder.rename(Path(scratch) / "damaged")
        fresh.rename(folder)


def _export(source: Source, task: Task, precision: Precision, target: Path) -> None:
    """A child does the work, and takes its memory with it when it ends."""
    built_in = source.identity == BUILT_IN[task]
    if not built_in and not find_spec("sentence_transformers"):
        raise InvalidInput(
            f"The model {source.location!r} is not built in, so it needs sentence-transformers, which this install "
            "leaves out. Run `pip install sentence-transformers`, or copy a WELLKEPT_CACHE folder that has the model."
        )
    exporter = "wellkept.inference.builtin.export" if built_in else "wellkept.inference.export"
    # The caller's own folder goes last on the path, where its files cannot shadow a library.
    path = os.pathsep.join(os.path.abspath(entry) for entry in [*sys.path[1:], *sys.path[:1]])
    settings = {"PYTHONPATH": path, "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONIOENCODING": "utf-8"}
    command = [sys.executable, "-P", "-m", exporter, source.location, task, precision, str(target)]
    done = subprocess.run(command, env=os.environ | settings, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        cause = lines[-1][:400] if lines and done.returncode > 0 else f"the export ended with status {done.returncode}"
        naming = ", or name a model's folder: Memory(embedder='/path/to/model')" if task == "embed" else ""
        raise InvalidInput(
            f"The model {source.location!r} cannot be loaded: {cause}\n"
            "Without access to huggingface.co, copy the model to FOLDER/<owner>/<model> and set "
            f"WELLKEPT_MODELS=FOLDER{naming}."
        )


def run_export(export: Callable[[str, str, str, Path], None]) -> None:
    """The child's side of `_export`."""
    location, task, precision, target = sys.argv[1:]
    try:
        export(location, task, precision, Path(target))
    except Exception as error:  # noqa: BLE001 - the parent reports the last line
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")


def _describe(path: Path) -> list[int]:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
    stat = path.stat()
    return [stat.st_size, stat.st_mtime_ns, _checksum(path)]


def _intact(folder: Path) -> bool:
    try:
        files = json.loads((folder / _MANIFEST).read_bytes())
        return bool(files) and all(_matches(folder / name, *described) for name, described in files.items())
    except (OSError, ValueError, TypeError, AttributeError):
        return False


def _matches(path: Path, size: int, modified: int, checksum: int) -> bool:
    stat = path.stat()
    trusted = size > _ALWAYS_CHECKED_BYTES and stat.st_mtime_ns == modified
    return stat.st_size == size and (trusted or _checksum(path) == checksum)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _progress(source: Source) -> AbstractContextManager[object]:
    if not (sys.stderr and sys.stderr.isatty()):
        return nullcontext()
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    label = TextColumn("Fetching and preparing {task.description} (first use only)", markup=False)
    progress = Progress(
        SpinnerColumn(), label, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    progress.add_task(source.location)
    return progress
