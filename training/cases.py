"""Writes the validation slice as cases for `wellkept eval --cases`: `python -m training.cases FOLDER`."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from training import corpus
from wellkept.extractors.local.labels import LASTING, PASSING, PROJECT

_RELATIONS = {"replaces": "replaces", "coexists": "coexists", "duplicate": "duplicate", "once": "one_turn"}


def _extraction(messages: list[corpus.Tagged]) -> Iterator[dict[str, Any]]:
    """Of users' messages that hold something lasting, or only what is passing."""
    for message in messages:
        keep = [
            {"scope": "project" if label in PROJECT else "user", "contains": _phrase(text)}
            for text, label, _ in message.segments
            if label in LASTING
        ]
        if not message.assistant and (keep or all(segment.label in PASSING for segment in message.segments)):
            yield {"messages": [{"role": "user", "content": message.text}], "keep": keep}


def _updates(pairs: list[corpus.Pair]) -> Iterator[dict[str, Any]]:
    for relation, first, second in pairs:
        if relation in _RELATIONS:
            phrases = {"old": _phrase(first), "new": _phrase(second)}
            yield {"first": first, "second": second, "relation": _RELATIONS[relation], **phrases}


def _phrase(text: str) -> str:
    """The end of the longest word. A record drops the fillers that open a clause."""
    word: str = max(reversed(re.findall(r"\w+", text) or [text]), key=len)
    return word if word.isascii() else word[-5:-1] or word


def main() -> None:
    folder, (_, validation) = Path(sys.argv[1]), corpus.read()
    folder.mkdir(parents=True, exist_ok=True)
    for name, cases in (("extraction", _extraction(validation.messages)), ("updates", _updates(validation.pairs))):
        lines = [json.dumps({"id": f"{name}-{n}", **case}, ensure_ascii=False) for n, case in enumerate(cases, 1)]
        (folder / f"{name}.jsonl").write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
