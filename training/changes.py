"""Fits the entailment model to the judge's pairs: `python -m training.changes`, and then again with `--resume`."""

import argparse
import random

from torch.nn.functional import cross_entropy

from training import corpus
from training.adapting import LARGE, Example, fit_adapter
from training.relating import RelatingExamples
from wellkept.extractors.local.entailing import CHANGES_FILE
from wellkept.extractors.local.extractor import LocalExtractor
from wellkept.extractors.local.inputs import ENCODER
from wellkept.extractors.local.network import WEIGHTS
from wellkept.inference.model import load

# A repeat is an entailment and a new value a contradiction, in the order of the model's outputs.
_TARGETS = {"duplicate": 0, "coexists": 1, "replaces": 2}
_UNRELATED = 0.6


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.changes", description=__doc__)
    parser.add_argument("--resume", action="store_true", help="go on from the present adapter, with other pairs")
    resume = parser.parse_args().resume
    random.seed(resume)
    rng, encoder = random.Random(resume), load(ENCODER)
    examples = [
        Example(earlier, later, _TARGETS[relation])
        for relation, earlier, later in RelatingExamples(corpus.EXAMPLES, LocalExtractor(encoder), encoder).epoch(rng)
        if relation in _TARGETS and (relation != "coexists" or rng.random() < _UNRELATED)
    ]
    examples, rate, file = list(dict.fromkeys(examples)), 5e-4 if resume else 7e-4, WEIGHTS / CHANGES_FILE
    print(f"{len(examples):,} pairs", flush=True)
    fit_adapter(examples, cross_entropy, file, epochs=1, batch_size=32, rate=rate, size=LARGE, resume=resume)


if __name__ == "__main__":
    main()
