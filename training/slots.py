"""Examples drawn from tables of attributes. Written pairs are too few to teach which word is the value."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from training.corpus import Corpus, Pair, Tagged, parse_message

_HEADING = re.compile(r"\[(one|many|wait) ([a-z ]+)\]")
_FIELDS = ("keys", "values", "says", "changes", "ends", "once", "beside")


class Slot(NamedTuple):
    """`labels.md` explains the fields. Each value is a list of its synonyms."""

    arity: str
    tag: str
    values: list[list[str]]
    wordings: dict[str, list[str]]
    # With keys, it stands for as many slots, which differ in that word alone. The first is the one in use.
    keys: list[list[str]]


class Table(NamedTuple):
    """One language's slots, and the frames that any statement can stand in."""

    slots: list[Slot]
    frames: dict[str, list[str]]


def read(folder: Path) -> list[Table]:
    return [_table(file.read_text("utf-8")) for file in sorted(folder.glob("slots-*.txt"))]


def drills(folder: Path) -> list[Table]:
    """The commonest attributes with many more values and wordings, in the frames of their language's table."""
    tables = []
    for file in sorted(folder.glob("drills-*.txt")):
        frames = _table(file.with_name(file.name.replace("drills", "slots")).read_text("utf-8")).frames
        tables.append(Table(_table(file.read_text("utf-8")).slots, frames))
    return tables


def drawn(tables: list[Table], rng: random.Random, *, pairs: int, messages: int) -> Corpus:
    corpus = Corpus([], [])
    while tables and len(corpus.pairs) < pairs:
        table = rng.choice(tables)
        [slot] = rng.choices(table.slots, [_share(slot) for slot in table.slots])
        slot = slot._replace(keys=rng.sample(slot.keys, len(slot.keys)))
        corpus.pairs.append(rng.choice(list(_pairs(slot, table, rng))))
        if len(corpus.messages) < messages:
            corpus.messages.append(rng.choice(list(_messages(slot, table, rng))))
    return corpus


def _share(slot: Slot) -> int:
    """Slots that stand for many, or teach a rare relation, are drawn more often."""
    return 3 if len(slot.keys) > 1 or slot.arity != "one" or slot.tag.startswith("instr") else 1


def _pairs(slot: Slot, table: Table, rng: random.Random) -> Iterator[Pair]:
    """One pair of each kind that the slot allows."""
    old, new = rng.sample(slot.values, 2)
    earlier = _worded(slot, "says", rng, old)
    other_value = "replaces" if slot.arity == "one" else "coexists"

    def pair(relation: str, field: str, value: list[str], frame: str = "neutral") -> Iterator[Pair]:
        if field in slot.wordings:
            yield Pair(relation, earlier, _framed(_worded(slot, field, rng, value, old), table, frame, rng))

    yield from pair("duplicate", "says", old, rng.choice(["neutral", "again"]))
    yield from pair(other_value, "says", new, "changed" if slot.arity == "one" and rng.random() < 0.6 else "neutral")
    yield from pair(other_value, "changes", new)
    yield from pair("closes" if slot.arity == "wait" else "replaces", "ends", old)
    yield from pair("coexists", "beside", rng.choice([old, new]))
    if slot.arity == "one":
        yield from pair("once", "once", new)
        if rng.random() < 0.3:
            yield from pair("coexists", "once", old)
    else:
        yield from pair("once", "once", old)
        yield from pair("coexists", "says", new, "added")
        yield from pair("coexists", "ends", new)
    if rng.random() < 0.25:
        yield from pair(*rng.choice([("retracts", "says", old, "retracted"), ("coexists", "says", new, "retracted")]))
    if len(slot.keys) > 1:
        sibling = slot._replace(keys=slot.keys[1:])
        yield Pair("coexists", earlier, _worded(sibling, "says", rng, rng.choice([old, new, new])))
        # A wording that leaves the key out would be about the earlier value.
        if "{old}" not in (changed := rng.choice(slot.wordings["changes"])):
            yield Pair("coexists", earlier, changed.format(rng.choice(new), key=rng.choice(sibling.keys[0])))
        yield from pair("replaces", "says", new)
    # A change of something else.
    other = rng.choice(table.slots)
    if other.tag.split()[-1] != slot.tag.split()[-1] and "changes" in other.wordings:
        yield Pair("coexists", earlier, _worded(other, "changes", rng, *rng.sample(other.values, 2)))


def _messages(slot: Slot, table: Table, rng: random.Random) -> Iterator[Tagged]:
    old, new = rng.sample(slot.values, 2)
    said = _worded(slot, "says", rng, old)
    lines = [f"[[{slot.tag}]]{_framed(said, table, frame, rng)}" for frame in ("neutral", "again")]
    tags = {"changes": slot.tag, "ends": "done" if slot.arity == "wait" else slot.tag}
    tags["once"] = slot.tag.replace("instr", "once") if slot.tag.startswith("instr") else "task"
    lines += [
        f"[[{tag}]]{_worded(slot, field, rng, new, old)}" for field, tag in tags.items() if field in slot.wordings
    ]
    if slot.arity != "wait":
        frame = rng.choice(["fiction", "quote", "retracted", *(["guess"] * (not slot.tag.startswith("instr")))])
        lines.append(f"[[{frame.removesuffix('ed')}]]{_framed(said, table, frame, rng)}")
    return map(parse_message, lines)


def _worded(slot: Slot, field: str, rng: random.Random, value: list[str], old: list[str] | None = None) -> str:
    wording = rng.choice(slot.wordings[field])
    return wording.format(rng.choice(value), old=rng.choice(old or value), key=rng.choice(slot.keys[0]))


def _framed(text: str, table: Table, frame: str, rng: random.Random) -> str:
    return rng.choice(table.frames[frame]).format(text)


def _table(text: str) -> Table:
    table = Table([], {})
    for block in text.split("\n\n")[1:]:
        heading, *lines = block.strip().splitlines()
        fields = {name: listed.split("; ") for name, _, listed in (line.partition(": ") for line in lines)}
        if heading == "[frames]":
            table.frames.update(fields)
        elif (named := _HEADING.fullmatch(heading)) and set(fields) <= set(_FIELDS):
            values, keys = ([each.split("|") for each in fields.pop(name, [""])] for name in ("values", "keys"))
            table.slots.append(Slot(named[1], named[2], values, fields, keys))
        else:
            raise ValueError(f"A slot needs a heading such as '[one fact home]', and known fields: {heading}")
    return table
