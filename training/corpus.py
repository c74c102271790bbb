"""The shapes of examples, and the files of single messages and pairs. `labels.md` gives their format."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wellkept.extractors.local.labels import ATTRIBUTES, FAMILY, LABELS, RELATIONS
from wellkept.text.structure import Span

EXAMPLES = Path(__file__).parent / "examples"

# The labels of words that are known to be worth keeping, or to be passing, and no more.
KEPT, PASSED = "kept", "-"
# The labels of answers, from which whole exchanges are drawn.
YES, NO = "yes", "no"

TAG = re.compile(r"\[\[([a-z]+|-)((?: [^\[\]]*)?)\]\]")
_MARKS = re.compile("[«»‹›]")
_VALIDATION_SHARE = 14


class Segment(NamedTuple):
    text: str
    label: str
    attribute: str | None = None
    # It means nothing without the assistant's message before it.
    leans: bool = False
    # It tells of a state that will soon be over.
    passes: bool = False


class Tagged(NamedTuple):
    """A user's message, and the assistant's before it. `people` is None where mentions were not marked."""

    segments: tuple[Segment, ...]
    asked: str = ""
    people: tuple[Span, ...] | None = None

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
    said = (line for line in lines(folder, "messages") if not line.startswith("A: "))
    training, validation = Corpus([], []), Corpus([], [])
    for message in dict.fromkeys(map(parse_message, said)):
        (validation if set_aside(message.text) else training).messages.append(message)
    for pair in dict.fromkeys(map(parse_pair, lines(folder, "pairs"))):
        (validation if set_aside(pair.earlier) else training).pairs.append(pair)
    return training, validation


def proposals(folder: Path = EXAMPLES) -> list[Tagged]:
    """What assistants say, labelled as it would be if the user answered yes."""
    return [parse_message(line[3:]) for line in lines(folder, "messages") if line.startswith("A: ")]


def remarks(folder: Path = EXAMPLES) -> list[Tagged]:
    """The statements of the examples on which the selection of a context is trained."""
    fields = (line.split(" | ") for line in lines(folder, "needs"))
    return [Tagged((segment(remark, *labels.split()),)) for labels, remark, *_ in fields]


def parse_message(line: str) -> Tagged:
    """Any words before the first tag are the assistant's."""
    asked, *parts = TAG.split(line.replace("\\n", "\n"))
    if not parts:
        raise ValueError(f"A message needs a tag: {line}")
    tagged = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    segments = tuple(segment(unmarked(text), label, *details.split()) for label, details, text in tagged)
    return Tagged(segments, asked.strip(), marked_people("".join(parts[2::3])) or None)


def marked_people(marked: str) -> tuple[Span, ...]:
    """The spans between ‹ and ›, in the text without its marks."""
    mentions = re.finditer("‹[^‹›]+›", marked)
    return tuple((len(unmarked(marked[: each.start()])), len(unmarked(marked[: each.end()]))) for each in mentions)


def unmarked(marked: str) -> str:
    return _MARKS.sub("", marked)


def segment(text: str, label: str, *details: str) -> Segment:
    """`details` may hold an attribute, `^` and `~`."""
    if label not in (*LABELS, KEPT, PASSED, YES, NO):
        raise ValueError(f"{label!r} is no label, before: {text}")
    named = (f"{FAMILY.get(label)}.{detail}" for detail in details)
    return Segment(
        text, label, next((name for name in named if name in ATTRIBUTES), None), "^" in details, "~" in details
    )


def parse_pair(line: str) -> Pair:
    fields = [field.strip() for field in line.replace("\\n", "\n").split(" | ")]
    if len(fields) != 3 or fields[0] not in RELATIONS:
        raise ValueError(f"A pair must read 'relation | earlier | later': {line}")
    return Pair(*fields)


def lines(folder: Path, prefix: str) -> Iterator[str]:
    for file in sorted(folder.glob(f"{prefix}-*.txt")):
        yield from (line for line in file.read_text("utf-8").split("\n") if line.strip() and line[0] != "#")


def set_aside(text: str) -> bool:
    return zlib.crc32(text.encode()) % _VALIDATION_SHARE == 0
