"""Where a model comes from, and the name that identifies its weights."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from platformdirs import user_cache_path

from wellkept.domain.errors import InvalidInput

Task = Literal["embed", "rerank", "classify", "verify", "verify-zh"]

# These are exported without torch.
BUILT_IN: dict[Task, str] = {
    "embed": "ibm-granite/granite-embedding-107m-multilingual",
    "rerank": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "classify": "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "verify": "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "verify-zh": "joeddav/xlm-roberta-large-xnli",
}

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)


class Source(NamedTuple):
    """`location` is a hub name or an absolute folder. `identity` changes when a folder's contents do."""

    location: str
    identity: str


def cache_folder() -> Path:
    """Where exported models are kept: `WELLKEPT_CACHE`, or the user's cache folder."""
    chosen = os.environ.get("WELLKEPT_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("wellkept", appauthor=False)


def locate(name_or_folder: str | os.PathLike[str]) -> Source:
    """A folder if there is one, otherwise a hub name, whose copy under `WELLKEPT_MODELS` is preferred."""
    given = os.fspath(name_or_folder)
    folder = Path(os.path.expanduser(given))
    if given and os.path.isdir(folder):
        return Source(str(folder.resolve()), f"folder-{_fingerprint(folder.resolve())}")
    if not _HUB_NAME.fullmatch(given):
        raise InvalidInput(f"The model {given!r} is neither a folder that exists nor a hub name such as 'owner/model'.")
    copies = os.environ.get("WELLKEPT_MODELS")
    if copies and (copy := Path(copies).expanduser() / given).is_dir():
        return Source(str(copy.resolve()), given)
    return Source(given, given)


def _fingerprint(folder: Path) -> str:
    """A hash of the files' contents, so that a copy has the same one. It is remembered until a file changes."""
    if not any((folder / name).is_file() for name in ("config.json", "modules.json")):
        raise InvalidInput(f"The folder {folder} holds no model: it has neither config.json nor modules.json.")
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    stats = [(folder / name).stat() for name in names]
    state = repr((folder, names, [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]))
    note = cache_folder() / "folders" / hashlib.sha256(state.encode()).hexdigest()[:32]
    with suppress(OSError):  # The note only saves time.
        if re.fullmatch(rb"[0-9a-f]{16}", noted := note.read_bytes()):
            return noted.decode()
    fingerprint = _hash_contents(folder, names)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(fingerprint)
    return fingerprint


def _hash_contents(folder: Path, names: list[Path]) -> str:
    digest = hashlib.sha256()
    for name in names:
        try:
            with (folder / name).open("rb") as file:
                digest.update(os.fsencode(name.as_posix()) + hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InvalidInput(f"The model file {folder / name} cannot be read: {error.strerror}.") from error
    return digest.hexdigest()[:16]
