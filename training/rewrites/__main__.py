"""Trains an adapter of `policies/rewrites.py` on the lines beside this file."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from training import corpus
from training.adapting import LARGE, Example, Size, entailment_loss, fit_adapter
from wellkept.policies.rewrites import CHINESE_ADAPTER, LARGE_ADAPTER, as_speaker

_MISMATCHED = 0.1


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
    parser.add_argument("model", choices=["large", "multilingual"])
    random.seed(0)
    if parser.parse_args().model == "large":
        both = [*examples("en"), *examples("zh")]
        fit_adapter(
            both, entailment_loss, LARGE_ADAPTER, epochs=2, batch_size=24, rate=4e-4, size=Size(14, 32, "verify")
        )
    else:
        chinese = list(examples("zh"))
        fit_adapter(chinese, entailment_loss, CHINESE_ADAPTER, epochs=2, batch_size=24, rate=6e-4, size=LARGE)


if __name__ == "__main__":
    main()
