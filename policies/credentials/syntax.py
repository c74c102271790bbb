"""Credentials in a known position: URLs, headers, command lines, key files."""

from collections.abc import Iterator

from wellkept.policies.credentials.lexicon import compiled, formats
from wellkept.policies.credentials.shapes import stands_in
from wellkept.policies.credentials.view import Span, View

_EXAMPLES = ("password", "passwd", "pass", "pwd", "token", "密码")


def find(view: View) -> Iterator[Span]:
    """What the `rules` of formats.toml match."""
    for rule in formats()["rules"]:
        if not any(map(view.lower.__contains__, rule["needs"])):
            continue
        for found in compiled(rule["pattern"]).finditer(view.lower):
            start, end = found.span(found.lastindex or 0)
            value = view.plain[start:end]
            if rule["kind"] == "private_key" or not (stands_in(value) or value.lower() in _EXAMPLES):
                yield Span(start, end, rule["kind"])
