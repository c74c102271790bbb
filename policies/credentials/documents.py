"""Redaction of JSON, as values or as text, where a field's name speaks for its value."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from wellkept.policies.credentials import cues, stated
from wellkept.policies.credentials.lexicon import compiled
from wellkept.policies.credentials.shapes import stands_in
from wellkept.policies.credentials.view import View

# Ids, and a provider's opaque bytes: a changed one would be refused when the message is sent again.
_ID_NAME = r"(?:^|[_-])(?:ids?|uuid|parent|hash|etag|cursor)$|[a-z](?:Ids?|ID)$"
_PERSON_ID_NAME = r"(?i)national|citizen|resident|card|person|tax|gov"
_BYTES_NAME = r"(?:^|_)(?:data|bytes|b64_json|encrypted_content)$|[sS]ignature$"
_LITERAL = r'"(?:[^"\\]++|\\.)*+"|-?\d[\d.eE+-]*+'
_LONGEST_NAME = 100

# Given a text and whether it is opaque, the text without its credentials.
Scan = Callable[[str, bool], str]


class Walk:
    """One pass over a value. The kinds of what it replaces by name are added to `kinds`."""

    def __init__(self, scan: Scan, kinds: list[str]) -> None:
        self._scan = scan
        self._kinds = kinds

    def value(self, value: Any, name: str = "") -> Any:
        """A copy of the same structure, without credentials."""
        if isinstance(value, dict):
            return self._fields(value, name)
        if isinstance(value, list | tuple):
            # In a command's arguments, a flag names the next item.
            names = [name, *(item if isinstance(item, str) and item.startswith("--") else name for item in value)]
            return [self.value(item, item_name) for item, item_name in zip(value, names, strict=False)]
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        if kind := _named_secret(name, value):
            self._kinds.append(kind)
            return f"[REDACTED:{kind}]"
        written = str(value)
        cleaned = self._scan(written, True) if _is_opaque(name[-_LONGEST_NAME:], written) else self.text(written)
        return value if cleaned == written else cleaned

    def text(self, text: str) -> str:
        """A text that is JSON stays JSON, in the same layout."""
        if not compiled(r'\s*+(?:\{\s*+"|\[\s*+["\[{\d])').match(text):
            return self._scan(text, False)
        try:
            parsed = json.loads(text, object_pairs_hook=_without_repeats, parse_constant=lambda _: None)
            cleaned = self.value(parsed)
            pairs = iter(list(zip(_literals(parsed), _literals(cleaned), strict=True)))
        except (ValueError, RecursionError):
            return self._scan(text, False)

        def rewrite(literal: re.Match[str]) -> str:
            before, after = next(pairs)
            return literal[0] if before == after else json.dumps(after, ensure_ascii=False)

        return text if cleaned == parsed else compiled(_LITERAL).sub(rewrite, text)

    def _fields(self, fields: dict[Any, Any], name: str) -> dict[Any, Any]:
        # {"name": "DB_PASSWORD", "value": …} and {"password": {"value": …}} name a value from outside.
        label = next(
            (fields[key] for key in ("name", "key", "Name", "Key", "label") if isinstance(fields.get(key), str)), name
        )
        cleaned: dict[Any, Any] = {}
        for place, (key, item) in enumerate(fields.items()):
            shown = self._scan(key, False) if isinstance(key, str) else key
            while shown != key and (shown in cleaned or shown in fields):
                shown = f"{shown} {place}"
            inherits = key in ("value", "Value", "old", "new", "current")
            cleaned[shown] = self.value(item, label if inherits else str(key))
        return cleaned


def _is_opaque(name: str, value: str) -> bool:
    if compiled(_BYTES_NAME).search(name):
        return bool(compiled(r"[\w+/-]{32,}+={0,2}").fullmatch(value))
    if not compiled(_ID_NAME).search(name) or compiled(_PERSON_ID_NAME).search(name):
        return False
    return bool(compiled(r"[\w+/|.:-]++={0,2}").fullmatch(value))


def _named_secret(name: str, value: str | int) -> str | None:
    cue = cues.in_name(name) if 0 < len(name) <= _LONGEST_NAME else None
    if cue is None:
        return None
    written = View(str(value)).plain
    if stands_in(written):
        return None
    # To a shell `pwd` is a folder, and to a language model a token is a piece of a word.
    if cue.words == "pwd" and written.startswith("/"):
        return None
    certain = cue.sort in ("password", "passphrase", "api_key", "token")
    if certain or (isinstance(value, str) and cue.sort == "secret" and (len(value) >= 8 or cue.words != "token")):
        return cue.kind
    return cue.kind if stated.fits(written, cue, "assigned", True) else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a repeated key would hide its first value")
    return fields


def _literals(value: Any) -> Iterator[Any]:
    """Keys, strings and numbers, in the order written."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _literals(item)
    elif isinstance(value, list):
        for item in value:
            yield from _literals(item)
    elif value is not None and not isinstance(value, bool):
        yield value
