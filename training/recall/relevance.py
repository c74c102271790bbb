"""Fits the weights in `relevance.toml`, and measures those that are there: `python -m training.recall.relevance`."""

import tempfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from training.recall.examples import Examples, read
from wellkept import Memory, Settings
from wellkept.caller import Caller
from wellkept.embedding.contract import Embedder
from wellkept.embedding.model import load
from wellkept.recall.candidates import Inquiry, candidates
from wellkept.recall.language import settings
from wellkept.selector.relevance import bar, grounds

_SIGNALS = ("topic", "vector", "keywords")
_SIZES = (1, 100, 1_000)


class Disguised:
    """The default model, as a host's own embedder."""

    name = "disguised"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return load().embed(texts)


def signals(examples: Examples, embedder: Embedder) -> NDArray[Any]:
    """By request, fact and signal."""
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(folder, embedder=embedder, settings=Settings(flush_on_close=False)) as memory,
    ):
        for number, fact in enumerate(examples.facts):
            memory.remember(fact, user="user", key=str(number))
        core = memory._core
        with core.reading() as tx:
            pool = core.indexes.pool(tx, Caller("user", None, None).spaces(tx))
            for request in examples.requests:
                inquiry = Inquiry.of(request, core.indexes.vectorizer.query(request), pool, core.now(), embedder)
                found = grounds(pool, candidates(pool, inquiry, np.ones(len(pool), np.bool_), len(pool)), inquiry)
                rows.append(np.column_stack([found[name] for name in _SIGNALS]))
    return np.array(rows)


def fit(values: NDArray[Any], examples: Examples) -> NDArray[Any]:
    """Logistic regression with both classes weighted alike. The last number is where the odds are even."""
    needed, unrelated = values[examples.needed], values[examples.unrelated]

    def loss(numbers: NDArray[Any]) -> float:
        hit, false = (expit(each @ numbers[:-1] - numbers[-1]) for each in (needed, unrelated))
        return float(1e-4 * numbers @ numbers - np.log(hit).mean() - np.log1p(-false).mean())

    return np.asarray(minimize(loss, np.ones(len(_SIGNALS) + 1)).x)


def report(values: NDArray[Any], examples: Examples, numbers: dict[str, float]) -> None:
    scores = values @ [numbers[name] for name in _SIGNALS]
    across = np.add.outer(np.arange(len(scores)), np.arange(scores.shape[1])) % 2 == 1
    idle = ~examples.needed.any(axis=1)
    for size in _SIZES:
        taken = scores >= bar(numbers, size)
        print(
            f"  bar for {size:5,}: needed {taken[examples.needed & ~across].mean():.1%},"
            f" across languages {taken[examples.needed & across].mean():.1%};"
            f" unrelated pairs {taken[examples.unrelated].mean():.2%};"
            f" {taken[idle].any(axis=1).sum()} of {idle.sum()} general requests get any of {scores.shape[1]} facts"
        )


def main() -> None:
    embedders: dict[str, Embedder] = {"built-in": load(), "custom": Disguised()}
    for kind, embedder in embedders.items():
        for split in ("fit", "test"):
            values = signals(examples := read(split), embedder)
            print(kind, split)
            if split == "fit":
                print("  fitted:", dict(zip((*_SIGNALS, "even"), fit(values, examples).round(1).tolist(), strict=True)))
            report(values, examples, settings("relevance")[kind])


if __name__ == "__main__":
    main()
