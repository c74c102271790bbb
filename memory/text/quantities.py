"""The numbers in a text, in digits or in words, each with its unit of measure."""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from wellkept.text.lexicon import WORDS
from wellkept.text.script import folded

_DIGITS = r"\d{1,15}(?:,\d{3}(?!\d)){0,4}(?:\.\d{1,15})?"
_ON_THE_HOUR = re.compile(r"(?<=\d):00")
_FIGURE = re.compile(r"(?<![a-z])\d")
_HALF = "½"

_DAY = 86_400
# Units that convert into each other, each with its size.
_SCALES: tuple[dict[str, float], ...] = (
    {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY}
    | {"fortnight": 14 * _DAY, "month": 30.4 * _DAY, "year": 365 * _DAY, "decade": 3650 * _DAY},
    {"milligram": 0.001, "gram": 1, "pound": 453.6, "catty": 500, "kilogram": 1000},
    {"centimetre": 0.01, "metre": 1, "kilometre": 1000, "mile": 1609},
    {"megabyte": 1, "gigabyte": 1000, "terabyte": 1e6},
)
# A month is also 30 days, and a gigabyte 1,024 megabytes.
_ROUNDING = 0.025


class Quantity(NamedTuple):
    value: float
    unit: str | None


def quantities(text: str) -> set[Quantity]:
    """ "1,200 km", "twelve hundred kilometres" and "一千二公里" are the same."""
    return {quantity for quantity, _ in _read(text)}


def _read(text: str) -> Iterator[tuple[Quantity, bool]]:
    """Each with whether it is in digits that are no part of a word, as those of "i18n" are."""
    text = WORDS.replaced("number_spellings", _ON_THE_HOUR.sub("", folded(text)))
    part, number, unit = _patterns()
    for match in number.finditer(text):
        measure = unit.match(text, match.end())
        quantity = Quantity(_value(part.findall(match[0])), measure.lastgroup if measure else None)
        yield quantity, bool(_FIGURE.match(text, match.start()))


def adds_a_quantity(claim: str, known: str) -> bool:
    """Whether the claim has a figure that the known text lacks, in the same unit or converted from another."""
    stated = quantities(known)
    # "A week" is seven days.
    single = {Quantity(1, each.lastgroup) for each in _patterns()[2].finditer(folded(known)) if each[0][0] in " 个"}
    for claimed, in_digits in _read(claim):
        if any(_converts(each, claimed) for each in stated | single):
            continue
        units = {each.unit for each in stated if each.value == claimed.value}
        # "One" is as often an article, and a word with no unit may count what was listed, or be part of an idiom.
        is_figure = claimed.value != 1 and (in_digits or claimed.unit)
        if (is_figure and not units) or (claimed.unit and units and not units & {claimed.unit, None}):
            return True
    return False


def _converts(one: Quantity, other: Quantity) -> bool:
    return one.unit != other.unit and any(
        math.isclose(one.value * sizes[one.unit], other.value * sizes[other.unit], rel_tol=_ROUNDING)
        for sizes in _SCALES
        if one.unit in sizes and other.unit in sizes
    )


def _value(parts: list[str]) -> float:
    total, count, scale = 0.0, 0.0, 0.0
    for part in parts:
        value = _numerals().get(part)
        if value is None:
            count += float(part.replace(",", ""))
        elif value >= 100 or part == "十":
            total = (total + count or 1) * value if value > scale else total + (count or 1) * value
            count, scale = 0, value
        else:
            # 二零一八 is read a digit at a time.
            count = count + value if part.isascii() or part == _HALF else count * 10 + value
    # 三千五 is 3,500, and 三千零五 is 3,005.
    abridged = scale > 10 and not parts[-1].isascii() and "零" not in parts
    return total + count * (scale / 10 if abridged else 1)


@cache
def _numerals() -> dict[str, float]:
    words = {word: value for language in WORDS.languages.values() for word, value in language["numerals"].items()}
    return words | {_HALF: 0.5}


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """One part of a number, a whole number, and a unit, whose group is its name."""
    word = "|".join(f"(?<![a-z]){each}(?![a-z])" if each.isascii() else each for each in _numerals())
    spellings: dict[str, list[str]] = {}
    for language in WORDS.languages.values():
        for name, spelling in language["measured_in"].items():
            spellings.setdefault(name, []).append(f"(?:{spelling})(?![a-z])" if spelling.isascii() else spelling)
    unit = "|".join(f"(?P<{name}>{'|'.join(each)})" for name, each in spellings.items())
    part = f"{_DIGITS}|{word}"
    return re.compile(part), re.compile(f"(?:{part})(?:[ -]?(?:{word})){{0,12}}"), re.compile(f"[ -]?个?(?:{unit})")
