"""Which records bear on a request at all. Ranking only orders; this decides where to stop."""

from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from wellkept.embedding.contract import Embedder
from wellkept.indexes.pool import Pool
from wellkept.recall.ranking import Ranked, rank

_LEAST_COSINE = 0.6


def relevant(
    request: str,
    vector: NDArray[np.float32],
    pool: Pool,
    now: datetime,
    allowed: NDArray[np.bool_],
    limit: int,
    *,
    embedder: Embedder | None = None,
) -> list[Ranked]:
    """Those of the allowed records that bear on the request, best first. `embedder` made the vectors."""
    ranked = rank(request, vector, pool, limit, now, allowed)
    if not ranked:
        return []
    cosines = pool.vectors(np.array([hit.row for hit in ranked])) @ vector
    return [hit for hit, cosine in zip(ranked, cosines, strict=True) if cosine >= _LEAST_COSINE]
