"""Reads the example files, whose format `labels.md` gives."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wellkept.extractors.local.labels import ATTRIBUTES, FAMILY, LABELS, RELATIONS

EXAMPLES = Path(__file__).parent / "examples"

# The label of a statement that is known to be worth keeping, and no more.
KEPT = "kept"
# The label of a message that has none, where the small network has only the large one to go by.
UNLABELLED = "unlabelled"

_TAG = re.compile(r"\[\[([a-z]+)(?: ([a-z]+))?\]\]")
_VALIDATION_SHARE = 14


class Segment(NamedTuple):
    text: str
    label: str
    attribute: str | None


class Tagged(NamedTuple):
    segments: tuple[Segment, ...]
    assistant: bool = False

    @property
    def text(self) -> str:
        return "".join(segment.text for segment in self.segments)


class Pair(NamedTuple):
    relation: str
    earlier: str
    later: str


class Corpus(NamedTuple):
    messages: list[Tagged]
    pairs: list[Pair]


def read(folder: Path = EXAMPLES) -> tuple[Corpus, Corpus]:
    """The training examples and the validation slice. An example's slice depends on its text alone."""
    messages = dict.fromkeys(parse_message(line) for line in _lines(folder, "messages"))
    pairs = dict.fromkeys(parse_pair(line) for line in _lines(folder, "pairs"))
    training, validation = Corpus([], []), Corpus([], [])
    for message in messages:
        (validation if _set_aside(message.text) else training).messages.append(message)
    for pair in pairs:
        (validation if _set_aside(pair.earlier) else training).pairs.append(pair)
    return training, validation


def unlabelled(folder: Path = EXAMPLES) -> list[Tagged]:
    lines = dict.fromkeys(_lines(folder, "unlabelled"))
    return [Tagged((Segment(line.replace("\\n", "\n"), UNLABELLED, None),)) for line in lines]


def parse_message(line: str) -> Tagged:
    before, *parts = _TAG.split(line.removeprefix("A: ").replace("\\n", "\n"))
    if before or not parts or not set(parts[::3]) <= set(LABELS):
        raise ValueError(f"A message must open with a tag, and use known labels: {line}")
    segments = []
    for label, name, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        attribute = f"{FAMILY.get(label)}.{name}"
        segments.append(Segment(text, label, attribute if attribute in ATTRIBUTES else None))
    return Tagged(tuple(segments), line.startswith("A: "))


def parse_pair(line: str) -> Pair:
    fields = [field.strip() for field in line.replace("\\n", "\n").split(" | ")]
    if len(fields) != 3 or fields[0] not in RELATIONS:
        raise ValueError(f"A pair must read 'relation | earlier | later': {line}")
    return Pair(*fields)


def _lines(folder: Path, prefix: str) -> Iterator[str]:
    for file in sorted(folder.glob(f"{prefix}-*.txt")):
        yield from (line for line in file.read_text("utf-8").splitlines() if line.strip() and line[0] != "#")


def _set_aside(text: str) -> bool:
    return zlib.crc32(text.encode()) % _VALIDATION_SHARE == 0
