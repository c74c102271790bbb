"""The default judge. Losing a true fact is worse than keeping a stale one, so whatever is doubtful keeps both."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from wellkept.domain.facts import Fact, Pair, Reader, Relation
from wellkept.extractors.local import weighing
from wellkept.extractors.local.entailing import SecondOpinion
from wellkept.extractors.local.network import WEIGHTS
from wellkept.extractors.local.repeats import may_repeat
from wellkept.extractors.local.wording import plain
from wellkept.text.cues import terms
from wellkept.text.lexicon import says

Chances = dict[Relation, float]

# Probabilities, chosen on the `dev` lives and the validation slice of the pairs.
_POINTED_AT, _LONE_WAIT = 0.5, 0.4

# Each pair costs as much as reading a message, so only the likeliest records are put to the network.
_MOST_COMPARED, _MOST_SEARCHED = 6, 16
_NEAR, _BEHIND = 0.5, 0.25
_SOUNDS_NEW, _MOST_FURTHER = 0.3, 10


class LocalJudge:
    """A `Judge` that needs no API key. A small network reads the likeliest pairs, and a larger one the doubtful."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._second = SecondOpinion(WEIGHTS)

    def prepare(self) -> None:
        self._second.prepare()

    def relate(self, pairs: Sequence[Pair]) -> list[Relation]:
        groups = [list(places) for _, places in groupby(range(len(pairs)), lambda place: id(pairs[place].later))]
        shortlists = [_shortlist(group, pairs) for group in groups]
        chances = self._compared([place for shortlist in shortlists for place in shortlist], pairs)
        further = [_further(*each, chances, pairs) for each in zip(groups, shortlists, strict=True)]
        chances |= self._compared([place for places in further for place in places], pairs)
        relations = self._changes({n: each for n, each in chances.items() if pairs[n].later.act == "assert"}, pairs)
        for group, shortlist in zip(groups, shortlists, strict=True):
            weighed, act = {place: chances[place] for place in shortlist}, pairs[group[0]].later.act
            if act == "retract":
                relations |= dict.fromkeys(_retracted(group, weighed, pairs), "retracts")
            elif act == "close":
                relations |= dict.fromkeys(_closed(weighed), "closes")
        return [relations.get(place, "coexists") for place in range(len(pairs))]

    def _compared(self, places: list[int], pairs: Sequence[Pair]) -> dict[int, Chances]:
        texts = [_texts(pairs[place]) for place in places]
        return dict(zip(places, self._reader.compare(texts) if texts else [], strict=True))

    def _changes(self, chances: dict[int, Chances], pairs: Sequence[Pair]) -> dict[int, Relation]:
        relations: dict[int, Relation] = {
            place: "closes"
            for place, each in chances.items()
            if pairs[place].earlier.kind in ("state", "note") and each["closes"] > _POINTED_AT
        }
        asked = [n for n, each in chances.items() if n not in relations and weighing.doubtful(pairs[n], each)]
        texts = [(plain(earlier), plain(later)) for earlier, later in (_texts(pairs[place]) for place in asked)]
        groups = defaultdict[int, dict[int, weighing.Opinions]](dict)
        for place, words, second in zip(asked, texts, self._second.changes(texts), strict=True):
            pair = pairs[place]
            published = (
                self._second.as_published(*words) if second and weighing.rivals(pair, chances[place], second) else None
            )
            opinions = weighing.Opinions(pair, chances[place], second, published, may_repeat(*_texts(pair)))
            groups[id(pair.later)][place] = opinions
        for group in groups.values():
            relations |= zip(group, weighing.relations(list(group.values())), strict=True)
        return relations


def _shortlist(group: list[int], pairs: Sequence[Pair]) -> list[int]:
    later = pairs[group[0]].later
    said = terms(later.text, "memory_words") if later.act == "retract" else terms(later.text)

    def closeness(pair: Pair) -> float:
        shared = len(said & terms(pair.earlier.text)) / max(1, len(said))
        alike = weighing.attributes(pair) in ("single", "same") or pair.earlier.kind == later.kind == "state"
        return pair.similarity + 0.12 * alike + 0.15 * shared + 0.05 * pair.just_said

    scores = {place: closeness(pairs[place]) for place in group if not _apart(pairs[place])}
    ranked = sorted(scores, key=lambda place: -scores[place])
    if later.act != "assert":
        return ranked[:_MOST_SEARCHED] if said else ranked[: _MOST_SEARCHED * (later.act == "close")]
    return [place for place in ranked[:_MOST_COMPARED] if scores[place] >= max(_NEAR, scores[ranked[0]] - _BEHIND)]


def _further(group: list[int], shortlist: list[int], chances: dict[int, Chances], pairs: Sequence[Pair]) -> list[int]:
    """A change is often worded unlike what it changes. So one that sounds like a change is compared with more."""
    if pairs[group[0]].later.act != "assert" or not any(chances[n]["replaces"] > _SOUNDS_NEW for n in shortlist):
        return []
    rest = [place for place in group if place not in shortlist and not _apart(pairs[place])]
    return sorted(rest, key=lambda place: -pairs[place].similarity)[:_MOST_FURTHER]


def _retracted(group: list[int], weighed: dict[int, Chances], pairs: Sequence[Pair]) -> list[int]:
    """ "Forget that" points at what was just said. Words that name a topic take each record of it."""
    if not weighed:
        return [place for place in group if pairs[place].just_said]
    return [place for place, each in weighed.items() if each["retracts"] + each["replaces"] > _POINTED_AT]


def _closed(weighed: dict[int, Chances]) -> list[int]:
    """One piece of news ends one wait. A lone wait needs less to go on."""
    scored = sorted((each["closes"] + each["replaces"], place) for place, each in weighed.items())
    return [place for chance, place in scored[-1:] if chance > (_LONE_WAIT if len(scored) == 1 else _POINTED_AT)]


def _apart(pair: Pair) -> bool:
    """A project's rule and a person's habit both hold. Only words that name neither may be about the other."""
    earlier, later = pair.earlier, pair.later
    across = later.act == "assert" and {earlier.scope, later.scope} == {"user", "project"}
    return (across and says(f"{later.scope}_marks", later.text)) or (later.act == "assert" and weighing.unrelated(pair))


def _texts(pair: Pair) -> tuple[str, str]:
    return _unsigned(pair.earlier), _unsigned(pair.later)


def _unsigned(fact: Fact) -> str:
    return fact.text.removeprefix(f"{fact.speaker}: ").removeprefix(f"{fact.speaker}：") if fact.speaker else fact.text
