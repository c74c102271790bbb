"""Turns that real people typed. The project holds their labels by id and offset; the text is read from the pool."""

import json
import random
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from training.corpus import PASSED, Segment, Tagged, lines, parse_message, segment
from wellkept.text.script import CHINESE
from wellkept.text.structure import sentences

LABELLED = Path(__file__).parent / "real"
POOL = Path(__file__).resolve().parents[2] / "shared" / "data" / "train"

# Whole sources are set aside. Those of the coding turns, being many, are dealt out by a hash of their names.
_SET_ASIDE = {
    "arnav-gudibande/koala-test-set": "dev",
    "kushalchawla/CaSiNo": "dev",
    "hiyouga/ChatGLM-Efficient-Tuning": "test",
    "jfainberg/self_dialogue_corpus": "test",
}
_CODING_SPLITS = ("dev", "test", *["train"] * 13)


class RealTurn(NamedTuple):
    id: str
    source: str
    coding: bool
    message: Tagged

    @property
    def split(self) -> str:
        if self.coding:
            return _CODING_SPLITS[zlib.crc32(self.source.encode()) % len(_CODING_SPLITS)]
        return _SET_ASIDE.get(self.source, "train")


def read(split: str | None, pool: Path = POOL) -> list[RealTurn]:
    """The labelled turns of a split, or of all. Those marked unclear are left out."""
    turns = []
    for line in lines(LABELLED, "labels"):
        head, *spans = line.split(" | ")
        id, length = head.split()
        if spans != ["?"]:
            name, index = id.split(":")
            conversation, coding = _conversations(pool)[name]
            messages: list[dict[str, str]] = [{}, *conversation["messages"]]
            before, said = messages[int(index) : int(index) + 2]
            asked = before["content"] if before.get("role") == "assistant" else ""
            message = Tagged(tuple(_segments(said["content"][: int(length)], spans)), asked)
            turns.append(RealTurn(id, conversation["source"], coding, message))
    return [turn for turn in turns if split in (None, turn.split)]


def with_insertions(turns: list[RealTurn], rng: random.Random) -> Iterator[Tagged]:
    """Real turns seldom hold anything lasting, so words written in their voice are put into some."""
    known = {turn.id: turn.message for turn in turns}
    for line in lines(LABELLED, "insertions"):
        head, _, words = line.partition(" | ")
        id, where = head.split()
        if id in known:
            yield inserted(known[id], parse_message(words).segments, where, rng)


def inserted(message: Tagged, words: tuple[Segment, ...], where: str, rng: random.Random) -> Tagged:
    """`where` is `start`, `end`, `mid` for the end of a sentence, or the offset in a passing turn."""
    first, *rest = message.segments
    if where.isdecimal():
        sides = [Segment(text, PASSED) for text in (message.text[: int(where)], message.text[int(where) :])]
        return Tagged(tuple(_seamless([sides[0], *words, sides[1]])), message.asked)
    breaks = [end for _, end in sentences(first.text)][:-1] if first.label == PASSED else []
    if where == "mid" and breaks:
        cut = rng.choice(breaks)
        head, tail = [first._replace(text=first.text[:cut])], [first._replace(text=first.text[cut:]), *rest]
    else:
        head, tail = ([], list(message.segments)) if where == "start" else (list(message.segments), [])
    parts = [*_closed(head, rng), *(_closed(list(words), rng) if tail else words), *tail]
    return Tagged(tuple(parts), message.asked)


def _seamless(segments: list[Segment]) -> Iterator[Segment]:
    """Where passing words were put among passing words, no statement opens."""
    for passing, run in groupby(filter(lambda each: each.text, segments), lambda each: each.label == PASSED):
        if passing:
            yield Segment("".join(each.text for each in run), PASSED)
        else:
            yield from run


def _closed(segments: list[Segment], rng: random.Random) -> list[Segment]:
    """With a pause at the end, so that more can follow."""
    if not segments or not (text := segments[-1].text).strip() or text[-1] in " \n，。！？；":
        return segments
    pauses = (
        ("，", "。", " ", "\n") if CHINESE.search(text) else (". ", ", ", ". ", "\n") if text[-1].isalnum() else " "
    )
    return [*segments[:-1], segments[-1]._replace(text=text + rng.choice(pauses))]


def _segments(text: str, spans: list[str]) -> Iterator[Segment]:
    """Each span reads `start-end label`, with any details."""
    position = 0
    for span in spans:
        place, label, *details = span.split()
        start, end = map(int, place.split("-"))
        if start > position:
            yield Segment(text[position:start], PASSED)
        yield segment(text[start:end], label, *details)
        position = end
    if position < len(text):
        yield Segment(text[position:], PASSED)


@cache
def _conversations(pool: Path) -> dict[str, tuple[dict[str, Any], bool]]:
    """Each conversation by its id, and whether it is with a coding agent."""
    found: dict[str, tuple[dict[str, Any], bool]] = {}
    for name in ("coding", "chat", "dialogue"):
        with (pool / f"{name}.jsonl").open(encoding="utf-8") as file:
            found |= {row["id"]: (row, name == "coding") for row in map(json.loads, file)}
    return found
