"""Scores the verification of rewrites on its held-out splits, and writes docs/figures.md. Run it in a checkout."""

import json
from datetime import UTC, datetime
from pathlib import Path

from wellkept.domain.facts import Candidate
from wellkept.domain.message import Message
from wellkept.evals.figures import share, table, write_section
from wellkept.policies.verification import verify

_METHOD = (
    "Model-labelled rewrites in English and Chinese, each proposed as an extractor's candidate and put through all of "
    "verification. The test split was written apart from the check and its training lines, and nothing was chosen on "
    "it. The rules and the threshold were chosen with the tuning split in view."
)


def is_verified(text: str, quote: str, context: str) -> bool:
    """The last line of `context` is the user's message, and any line before it the assistant's."""
    *asked, said = context.split("\n")
    now = datetime.now(UTC)
    messages = [Message(id=str(n), role="assistant", content=line, at=now) for n, line in enumerate(asked)]
    messages.append(Message(id="said", role="user", content=said, at=now))
    candidate = Candidate(text=text, quote=quote, message_id="said")
    return verify(candidate, {message.id: message for message in messages}).status == "verified"


def verified(file: Path) -> dict[str, list[bool]]:
    """Whether each `faithful` rewrite was verified, and each `false` one."""
    outcomes: dict[str, list[bool]] = {"faithful": [], "false": []}
    for row in map(json.loads, file.read_text("utf-8").splitlines()):
        outcomes["false" if row["fault"] else "faithful"].append(is_verified(row["text"], row["quote"], row["context"]))
    return outcomes


def main() -> None:
    english, chinese, tuning = (
        verified(Path(f"training/heldout/rewrites-{name}.jsonl")) for name in ("test-en", "test-zh", "tuning")
    )
    both = {kind: english[kind] + chinese[kind] for kind in english}
    splits = {"test": both, "test, English": english, "test, Chinese": chinese, "tuning": tuning}
    rows = [[name, *map(share, outcomes.values())] for name, outcomes in splits.items()]
    body = table(
        ["Split", "Faithful rewrites verified", "False rewrites verified"], [*rows, ["Target", "≥ 90%", "≤ 2%"]]
    )
    print(body)
    write_section("Rewrites", body, command="python -m wellkept.evals.rewrites", method=_METHOD)


if __name__ == "__main__":
    main()
