"""Seeded chat and vectors for stores too large to embed in a benchmark's time.

A text names its topic in a made-up word. Its vector is the sum of a direction that all texts share, its theme's, its
topic's and its own, with most of the variance in few dimensions, as in a sentence model. Uniform noise would have
no near neighbours, and tight clusters would be too easy to search.
"""

import re
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

SESSION = 50

_DIMENSIONS, _THEMES, _TOPICS, _WORDS = 384, 40, 2_000, 20_000
# Shares of the variance, chosen so that cosines spread as the default model's do on chat.
_SHARED, _THEME, _TOPIC, _OWN = 0.66, 0.12, 0.08, 0.14
_COMMON = "I the and to a it you that of my for is so with in have was this on be what but me your we they"
_CONSONANTS, _VOWELS = "bdfgklmnprtv", "aou"
# A question marks its topic with `x`, so that keywords cannot find the topic by its name.
_TOPIC_WORD = re.compile(r"\b[zx]([a-z]{6})\b")


class SyntheticEmbedder:
    name = "synthetic-1"

    def __init__(self) -> None:
        random = np.random.default_rng(1)
        variance = 1 / (np.arange(_DIMENSIONS) + 4.0) ** 1.3
        self._scale = np.sqrt(variance / variance.sum())
        self._shared = random.choice([-1, 1], _DIMENSIONS) * np.sqrt(_SHARED / _DIMENSIONS)
        themes = random.standard_normal((_THEMES, _DIMENSIONS)) * self._scale * np.sqrt(_THEME)
        topics = random.standard_normal((_TOPICS, _DIMENSIONS)) * self._scale * np.sqrt(_TOPIC)
        self._centres = {_spelt(topic): themes[topic % _THEMES] + topics[topic] for topic in range(_TOPICS)}

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = np.empty((len(texts), _DIMENSIONS), np.float32)
        for row, text in zip(rows, texts, strict=True):
            topic = _TOPIC_WORD.search(text)
            own = np.random.default_rng(zlib.crc32(text.encode())).standard_normal(_DIMENSIONS) * self._scale
            row[:] = self._shared + self._centres.get(topic[1] if topic else "", 0) + own * np.sqrt(_OWN)
        return rows


class Chat:
    """Words follow Zipf's law, with English function words at the head, and each topic has a few words of its own."""

    def __init__(self) -> None:
        self._words = np.array([*_COMMON.split(), *map(_spelt, range(_WORDS))])
        weights = 1 / (np.arange(len(self._words)) + 2.7)
        self._odds = np.cumsum(weights / weights.sum())[:-1]

    def session(self, number: int) -> list[dict[str, Any]]:
        """`SESSION` messages, the same for the same number. The topic changes every five."""
        random = np.random.default_rng([2, number])
        topics = np.repeat(random.integers(_TOPICS, size=SESSION // 5), 5)
        return [
            {"role": ("user", "assistant")[n % 2], "content": f"{self._text(random, topic, 22)} z{_spelt(topic)}."}
            for n, topic in enumerate(topics.tolist())
        ]

    def questions(self, count: int, *, keywords: bool = True) -> list[str]:
        """Without `keywords`, no word of a question is in any message, and only its vector can find the answer."""
        random = np.random.default_rng([3, keywords])
        return [
            f"{self._text(random, int(topic), 6) if keywords else 'q' + _spelt(n)} x{_spelt(topic)}?"
            for n, topic in enumerate(random.integers(_TOPICS, size=count))
        ]

    def _text(self, random: np.random.Generator, topic: int, length: int) -> str:
        general = np.searchsorted(self._odds, random.random(length))
        special = len(self._words) - 1 - topic * 8 - random.integers(8, size=2)
        return " ".join(self._words[np.concatenate([general, special])].tolist())


def _spelt(number: int) -> str:
    """Three syllables."""
    syllables = (divmod(int(number) // 36**place % 36, 3) for place in range(3))
    return "".join(_CONSONANTS[consonant] + _VOWELS[vowel] for consonant, vowel in syllables)
