"""Fits the entailment model to tell lasting sentences: `python -m training.lasting`, and again with `--resume`."""

import argparse
import random
from collections import Counter

import numpy as np

from training import probe
from training.adapting import Example, entailment_loss, fit_adapter
from wellkept.extractors.local.entailing import LASTING_FILE, LASTS
from wellkept.extractors.local.inputs import ENCODER
from wellkept.extractors.local.network import WEIGHTS
from wellkept.extractors.local.second_look import PROBE_FILE
from wellkept.inference.model import load

# It is asked only about doubtful sentences, so few are drawn of those that the linear model is sure of.
_SURE, _FADING, _LEAST = 1.5, 1.2, 0.04
_MOST_COPIES = 2


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.lasting", description=__doc__)
    parser.add_argument("--resume", action="store_true", help="go on from the present adapter, with other sentences")
    random.seed(resume := parser.parse_args().resume)
    texts, lasting, weights = probe.sentences()
    linear = np.load(WEIGHTS / PROBE_FILE)
    odds = load(ENCODER).embed(texts) @ linear[:-1] + linear[-1]
    shares = np.exp((_SURE - odds * np.where(lasting, 0.7, -1)) / _FADING).clip(_LEAST, 1) * weights
    examples = [
        Example(text, LASTS, int(kept))
        for text, kept, share in zip(texts, lasting, shares.tolist(), strict=True)
        for _ in range(min(int(share + random.random()), _MOST_COPIES))
    ]
    print(Counter(each.target for each in examples), flush=True)
    fit_adapter(examples, entailment_loss, WEIGHTS / LASTING_FILE, epochs=1, batch_size=24, rate=1.2e-3, resume=resume)


if __name__ == "__main__":
    main()
