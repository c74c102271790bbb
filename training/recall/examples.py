"""Reads the facts and requests that relevance is fitted and tested on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Examples(NamedTuple):
    """`needed[i, j]` says that request i needs fact j, and `unrelated[i, j]` that it must not get it."""

    facts: list[str]
    requests: list[str]
    needed: NDArray[np.bool_]
    unrelated: NDArray[np.bool_]


def read(split: str) -> Examples:
    """English and Chinese alternate, among facts and among requests."""
    facts: list[tuple[str, int, str]] = []
    requests: list[tuple[str, int, str]] = []
    area, near = "", set[frozenset[str]]()
    for number, line in enumerate(Path(__file__).with_name(f"relevance-{split}.txt").read_text("utf-8").splitlines()):
        if line.startswith("["):
            area, _, others = line.strip("[]").partition(":")
            near |= {frozenset((area, other)) for other in (area, *others.split())}
        elif line and not line.startswith("#"):
            texts = [(text, number, area) for text in line.split(" | ")]
            facts += texts[:-2]
            requests += texts[-2:]
    return Examples(
        [text for text, _, _ in facts],
        [text for text, _, _ in requests],
        np.array([[asked == said for _, said, _ in facts] for _, asked, _ in requests]),
        np.array([[frozenset((asked, said)) not in near for *_, said in facts] for *_, asked in requests]),
    )
