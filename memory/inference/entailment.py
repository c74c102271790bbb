"""The entailment models: whether one text follows from another, or contradicts it."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wellkept.inference.cache import exported
from wellkept.inference.network import Adapter, Network
from wellkept.inference.per_process import PerProcess
from wellkept.inference.runtime import give_back_memory
from wellkept.inference.source import BUILT_IN, Task, locate
from wellkept.inference.tokens import UNKNOWN

# Each model's layers, and their width.
_SIZES = {"classify": (12, 768), "verify": (24, 1024), "verify-zh": (24, 1024)}


class Chances(NamedTuple):
    """They add up to one."""

    entails: float
    neutral: float
    contradicts: float

    def odds(self, least: float) -> float:
        """The log odds of entailment. `least` is added to each side, and so bounds them."""
        return math.log((self.entails + least) / (self.neutral + self.contradicts + least))


class Entailment:
    """Safe across threads and forks. A pair's chances depend on that pair alone."""

    def __init__(self, task: Task) -> None:
        self._network = PerProcess(lambda: Network(fetched(task)))
        self._size = _SIZES[task]

    def prepare(self) -> None:
        """Fetch, export and load the model now, if that is still to do."""
        self._network.get().session.get()

    def unknown(self, text: str) -> set[str]:
        """The characters that its vocabulary lacks. They all read alike to it."""
        tokens = zip(*self._network.get().tokenizer.split(text), strict=True)
        return {character for id, span in tokens if id == UNKNOWN for character in text[slice(*span)].strip()}

    def chances(self, pairs: Sequence[tuple[str, str]], adapter: Path | None = None) -> list[Chances]:
        """How each hypothesis stands to its premise.

        Args:
            pairs: Each a premise and a hypothesis. 256 tokens of a pair are read, and the longer text is cut first.
            adapter: A file of weights that fit the model to one job. Without one it is the model as published.

        Raises:
            InvalidInput: The model is not in the cache, and cannot be fetched.
        """
        rows = self._network.get().classify(pairs, _adapter(adapter, *self._size)) if pairs else []
        return [Chances(*map(float, row)) for row in rows]


class _OneAtATime:
    """Threads share the model that is loaded. One that needs another waits for them, and those after it wait too."""

    def __init__(self) -> None:
        self._queue, self._free = threading.Lock(), threading.Condition()
        self._loaded: dict[Task, Entailment] = {}
        self._users = 0

    @contextmanager
    def held(self, task: Task) -> Iterator[Entailment]:
        with self._queue, self._free:
            self._free.wait_for(lambda: task in self._loaded or not self._users)
            if task not in self._loaded:
                self._loaded = {task: Entailment(task)}
                give_back_memory()
            self._users += 1
        try:
            yield self._loaded[task]
        finally:
            with self._free:
                self._users -= 1
                self._free.notify_all()


_MULTILINGUAL, _LARGE = Entailment("classify"), PerProcess(_OneAtATime)


@cache
def _adapter(file: Path | None, layers: int, width: int) -> Adapter:
    """It adds `states @ down @ up` to what a layer reads. A file has the top layers', numbered from the lowest."""
    shapes = {"down": (width, 1), "up": (1, width)}
    weights = {f"{name}{n}": np.zeros(shape, np.float32) for name, shape in shapes.items() for n in range(layers)}
    if file is None:
        return weights
    with np.load(file) as stored:
        count = len(stored) // len(shapes)
        own = {f"{name}{layers - count + n}": stored[f"{name}{n}"] for name in shapes for n in range(count)}
    return weights | {name: each.astype(np.float32) for name, each in own.items()}


def fetched(task: Task) -> Path:
    """The folder of the model's export, which is made now if need be. Nothing is loaded."""
    return exported(locate(BUILT_IN[task]), task, "int8")


def entailment() -> Entailment:
    """The process's one multilingual model. Nothing is fetched or loaded until it is first used."""
    return _MULTILINGUAL


def large_entailment(task: Task) -> AbstractContextManager[Entailment]:
    """A model that reads far more closely, and takes three times as long. Use it only inside the `with`.

    A process keeps one large model loaded, since two would take it past 1 GB.
    """
    return _LARGE.get().held(task)
