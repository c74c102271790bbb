"""LongMemEval's own JSON (`longmemeval_s.json` and its siblings, github.com/xiaowu0162/LongMemEval)."""

import re
from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator

from wellkept.evals.datasets.history import History, Part, Question, Session, Text, Turn, Words

_WEEKDAY = re.compile(r"\s*\(\w+\)")


def _date(value: object) -> datetime:
    try:
        return datetime.strptime(_WEEKDAY.sub("", str(value)).strip(), "%Y/%m/%d %H:%M").replace(tzinfo=UTC)
    except ValueError:
        raise ValueError("not a date like '2023/05/30 (Tue) 23:17'") from None


_Date = Annotated[datetime, BeforeValidator(_date)]


class _Turn(Part):
    role: Literal["system", "user", "assistant"]
    content: Text
    has_answer: bool = False


class _Instance(Part):
    question_id: Words
    question_type: Words
    question: Words
    question_date: _Date
    haystack_dates: list[_Date]
    haystack_sessions: list[list[_Turn]]


def read(item: object, left_out: Counter[str]) -> History:
    """One question with its own history. The evidence is every turn marked `has_answer`, whoever said it."""
    instance = _Instance.model_validate(item)
    if len(instance.haystack_dates) != len(instance.haystack_sessions):
        raise ValueError("haystack_dates and haystack_sessions differ in length")
    # The oracle file is not in order of time.
    dated = sorted(zip(instance.haystack_dates, instance.haystack_sessions, strict=True), key=lambda pair: pair[0])
    sessions, evidence = [], []
    # The file's session ids repeat, and say which sessions hold the answer, so they are not used.
    for number, (at, said) in enumerate(dated):
        turns = [Turn(id=f"s{number}:{n}", role=turn.role, content=turn.content) for n, turn in enumerate(said)]
        evidence += [turn.id for turn, given in zip(turns, said, strict=True) if given.has_answer]
        sessions.append(Session(id=f"s{number}", at=at, messages=turns))
    if instance.question_id.endswith("_abs"):
        left_out["abstention questions, which have no answer"] += 1
        return History(id=instance.question_id, sessions=[], questions=[])
    question = Question(
        question=instance.question, evidence=evidence, category=instance.question_type, asked_at=instance.question_date
    )
    return History(id=instance.question_id, language="en", sessions=sessions, questions=[question])
