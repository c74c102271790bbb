"""Fits the linear model that tells lasting sentences by their vectors: `python -m training.probe`."""

import random
from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from training import corpus, lives, real
from training.augment import by_sentence
from training.corpus import Tagged
from wellkept.extractors.local.inputs import ENCODER
from wellkept.extractors.local.labels import LASTING
from wellkept.extractors.local.network import WEIGHTS
from wellkept.extractors.local.second_look import PROBE_FILE, probed_text
from wellkept.inference.model import load

_STRENGTH = 0.002
# Lasting sentences are rarest in real coding turns, where they matter most.
_RARE = 6.0
_LEAST_LASTING = 6


def _messages() -> Iterator[tuple[Tagged, float, float]]:
    """Each with the weight of its passing sentences, and of its lasting ones."""
    turns = real.read("train")
    yield from ((turn.message, 1.0, _RARE if turn.coding else 1.0) for turn in turns)
    written = [line for kind in ("turns", "answers") for line in corpus.lines(corpus.EXAMPLES, kind)]
    yield from ((corpus.parse_message(line), 0.6, 0.6) for line in written)
    yield from ((message, 0.6, 0.6) for message in real.with_insertions(turns, random.Random(0)))
    yield from ((turn.message, 0.2, 0.2) for life in lives.read("train") for turn in life.turns)
    yield from ((message, 0.2, 0.2) for message in (*corpus.remarks(), *corpus.read()[0].messages))


def sentences() -> tuple[list[str], list[bool], list[float]]:
    """Each training sentence, once, whether it is lasting, and its weight."""
    found: dict[str, tuple[bool, float]] = {}
    for message, *weights in _messages():
        for sentence in by_sentence(message):
            # Bytes, since a Chinese character says as much as several letters.
            kept = sum(len(each.text.strip().encode()) for each in sentence.segments if each.label in LASTING)
            text = probed_text(sentence.text)
            lasting = kept >= min(_LEAST_LASTING, 0.4 * len(text.encode()))
            found.setdefault(text, (lasting, weights[lasting]))
    return list(found), [lasting for lasting, _ in found.values()], [weight for _, weight in found.values()]


def main() -> None:
    texts, lasting, weights = sentences()
    vectors = load(ENCODER).embed(texts)
    mean, spread = vectors.mean(0), vectors.std(0)
    model = LogisticRegression(C=_STRENGTH, max_iter=300).fit((vectors - mean) / spread, lasting, sample_weight=weights)
    slopes = model.coef_[0] / spread
    np.save(WEIGHTS / PROBE_FILE, np.append(slopes, model.intercept_[0] - slopes @ mean).astype(np.float32))
    print(f"{len(texts):,} sentences, {sum(lasting):,} of them lasting")


if __name__ == "__main__":
    main()
