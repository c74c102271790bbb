"""Sets of statements, in which each later one is labelled against each earlier one. `labels.md` gives the format."""

import re
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

from training.corpus import EXAMPLES, Pair, set_aside

_EARLIER = re.compile(r"^(\d+) (.+)$", re.MULTILINE)
_LATER = re.compile(r"^> (.+?) ?\|([\d=? ]*)$", re.MULTILINE)
_RELATIONS = {"": "replaces", "=": "duplicate", None: "coexists"}


def read(folder: Path = EXAMPLES) -> tuple[list[Pair], list[Pair]]:
    """The training pairs and the validation slice. A set goes whole to one of them."""
    training: list[Pair] = []
    validation: list[Pair] = []
    for file in sorted(folder.glob("sets-*.txt")):
        for block in re.split(r"\n(?=1 )", file.read_text("utf-8")):
            (validation if set_aside(block.strip()) else training).extend(parse(block))
    return training, validation


def parse(block: str) -> Iterator[Pair]:
    earlier, later = dict(_EARLIER.findall(block)), _LATER.findall(block)
    if len(earlier) + len(later) != sum(line[:1] not in ("", "#") for line in block.split("\n")):
        raise ValueError(f"A set has a line of no known kind, or a number twice: {block}")
    for text, links in later:
        signs = {number: sign for sign, number in re.findall(r"([=?]?)(\d+)", links)}
        for number in (number for number in earlier if signs.get(number) != "?"):
            yield Pair(_RELATIONS[signs.get(number)], earlier[number], text)
    if not later:
        yield from (Pair("coexists", *texts) for texts in permutations(earlier.values(), 2))
