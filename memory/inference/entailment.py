"""The multilingual entailment model: whether one text follows from another, or contradicts it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wellkept.inference.cache import exported
from wellkept.inference.network import Adapter, Network
from wellkept.inference.per_process import PerProcess
from wellkept.inference.source import BUILT_IN, locate

# An adapter adds `states @ down @ up` to what a layer reads.
LAYERS = 12

_SHAPES = {"down": (768, 1), "up": (1, 768)}
_UNADAPTED = {f"{name}{n}": np.zeros(shape, np.float32) for name, shape in _SHAPES.items() for n in range(LAYERS)}


class Chances(NamedTuple):
    """They add up to one."""

    entails: float
    neutral: float
    contradicts: float


class Entailment:
    """Safe across threads and forks. A pair's chances depend on that pair alone."""

    def __init__(self) -> None:
        self._network = PerProcess(lambda: Network(exported(locate(BUILT_IN["classify"]), "classify", "int8")))

    def prepare(self) -> None:
        """Fetch, export and load the model now, if that is still to do."""
        self._network.get().session.get()

    def chances(self, pairs: Sequence[tuple[str, str]], adapter: Adapter = _UNADAPTED) -> list[Chances]:
        """How each hypothesis stands to its premise.

        Args:
            pairs: Each a premise and a hypothesis. 256 tokens of a pair are read, and the longer text is cut first.
            adapter: Weights that fit the model to one job. Without them it is the model as published.

        Raises:
            InvalidInput: The model is not in the cache, and cannot be fetched.
        """
        return [Chances(*map(float, row)) for row in self._network.get().classify(pairs, adapter)] if pairs else []


_ENTAILMENT = Entailment()


@cache
def adapter(file: Path) -> Adapter:
    """One that `training/adapting.py` wrote. It holds the top layers' weights, numbered from the lowest of them."""
    with np.load(file) as stored:
        count = len(stored) // len(_SHAPES)
        own = {f"{name}{LAYERS - count + n}": stored[f"{name}{n}"] for name in _SHAPES for n in range(count)}
    return _UNADAPTED | {name: weights.astype(np.float32) for name, weights in own.items()}


def entailment() -> Entailment:
    """The process's one entailment model. Nothing is fetched or loaded until it is first used."""
    return _ENTAILMENT
