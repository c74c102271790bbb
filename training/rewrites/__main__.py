"""Trains an adapter of `policies/rewrites.py` on the lines beside this file."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from training import corpus
from training.adapting import LARGE, Example, Size, entailment_loss, fit_adapter
from wellkept.policies.rewrites import ADAPTERS, as_speaker

_MISMATCHED = 0.1
# The language of each adapter's lines, its size and its learning rate.
_RECIPES = {
    "en": ("en", Size(14, 32, "verify"), 4e-4),
    "zh": ("zh", Size(14, 32, "verify-zh"), 4e-4),
    "multilingual": ("zh", LARGE, 6e-4),
}


def examples(language: str) -> Iterator[Example]:
    rows = [line.split("|") for line in corpus.lines(Path(__file__).parent, language)]
    for before, said, good, bad in rows:
        for texts, target in ((good, 1), (bad, 0)):
            for text in texts.split(";"):
                yield Example(f"{before} {said}".strip(), as_speaker(text, said), target)
        # A short answer, or any other remark, must not support whatever sounds likely.
        if before or random.random() < _MISMATCHED:
            other = random.choice([row for row in rows if row[1] != said])
            yield Example(said, as_speaker(other[2].split(";")[0], said), 0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.rewrites", description=__doc__)
    parser.add_argument("adapter", choices=list(_RECIPES))
    random.seed(0)
    language, size, rate = _RECIPES[parser.parse_args().adapter]
    given = list(examples(language))
    fit_adapter(given, entailment_loss, ADAPTERS[size.model], epochs=2, batch_size=24, rate=rate, size=size)


if __name__ == "__main__":
    main()
