"""Word lists and patterns, which are data: one TOML file for each language."""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from wellkept.text.script import CHINESE, traditional_forms

# `\b` would not fall between a Latin letter and a Chinese character.
_EDGES = {r"\<": "(?<![a-z0-9])", r"\>": "(?![a-z0-9])"}
_CLASS_OR_CHARACTER = re.compile(rf"\\.|\[(?:\\.|[^\]\\])+\]|{CHINESE.pattern}")
_OUTSIDE_A_RANGE = re.compile(rf"(?<!-){CHINESE.pattern}(?!-)")
_REFERENCE = re.compile(r"\{([a-z_]+)\}")


class Lexicon:
    """Every language of a folder at once, since people mix them. Nothing is read until it is asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._patterns: dict[str, re.Pattern[str]] = {}

    @cached_property
    def languages(self) -> dict[str, dict[str, Any]]:
        return {file.stem: tomllib.loads(file.read_text("utf-8")) for file in sorted(self._folder.glob("*.toml"))}

    def pattern(self, name: str) -> re.Pattern[str]:
        """Any of the expressions listed under `name`. In one, `{other}` stands for that language's list `other`."""
        if name not in self._patterns:
            listed = [_expression(language, name) for language in self.languages.values() if language.get(name)]
            if not listed:
                raise KeyError(f"no language has a list named {name}")
            self._patterns[name] = compiled("|".join(listed))
        return self._patterns[name]

    def replaced(self, name: str, text: str) -> str:
        """The text after each (expression, replacement) listed under `name`, in order."""
        for language in self.languages.values():
            for before, after in language[name]:
                text = compiled(before).sub(after, text)
        return text

    def words(self, name: str) -> list[str]:
        """The words of a list that is written as one string."""
        return [word for language in self.languages.values() for word in language.get(name, "").split()]


@cache
def compiled(expression: str) -> re.Pattern[str]:
    r"""A pattern for any letter case, and for Traditional Chinese as well as Simplified.

    `\<` and `\>` are the edges of a Latin word, and an apostrophe may be curly or left out.
    """
    expression = _CLASS_OR_CHARACTER.sub(_in_either_script, expression)
    for edge, meaning in _EDGES.items():
        expression = expression.replace(edge, meaning)
    return re.compile(expression.replace("'", "['’]?"), re.IGNORECASE)


def _expression(language: dict[str, Any], name: str) -> str:
    either = "|".join(f"(?:{entry})" for entry in language[name])
    return _REFERENCE.sub(lambda other: f"(?:{_expression(language, other[1])})", either)


def _in_either_script(part: re.Match[str]) -> str:
    forms = _OUTSIDE_A_RANGE.sub(lambda character: character[0] + traditional_forms(character[0]), part[0])
    return f"[{forms}]" if len(part[0]) == 1 < len(forms) else forms


WORDS = Lexicon(Path(__file__).with_name("languages"))


def says(cue: str, text: str) -> bool:
    """Whether the text holds one of the expressions listed under `cue`."""
    return WORDS.pattern(cue).search(text) is not None
