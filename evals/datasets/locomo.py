"""LoCoMo's own JSON (`locomo10.json`, github.com/snap-research/locomo)."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import Any

from pydantic import TypeAdapter

from wellkept.evals.datasets.history import History, Part, Question, Session, Text, Turn, Words

_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_ADVERSARIAL = 5
_SESSION = re.compile(r"session_(\d+)")
# The release also has "D8:6; D9:17", "D9:1 D4:4", "D:11:26" and "D30:05".
_REFERENCE = re.compile(r"D:?(\d+):(\d+)")


class _Turn(Part):
    speaker: Words
    dia_id: Words
    text: Text = ""
    blip_caption: Text | None = None


class _Question(Part):
    question: Words
    category: int
    evidence: tuple[str, ...] = ()


class _Sample(Part):
    sample_id: Words
    conversation: dict[str, Any]
    qa: list[_Question]


def read(item: object, left_out: Counter[str]) -> History:
    """Both speakers are the user, told apart by name. A photo is its caption."""
    sample = _Sample.model_validate(item)
    # Some dates have no session, so the sessions are what is listed.
    numbered = sorted((int(match[1]), key) for key in sample.conversation if (match := _SESSION.fullmatch(key)))
    turns = TypeAdapter(dict[str, list[_Turn]]).validate_python({key: sample.conversation[key] for _, key in numbered})
    sessions = [
        Session(id=key, at=_date(sample.conversation, f"{key}_date_time"), messages=[_turn(each) for each in said])
        for key, said in turns.items()
    ]
    known = {turn.id for session in sessions for turn in session.messages}
    questions = []
    for asked in sample.qa:
        if asked.category == _ADVERSARIAL:
            left_out["adversarial questions, which have no answer"] += 1
            continue
        named = [id for entry in asked.evidence for id in _references(entry)]
        left_out["evidence ids that name no message"] += sum(id not in known for id in named)
        category = _CATEGORIES.get(asked.category, str(asked.category))
        questions.append(
            Question(question=asked.question, category=category, evidence=[i for i in named if i in known])
        )
    return History(id=sample.sample_id, language="en", sessions=sessions, questions=questions)


def _turn(turn: _Turn) -> Turn:
    content = f"{turn.text} [photo: {turn.blip_caption}]".strip() if turn.blip_caption else turn.text
    return Turn(id=_references(turn.dia_id)[0], role="user", name=turn.speaker, content=content)


def _references(entry: str) -> list[str]:
    return [f"D{int(session)}:{int(turn)}" for session, turn in _REFERENCE.findall(entry)] or [entry]


def _date(conversation: dict[str, Any], key: str) -> datetime | None:
    if conversation.get(key) is None:
        return None
    try:
        return datetime.strptime(str(conversation[key]).replace(",", "").strip(), "%I:%M %p on %d %B %Y").replace(
            tzinfo=UTC
        )
    except ValueError:
        raise ValueError(f"{key} is not a date like '1:56 pm on 8 May, 2023'") from None
