"""Scores the verification of rewrites on its held-out splits, and writes docs/figures.md. Run it in a checkout."""

import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from wellkept.domain.facts import Candidate
from wellkept.domain.message import Message
from wellkept.evals.figures import table, write_section
from wellkept.policies.verification import verify

_METHOD = (
    "Model-labelled rewrites in English and Chinese, each proposed as an extractor's candidate and put through all of "
    "verification. The scoring split was written before the check and the fresh one apart from it, and nothing was "
    "trained or tuned on either. The training examples were written with the tuning split's errors in view. Trust "
    "the lowest figures."
)


def is_verified(text: str, quote: str, context: str) -> bool:
    """The last line of `context` is the user's message, and any line before it the assistant's."""
    *asked, said = context.split("\n")
    now = datetime.now(UTC)
    messages = [Message(id=str(n), role="assistant", content=line, at=now) for n, line in enumerate(asked)]
    messages.append(Message(id="said", role="user", content=said, at=now))
    candidate = Candidate(text=text, quote=quote, message_id="said")
    return verify(candidate, {message.id: message for message in messages}).status == "verified"


def verified(file: Path) -> tuple[Counter[bool], Counter[bool]]:
    """How many rewrites were verified, and how many there are, each by whether they are faithful."""
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    passed = [row for row in rows if is_verified(row["text"], row["quote"], row["context"])]
    return Counter(not row["fault"] for row in passed), Counter(not row["fault"] for row in rows)


def main() -> None:
    rows = []
    for split in ("fresh", "scoring", "tuning"):
        passed, total = verified(Path(f"training/heldout/rewrites-{split}.jsonl"))
        rows.append([split, *(f"{passed[x]} of {total[x]} ({passed[x] / total[x]:.1%})" for x in (True, False))])
    body = table(
        ["Split", "Faithful rewrites verified", "False rewrites verified"], [*rows, ["Target", "≥ 90%", "≤ 2%"]]
    )
    print(body)
    write_section("Rewrites", body, command="python -m wellkept.evals.rewrites", method=_METHOD)


if __name__ == "__main__":
    main()
