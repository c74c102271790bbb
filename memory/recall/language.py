"""The word lists and patterns in `languages/`, one file for each language."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def language(code: str) -> dict[str, Any]:
    return tomllib.loads((files("wellkept.recall") / "languages" / f"{code}.toml").read_text("utf-8"))
