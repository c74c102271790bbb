"""The approximate index that serves scopes too large to scan."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wellkept.store.store import Transaction

Vectors = NDArray[np.float32]
# A vector, which another thread may still be making.
Coming = Vectors | Future[Vectors]


class VectorIndex(Protocol):
    """Fed from the store's outbox. It holds docs, spaces and vectors, never text.

    Only `nearest` may be called inside a transaction.
    """

    def nearest(self, tx: Transaction, vector: Vectors, spaces: Sequence[str] | None, count: int) -> list[int] | None:
        """The nearest docs in `spaces`, or among all records. None if it cannot answer now, and the caller must scan.

        It covers every doc that the outbox of `tx` does not list, and may name docs that `tx` does not hold.
        """
        ...

    def wake(self) -> None:
        """Note that the outbox has news. Returns at once."""
        ...

    def flush(self) -> None:
        """Empty the outbox now, if this process may."""
        ...

    def reset(self) -> None:
        """Start again from the store's vectors. No later answer comes from the old index."""
        ...

    def erase(self) -> None:
        """Leave nothing of the docs that the store has removed, whoever owns the index, or raise."""
        ...

    def state(self) -> str:
        """A few words for the health report."""
        ...

    def close(self) -> None: ...


class NoVectorIndex:
    """Every search is an exact scan."""

    def nearest(self, tx: Transaction, vector: Vectors, spaces: Sequence[str] | None, count: int) -> list[int] | None:
        return None

    def wake(self) -> None:
        pass

    def flush(self) -> None:
        pass

    def reset(self) -> None:
        pass

    def erase(self) -> None:
        pass

    def state(self) -> str:
        return "none: exact scan"

    def close(self) -> None:
        pass
