"""From two models' opinions of a pair of statements, and their attributes, to one relation.

The numbers were chosen on the `dev` lives, the validation slice of the pairs, pairs from public persona chats, and
LoCoMo, where next to nothing changes.
"""

import math
from typing import NamedTuple

from wellkept.domain.facts import Pair, Relation
from wellkept.inference.entailment import Chances
from wellkept.text.lexicon import says
from wellkept.text.script import folded

# The weight of the small network's log odds of a change, beside the entailment model's.
_NETWORK = 0.35
# The score above which the later replaces the earlier, and that above which they are listed as a conflict.
_BY_ATTRIBUTE = {"single": (-1.0, -4.0), "same": (-0.5, -1.8), "unknown": (0.0, -1.2), "different": (0.0, -1.2)}
# A merge loses the later words, so both models must see a repeat, and the vectors must be near.
_REPEATS, _ENTAILS, _ALIKE = 0.15, 0.7, 0.76
# The chance, by the small network, that they bear on each other, above which the entailment model is asked.
_DOUBT = {"single": -math.inf, "same": 0.012, "unknown": 0.05, "different": 0.05}
# The published model takes much for a contradiction, so it is heard only where the adapted one is between these.
_OPEN, _SETTLED = 0.001, 0.9
# It takes this chance where the attribute may have many values, or where the cosine is below the second.
_OPEN_WIDE, _PARALLEL = 0.03, 0.66
# How far its chance of a contradiction then counts, and the chance of entailment that shows a wider place.
_PUBLISHED, _WIDER = 0.75, 0.8
_SUSPECTED = 0.25
# The small network alone must be this much surer, or this much less sure of a single value in like words.
_ALONE = 1.5

_PLACES = ("self.home", "self.origin", "kin.home", "kin.origin")
_SINGLE_VALUED: tuple[str, ...] = (
    "reply.language",
    "reply.length",
    "reply.name",
    "self.name",
    "self.age",
    "self.home",
    "self.origin",
)
_SINGLE_VALUED += ("self.job", "self.employer", "self.partner", "kin.age", "kin.home", "kin.job", "kin.employer")


def attributes(pair: Pair) -> str:
    """How they stand to each other. A rule on indentation may be read as the user's once and the project's later."""
    first, second = ((fact.attribute or "other").rpartition(".")[2] for fact in (pair.earlier, pair.later))
    # The attributes of instructions are not those of habits.
    across = sum((fact.attribute or "").startswith("reply.") for fact in (pair.earlier, pair.later)) == 1
    if "other" in (first, second) or (across and first != second):
        return "unknown"
    if bool(pair.earlier.subject) != bool(pair.later.subject):
        return "different"
    if {first, second} == {"job", "employer"}:
        return "same"
    return "different" if first != second else "single" if pair.later.attribute in _SINGLE_VALUED else "same"


def unrelated(pair: Pair) -> bool:
    """How the assistant is to answer changes nothing of who the user is, nor the other way."""
    both = [fact.attribute or "" for fact in (pair.earlier, pair.later)]
    personal = any(each in _SINGLE_VALUED and not each.startswith("reply.") for each in both)
    return personal and any(each.startswith("reply.") for each in both)


def doubtful(pair: Pair, network: dict[Relation, float]) -> bool:
    """Whether the entailment model, which costs ten times as much, could find that they bear on each other."""
    return 1 - network["coexists"] > _DOUBT[attributes(pair)]


def rivals(pair: Pair, network: dict[Relation, float], second: Chances) -> bool:
    """Whether they may be two values of one attribute, and the published model could still tip it."""
    # It learnt from descriptions. It takes any two orders for a contradiction, and does not tell "you" from "I".
    addresses = pair.later.kind == "instruction" or says("second_person", folded(pair.later.text))
    if addresses or 1 - second.neutral < _OPEN or second.contradicts > _SETTLED:
        return False
    stand = attributes(pair)
    if 1 - second.neutral < _OPEN_WIDE and (stand == "same" or pair.similarity < _PARALLEL):
        return False
    # The tagger often mistakes the attribute of the earlier.
    suspected = network["replaces"] > _SUSPECTED and pair.later.attribute in _SINGLE_VALUED
    return stand == "single" or suspected or (stand == "same" and pair.similarity > _ALIKE)


class Opinions(NamedTuple):
    """`second` is the entailment model's with its adapter, and `published` that without, for rivals."""

    pair: Pair
    network: dict[Relation, float]
    second: Chances | None
    published: Chances | None
    may_repeat: bool


def relations(group: list[Opinions]) -> list[Relation]:
    """What one later statement does to each of some earlier ones."""
    scores = [_score(each) for each in group]
    best = max(scores, default=0)
    # What sounds like a change seems to end many things. So each loses again what it lacks of the likeliest.
    return [_relation(each, score - (best - score)) for each, score in zip(group, scores, strict=True)]


def _relation(opinions: Opinions, score: float) -> Relation:
    pair, network, second, published, may_repeat = opinions
    repeats, ends = network["duplicate"], network["replaces"] + network["retracts"]
    alike = may_repeat and pair.similarity > _ALIKE and ends < repeats and not _two_of_a_kind(pair)
    if alike and repeats > _REPEATS and (second.entails if second else repeats) > _ENTAILS:
        return "duplicate"
    # Whoever lives in Oslo lives in Norway.
    if published and published.entails > _WIDER and pair.later.attribute in _PLACES:
        return "coexists"
    bar, unsure = _BY_ATTRIBUTE[attributes(pair)]
    if second is None:
        bar += -_ALONE if attributes(pair) == "single" and pair.similarity > _ALIKE else _ALONE
    return "replaces" if score > bar else "unsure" if score > unsure else "coexists"


def _score(opinions: Opinions) -> float:
    pair, network, second, published, may_repeat = opinions
    repeats, ends = network["duplicate"], network["replaces"] + network["retracts"]
    entails, _, contradicts = second or (repeats, 0, ends)
    # The same thing in words that say otherwise is a new value, or else another occasion.
    if not may_repeat and "event" not in (pair.earlier.kind, pair.later.kind):
        ends, contradicts = ends + repeats, contradicts + entails
    if published:
        contradicts += _PUBLISHED * max(published.contradicts - contradicts, 0)
    return _odds(contradicts) + _NETWORK * _odds(ends)


def _two_of_a_kind(pair: Pair) -> bool:
    """Where one is from and where one lives may be one place, and are two facts."""
    return attributes(pair) == "different" and {pair.earlier.attribute, pair.later.attribute} <= set(_SINGLE_VALUED)


def _odds(chance: float) -> float:
    return math.log((chance + 1e-3) / (max(1 - chance, 0) + 1e-3))
