"""Orders a pool by a weighted sum of named signals."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellkept.indexes.pool import Pool
from wellkept.recall.terms import terms


class Ranked(NamedTuple):
    """A row of the pool. The parts in `why` add up to `score`."""

    row: int
    score: float
    why: dict[str, float]


def rank(
    query: str,
    vector: NDArray[np.float32],
    pool: Pool,
    limit: int,
    now: datetime,
    allowed: NDArray[np.bool_] | None = None,
) -> list[Ranked]:
    """The best `limit` of the allowed rows. Of equal scores the later row comes first."""
    rows = np.arange(len(pool)) if allowed is None else np.flatnonzero(allowed)
    if not len(rows):
        return []
    lengths = pool.columns["length"]
    damping = 1.2 * (0.25 + 0.75 * lengths / max(float(lengths.mean()), 1.0))
    keywords = np.zeros(len(pool))
    for held, counts in pool.postings(terms(query[:2000])).values():
        rarity = np.log(1 + (len(pool) - len(held) + 0.5) / (len(held) + 0.5))
        keywords[held] += rarity * counts / (counts + damping[held])
    cosines = pool.similarity(vector, rows[np.argsort(-keywords[rows])[:200]], exact=2 * len(rows) < len(pool))
    parts = {
        "vector": (cosines.values - cosines.mean) / max(cosines.spread, 0.02),
        "keywords": keywords / max(float(keywords.std()), 0.5),
    }
    scores = parts["vector"] + parts["keywords"]
    best = rows[np.lexsort((-rows, -scores[rows]))[:limit]].tolist()
    return [Ranked(row, float(scores[row]), {name: float(part[row]) for name, part in parts.items()}) for row in best]
