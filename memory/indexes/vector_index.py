"""The approximate index that serves scopes too large to scan."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class VectorIndex(Protocol):
    """Fed from the store's outbox. It holds docs, spaces and vectors, never text."""

    def nearest(self, vector: Vectors, spaces: Sequence[str] | None, count: int) -> list[int] | None:
        """The nearest docs in `spaces`, or among all records. None if it cannot answer now, and the caller must scan.

        It is called inside a read of the store, and covers every doc that this snapshot's outbox does not list.
        """
        ...

    def wake(self) -> None:
        """Note that the outbox has news. Returns at once."""
        ...

    def flush(self) -> None:
        """Empty the outbox now, if this process may."""
        ...

    def reset(self) -> None:
        """Start again from the store's vectors. On return nothing of the old index is left, whoever owned it."""
        ...

    def state(self) -> str:
        """A few words for the health report."""
        ...

    def close(self) -> None: ...


class NoVectorIndex:
    """Every search is an exact scan."""

    def nearest(self, vector: Vectors, spaces: Sequence[str] | None, count: int) -> list[int] | None:
        return None

    def wake(self) -> None:
        pass

    def flush(self) -> None:
        pass

    def reset(self) -> None:
        pass

    def state(self) -> str:
        return "none: exact scan"

    def close(self) -> None:
        pass
