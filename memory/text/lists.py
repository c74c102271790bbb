"""Lists in a message: the heading that an item needs, and the option that a short answer picks."""

import re
from itertools import pairwise

from wellkept.text.lexicon import WORDS
from wellkept.text.script import folded
from wellkept.text.spans import Span, lines, trimmed
from wellkept.text.structure import sentences

_NAMED = r"(?:option|方案|[选選][项項]) ?(?:\d\d?|[a-h一二三四五六])[:：.)、]"
_NUMBER = rf"(?:{_NAMED}|[(（]?(?:\d\d?|[a-h])(?:[)）、]|\.(?!\d|\w\.)))"
_BULLET = r"[-*+] (?:\[[ x]\])?|[•·–]|-(?=[㐀-鿿])"
_MARKER = re.compile(
    rf"(?:\*\*|#+ )?(?:(?P<number>{_NUMBER}|[一二三四五六七八九十]、|[①-⑳]|(?-i:[A-H])[:：])|{_BULLET})\s*",
    re.IGNORECASE,
)
_INLINE_MARKER = re.compile(rf"(?<![^\s：，；。]){_NUMBER}\s*", re.IGNORECASE)
_COMMA = re.compile(r", |[，、]")
_MARKS = "*_#,，;；.。?？"
_LONGEST_BARE_HEADING = 80
_LONGEST_ANSWER = 200
_FARTHEST_HEADING = 5_000


def heading_of(text: str, position: int) -> Span | None:
    """The words that introduce the list item at `position`, without their colon. None if there are none.

    A nested item's heading is the item above it, whose own heading another call gives.
    """
    begin = text.rfind("\n", 0, max(0, position - _FARTHEST_HEADING)) + 1
    line_end = text.find("\n", position)
    above = list(lines(text if line_end < 0 else text[:line_end], begin))
    if len(above) < 2:
        return None
    item = above.pop()
    marked, depth, below = bool(_MARKER.match(item[0])), _depth(text, item), item
    for line in reversed(above):
        marker = _MARKER.match(text, line.start(), line.end())
        introduces = line[0].rstrip("*_").endswith((":", "："))
        if not marked:
            # Lines with no marks are a list only when they are short, and directly under a colon.
            if marker or len(below[0]) > _LONGEST_BARE_HEADING or _parted(text, line, below):
                return None
            if introduces:
                return _heading(text, line.start(), line.end())
        elif marker and _depth(text, line) < depth:
            return _heading(text, marker.end(), line.end())
        elif not marker and _depth(text, line) <= depth:
            titles = len(line[0]) <= _LONGEST_BARE_HEADING and line[0][-1] not in ".。!！?？"
            return _heading(text, line.start(), line.end()) if introduces or titles else None
        below = line
    return None


def options(text: str) -> list[Span]:
    """The choices that an assistant's message ends with, in their order and without their numbers.

    They are the items of its last list, or else the alternatives of a question such as "X or Y?".
    """
    return _last_list(text) or _numbered_inline(text) or _alternatives(text)


def picked(answer: str, count: int) -> int | None:
    """The index, from 0, of the one of `count` options that an answer such as "B" or "the latter" opens by picking."""
    found = WORDS.pattern("picks").match(folded(answer[:_LONGEST_ANSWER]).strip())
    if not found:
        return None
    word = next(filter(None, found.groups()))
    ordinals = {name: place for each in WORDS.languages.values() for name, place in each["ordinals"].items()}
    place = int(word) if word.isdecimal() else ordinals.get(word) or ord(word[0]) - ord("a") + 1
    place = count if place < 0 else place
    return place - 1 if 1 <= place <= count and count > 1 else None


def _depth(text: str, line: re.Match[str]) -> int:
    return line.start() - text.rfind("\n", 0, line.start()) - 1


def _parted(text: str, line: re.Match[str], below: re.Match[str]) -> bool:
    return text.count("\n", line.end(), below.start()) > 1


def _heading(text: str, start: int, end: int) -> Span:
    """The last sentence of the line."""
    start, end = trimmed(text, start, end, "*_#:：")
    last = max((first for first, _ in sentences(text[start:end])), default=0)
    return trimmed(text, start + last, end)


def _last_list(text: str) -> list[Span]:
    """Its outermost items. Numbered ones outrank bullets, which may describe them."""
    items = [(line, marker) for line in lines(text) if (marker := _MARKER.match(text, line.start(), line.end()))]
    items = [(line, marker) for line, marker in items if marker["number"]] or items
    outermost = min((_depth(text, line) for line, _ in items), default=0)
    run: list[Span] = []
    for line, marker in items:
        if _depth(text, line) > outermost:
            continue
        if marker["number"]:
            restarts = _is_first(marker["number"])
        else:
            restarts = bool(run) and bool(re.search(r"\n\S", text[run[-1][1] : line.start()]))
        run = [] if restarts else run
        run.append(trimmed(text, marker.end(), line.end(), _MARKS))
    # A list whose start was cut off would be counted wrongly.
    whole = not any(marker["number"] for _, marker in items) or any(_is_first(marker[0]) for _, marker in items)
    return run if len(run) > 1 and whole else []


def _is_first(number: str) -> bool:
    return bool(re.search(r"(?<![\da-z])[1a一①](?![\da-z])", number, re.IGNORECASE))


def _numbered_inline(text: str) -> list[Span]:
    markers = list(_INLINE_MARKER.finditer(text))
    markers = markers[max((index for index, each in enumerate(markers) if _is_first(each[0])), default=len(markers)) :]
    if len(markers) < 2:
        return []
    last = markers[-1].end()
    ends = [*(each.start() for each in markers[1:]), last + next(sentences(text[last:]), (0, 0))[1]]
    spans = [trimmed(text, marker.end(), end, _MARKS) for marker, end in zip(markers, ends, strict=True)]
    return [_without_or(text, *span) for span in spans]


def _without_or(text: str, start: int, end: int) -> Span:
    ors = [found for found in WORDS.pattern("alternatives").finditer(text, start, end) if found.end() == end]
    return trimmed(text, start, ors[0].start(), _MARKS) if ors else (start, end)


def _alternatives(text: str) -> list[Span]:
    """Of the last sentence with an "or" that is a question, or that a question follows."""
    said = list(sentences(text))
    asks = [text[start:end].rstrip(" *").endswith(("?", "？")) for start, end in said]
    for index, (start, end) in reversed(list(enumerate(said))):
        ors = list(WORDS.pattern("alternatives").finditer(text, start, end))
        if not ors or not any(asks[index : index + 2]):
            continue
        # The opening of the question is no part of the first option.
        openings = WORDS.pattern("choice_openings").finditer(text, start, ors[0].start())
        topic = WORDS.pattern("choice_topics").match(text[start : ors[0].start()])
        start = max([start + (topic.end() if topic else 0), *(found.end() for found in openings)])
        cuts = sorted(found.span() for found in (*_COMMA.finditer(text, start, ors[-1].start()), *ors))
        edges = [(start, start), *cuts, (end, end)]
        spans = [trimmed(text, left[1], max(left[1], right[0]), _MARKS + "呢") for left, right in pairwise(edges)]
        spans = [(first, last) for first, last in spans if last > first]
        return spans if len(spans) > 1 else []
    return []
