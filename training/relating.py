"""The pairs that the judge's two models learn from. Most are unrelated, as in use."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from training import corpus, lives, sets, slots
from training.augment import stopped
from training.corpus import Pair
from training.written import as_written
from wellkept.domain.facts import Extractor
from wellkept.extractors.local.labels import LASTING
from wellkept.inference.contract import Embedder

_RELATIONS = {"replaces": "replaces", "repeats": "duplicate", "retracts": "retracts", "closes": "closes"}
# Unrelated pairs are drawn from this many of a statement's nearest.
_NEAREST = 14
_FROM_SLOTS, _FROM_DRILLS = 900, 1300
_UNRELATED_OF_SETS = 0.55


class RelatingExamples:
    def __init__(self, examples: Path, extractor: Extractor, embedder: Embedder) -> None:
        self.written = corpus.read(examples)[0].pairs
        self.sets = sets.read(examples)[0]
        self.slots, self.drills = slots.read(examples), slots.drills(examples)
        self.linked: list[Pair] = []
        self.unlinked: list[list[Pair]] = []
        for life in lives.read("train"):
            for linked, unlinked in life_pairs(life, extractor, embedder):
                self.linked += linked
                self.unlinked += [unlinked] if unlinked else []

    def epoch(self, rng: random.Random) -> list[Pair]:
        pairs = [
            *self.written,
            *slots.drawn(self.slots, rng, pairs=_FROM_SLOTS, messages=0).pairs,
            *slots.drawn(self.drills, rng, pairs=_FROM_DRILLS, messages=0).pairs,
            *self.linked * 2,
            *(pair for pair in self.sets if pair.relation != "coexists" or rng.random() < _UNRELATED_OF_SETS),
            *(pair for pair in self.sets if pair.relation == "replaces" and rng.random() < 0.5),
            *(nearest[0] for nearest in self.unlinked if rng.random() < 0.7),
            *(rng.choice(nearest[1:most] or nearest) for nearest in self.unlinked for most in (5, _NEAREST)),
        ]
        return [Pair(relation, varied(earlier, rng), varied(later, rng)) for relation, earlier, later in pairs]


def life_pairs(life: lives.Life, extractor: Extractor, embedder: Embedder) -> Iterator[tuple[list[Pair], list[Pair]]]:
    """For each statement, its links, and the nearest statements that it could be compared with and leaves true."""
    texts = as_written(life, extractor)
    vectors = dict(zip(texts, np.asarray(embedder.embed(list(texts.values()))), strict=True))
    holding: list[lives.Statement] = []
    for later in life.statements.values():
        project, text = life.turns[later.turn].project, texts[later.number]
        linked = [Pair(_RELATIONS[link], texts[n], text) for n, link in later.links.items() if n in texts]
        others = [
            each.number
            for each in holding
            if not {each.number, *each.links} & set(later.links) and each.project_of(life) in (None, project)
        ]
        others.sort(key=lambda number: -float(vectors[number] @ vectors[later.number]))
        yield linked, [Pair("coexists", texts[number], text) for number in others[:_NEAREST]]
        holding = [each for each in holding if each.number not in later.links]
        holding += [later] if later.segment.label in (*LASTING, "state") else []


def varied(text: str, rng: random.Random) -> str:
    draw = rng.random()
    if draw < 0.15:
        return stopped(text[:1].upper() + text[1:])
    return text.lower() if draw < 0.25 else text.rstrip("。. ")
