"""Tells a user's own words from what a harness put into the same turn."""

import re
import tomllib
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,60})(?:\s[^<>]{0,1000})?>")


@cache
def _signs() -> dict[str, tuple[str, ...]]:
    data = tomllib.loads(files(__package__).joinpath("harness.toml").read_text("utf-8"))
    return {name: tuple(values) for name, values in data.items()}


def split(content: Any) -> list[tuple[Any, bool]]:
    """The content in order, as (content, whether the harness wrote it). Joined again, it is what was given."""
    if isinstance(content, str):
        return list(_runs(content))
    if not isinstance(content, list) or not content:
        return [(content, False)]
    pieces: list[tuple[Any, bool]] = []
    for part in content:
        if isinstance(part, str):
            pieces += _runs(part)
        elif _is_text(part):
            pieces += [({**part, "text": text}, injected) for text, injected in _runs(part["text"])]
        else:
            pieces.append((part, False))
    return [([part for part, _ in run], injected) for injected, run in groupby(pieces, key=lambda piece: piece[1])]


def _is_text(part: Any) -> bool:
    kinds = ("text", "input_text", "output_text")
    return isinstance(part, dict) and part.get("type", "text") in kinds and isinstance(part.get("text"), str)


def _runs(text: str) -> list[tuple[str, bool]]:
    """Alternating runs of the user's and the harness's text. Space alone is nobody's turn."""
    spans: list[list[int]] = []
    for start, end in _spans(text):
        done = spans[-1][1] if spans else 0
        if text[done:start].strip():
            spans.append([start, end])
        elif spans:
            spans[-1][1] = end
        else:
            spans.append([0, end])
    if spans and not text[spans[-1][1] :].strip():
        spans[-1][1] = len(text)
    cuts = [0, *(cut for span in spans for cut in span), len(text)]
    runs = [(text[cuts[n] : cuts[n + 1]], n % 2 == 1) for n in range(len(cuts) - 1) if cuts[n] < cuts[n + 1]]
    return runs or [(text, False)]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    signs, done = _signs(), _after_heading(text)
    if done:
        yield 0, done
    tags = list(_TAG.finditer(text, done))
    ends = _block_ends(tags)
    for tag in [*tags, None]:
        start = tag.start() if tag else len(text)
        if start < done:
            continue
        ahead = text[done : done + 200].lstrip()
        if ahead.startswith(signs["openings"]):
            yield done, len(text)
            return
        if ahead.startswith(signs["lines"]):
            end = text.find("\n", text.index(ahead, done), start)
            yield done, (done := start if end < 0 else end)
        if tag and (stop := _end_of(tag, ends.get(start), first=_comes_first(text, start, done))):
            yield start, (done := stop)


def _after_heading(text: str) -> int:
    found = [at + len(heading) for heading in _signs()["headings"] if (at := text.rfind(heading)) >= 0]
    return max(found, default=0)


def _comes_first(text: str, at: int, done: int) -> bool:
    """Whether only space parts it from the start of its line, or from the harness's text before it."""
    before = text[max(done, at - 80) : at].rstrip(" \t")
    return not before or before.endswith("\n")


def _end_of(tag: re.Match[str], closed: int | None, *, first: bool) -> int | None:
    """Where the harness's text that starts at this tag ends, or None if the tag is the user's."""
    name, signs = tag[2].lower(), _signs()
    if name in signs["wrappers"]:
        return tag.end()
    if name in signs["tags"] and not tag[1]:
        # Unclosed, it was cut off if it starts a line, and is only mentioned if it does not.
        return closed or (len(tag.string) if first else None)
    return closed if first and (name in signs["words"] or "-" in name or "_" in name) else None


def _block_ends(tags: list[re.Match[str]]) -> dict[int, int]:
    """Each block's end, by its start. Output may quote the closing tag, so a spare one extends the block before it."""
    ends: dict[int, int] = {}
    opened: dict[str, deque[int]] = defaultdict(deque)
    last: dict[str, int] = {}
    for tag in tags:
        name = tag[2].lower()
        if not tag[1]:
            opened[name].append(tag.start())
        elif opened[name] or name in last:
            last[name] = opened[name].pop() if opened[name] else last[name]
            ends[last[name]] = tag.end()
    return ends
