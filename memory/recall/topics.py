"""Areas of life and work as directions among an embedder's vectors.

"Pick a restaurant" and "I am allergic to peanuts" share no word and little meaning, but both are about food.
"""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wellkept.embedding.model import Model
from wellkept.embedding.source import cache_folder
from wellkept.indexes.vector_index import Vectors
from wellkept.indexes.vectorizer import Vectorizer
from wellkept.recall.language import LANGUAGES, language

# A topic nearer by this much counts e times as much.
_TEMPERATURE = 0.03


class Topics(NamedTuple):
    """`directions` has a unit row for each topic. `language` leads from Chinese texts to English ones."""

    directions: Vectors
    language: Vectors

    def lean(self, vector: Vectors) -> Vectors:
        """The direction of the topics that this vector is nearest to."""
        nearness = self.directions @ vector
        shares = np.exp((nearness - nearness.max()) / _TEMPERATURE)
        return np.asarray(shares / shares.sum() @ self.directions)


_known: dict[str, Topics] = {}


def topics_of(model: Model) -> Topics:
    """Embedded once for each model, and kept in the cache folder."""
    if model.name not in _known:
        lists = [language(code)["topics"][name] for name in language(LANGUAGES[0])["topics"] for code in LANGUAGES]
        vectors = _embedded(model, lists).reshape(len(lists) // len(LANGUAGES), len(LANGUAGES), -1)
        centres, languages = vectors.mean(axis=1), vectors.mean(axis=0)
        _known[model.name] = Topics(unit(centres - centres.mean(axis=0)), unit(languages[0] - languages[1]))
    return _known[model.name]


def unit(vectors: Vectors) -> Vectors:
    """Each row at unit length. A row of zeros stays so."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6))


def _embedded(model: Model, texts: list[str]) -> Vectors:
    key = hashlib.sha256(repr((model.name, texts)).encode()).hexdigest()[:32]
    file = cache_folder() / "topics" / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):  # The file only saves time.
        saved: Vectors = np.load(file)
        if saved.ndim == 2 and len(saved) == len(texts) and np.allclose(np.linalg.norm(saved, axis=1), 1, atol=1e-3):
            return saved
    vectors = Vectorizer(model).embed(texts)
    with suppress(OSError):
        _save(vectors, file)
    return vectors


def _save(vectors: Vectors, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        np.save(Path(scratch) / file.name, vectors)
        os.replace(Path(scratch) / file.name, file)
