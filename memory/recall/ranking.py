"""Orders a pool by a weighted sum of named signals."""

import tomllib
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellkept.embedding.contract import Embedder
from wellkept.embedding.model import Model
from wellkept.indexes.pool import Pool, Rows
from wellkept.indexes.vector_index import Vectors
from wellkept.recall import signals
from wellkept.recall.candidates import candidates
from wellkept.recall.keywords import match
from wellkept.recall.question import read
from wellkept.recall.survey import Survey
from wellkept.recall.topics import topics_of

_FED_BACK = 5


class Ranked(NamedTuple):
    """A row of the pool. The parts in `why` add up to `score`."""

    row: int
    score: float
    why: dict[str, float]


class Evidence(NamedTuple):
    """`values[i, j]` is the signal `names[i]` for the pool's row `rows[j]`."""

    rows: Rows
    names: list[str]
    values: NDArray[Any]


def rank(
    query: str,
    vector: Vectors,
    pool: Pool,
    limit: int,
    now: datetime,
    allowed: NDArray[np.bool_] | None = None,
    *,
    embedder: Embedder | None = None,
) -> list[Ranked]:
    """The best `limit` of the allowed rows. Of equal scores the later row comes first."""
    allowed = np.ones(len(pool), np.bool_) if allowed is None else allowed
    if not allowed.any():
        return []
    rows, names, values = evidence(query, vector, pool, limit, now, allowed, embedder, weights())
    parts = values * np.array([weights()[name] for name in names])[:, None]
    scores = parts.sum(axis=0)
    best = np.lexsort((-rows, -scores))[:limit]
    return [
        Ranked(row, score, {name: part for name, part in zip(names, why, strict=True) if part or name == "vector"})
        for row, score, why in zip(rows[best].tolist(), scores[best].tolist(), parts.T[best].tolist(), strict=True)
    ]


def evidence(
    query: str,
    vector: Vectors,
    pool: Pool,
    limit: int,
    now: datetime,
    allowed: NDArray[np.bool_],
    embedder: Embedder | None,
    worth: Mapping[str, float],
) -> Evidence:
    """The signals of the allowed candidates, of which there must be some. `worth` picks the hits to feed back."""
    survey = Survey.of(pool)
    question = read(query, survey.speakers, now.date())
    matches = match(question.terms, pool)
    found = candidates(pool, question, vector, matches, allowed, limit)
    # A host's own embedder may charge for every text, so it is given none but the host's.
    topics = topics_of(embedder) if isinstance(embedder, Model) else None
    named = (
        signals.meaning(found, survey, vector, topics)
        | signals.words(found, survey, question, matches)
        | signals.people(found, survey, question)
        | signals.days(found, question)
        | signals.manner(found, question)
    )
    places = np.flatnonzero(allowed[found.rows])
    values = np.array([*named.values(), np.zeros(len(found.rows))], np.float64)[:, places]
    if len(places) > 2 * _FED_BACK:
        scores = np.array([worth[name] for name in named]) @ values[:-1]
        values[-1] = signals.feedback(found, places[np.argpartition(-scores, _FED_BACK)[:_FED_BACK]])[places]
    return Evidence(found.rows[places], [*named, "feedback"], values)


@cache
def weights() -> dict[str, float]:
    return tomllib.loads((files("wellkept.recall") / "weights.toml").read_text("utf-8"))
