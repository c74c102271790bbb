"""Which records a request gets besides the standing ones, best first."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellkept.context.asking import Asked
from wellkept.context.intent import Intent
from wellkept.context.profile import by_importance
from wellkept.context.visible import Visible
from wellkept.domain.contexts import Inclusion
from wellkept.indexes.indexing import CAUTIONS
from wellkept.store.records import StoredRecord

# To leave a needed fact out costs far more than to put a needless one in, so a slight chance is enough.
_DOUBTFUL = 0.008
# Among a few records that would give every request all of them. So between these counts, a guess needs these chances.
_FEW = (5, 10, 16), (0.12, 0.06, _DOUBTFUL)
# Beside a record that plainly answers, a guess adds less: it must have this share of the best one's chance.
_SHARE_OF_BEST = 0.02
# These come in however many there are.
_LIKELY, _CERTAIN = 0.25, 0.7
# A fact of health or safety counts as this many times as likely, where something is asked for.
_CAUTION = 2.5
# Doubtful records fill the context up to this many of the user's own, and never have fewer places than the second.
_USUAL, _FEWEST = 8, 5
# A request that asks for something has more places than a remark in passing, and one for a list has the most.
_ASKING, _LIST = 16, 20
# A request is taken to need nothing only if that is this likely.
_NEEDLESS = 0.65
_REMARK = 0.25
_MOST_PAST = 3


class Choice(NamedTuple):
    recalled: list[tuple[StoredRecord, Inclusion]]
    # Those that might be needed, and that likelier ones left no place for.
    outranked: list[StoredRecord]
    # Whether a record is likely to be what was asked for.
    answered: bool


def choose(
    asked: Asked, visible: Visible, aside: Collection[str], standing: Sequence[StoredRecord], now: datetime
) -> Choice:
    """Of the records that are neither set aside, by id, nor already among the standing ones."""
    shown, taken = {*aside, *(s.id for s in standing)}, sum(stored.record.scope == "user" for stored in standing)
    chances = _chances(asked, visible, now)
    current = [s for s in visible.candidates if s.status_at(now) == "verified" and s.id not in shown]
    rated = np.array([chances[stored.id] for stored in current]), [stored.attribute for stored in current]
    best = max(chances.values(), default=0.0)
    relevant = [current[place] for place in likely(*rated, asked.intents, max(_USUAL - taken, _FEWEST), best)]
    notes = _notes(visible)
    groups: dict[Inclusion, list[StoredRecord]] = {"note": notes, "past": []}
    if asked.means("past"):
        groups["past"] = _past(visible, chances, now)
    if asked.means("user_profile", "project_profile"):
        groups["profile"] = _profile(asked, visible, now)
    else:
        groups["period"] = sorted(visible.listed, key=lambda stored: -chances.get(stored.id, 0))
    if groups.get("profile") or groups.get("period") or (notes and asked.means("resume")):
        relevant = [stored for stored in relevant if chances[stored.id] >= _LIKELY]
    recalled: dict[str, tuple[StoredRecord, Inclusion]] = {}
    groups["relevant"] = relevant
    for code, records in groups.items():
        recalled |= {s.id: (s, code) for s in records if s.id not in shown and s.id not in recalled}
    possible = (current[place] for place in likely(*rated, asked.intents, len(current), best))
    answered = bool(notes) if asked.means("resume") else best >= 2 * _LIKELY and not asked.period
    return Choice([*recalled.values()], [stored for stored in possible if stored.id not in recalled], answered)


def likely(
    chances: NDArray[Any],
    attributes: Sequence[str | None],
    intents: Mapping[Intent, float],
    places: int = _USUAL,
    best: float = 0.0,
) -> list[int]:
    """Which of these records are worth a line, best first. `best` is the chance of the likeliest that is not here."""
    if intents["none"] > _NEEDLESS:
        return [place for place in np.argsort(-chances)[:1].tolist() if chances[place] >= intents["none"] / 2]
    caution = 1 + (_CAUTION - 1) * (1 - intents["remark"])
    worth = chances * np.array([caution if (name or "").partition(".")[2] in CAUTIONS else 1 for name in attributes])
    enough = max(np.interp(len(chances), *_FEW), _SHARE_OF_BEST * chances.max(initial=best))
    if intents["remark"] < _REMARK:
        places = max(places, _LIST if intents["list"] > 0.5 else _ASKING)
    order = np.argsort(-worth, kind="stable").tolist()
    # Musings are all somewhat alike, so a remark takes only near certainties beyond its places.
    beyond = chances >= _CERTAIN if intents["remark"] >= _REMARK else worth >= _LIKELY
    return [place for rank, place in enumerate(order) if (worth[place] >= enough if rank < places else beyond[place])]


def _chances(asked: Asked, visible: Visible, now: datetime) -> dict[str, float]:
    """By id, the probability that the request, read in any of its ways, needs each candidate."""
    if not visible.candidates:
        return {}
    each = zip(asked.queries, visible.facts, strict=True)
    chances = np.max([weight * asked.selector.probabilities(query, facts) for (query, weight), facts in each], axis=0)
    own = dict(zip((stored.id for stored in visible.candidates), chances.tolist(), strict=True))
    found = _handed_on(own, visible.rivals | {s.id: s.successor for s in visible.candidates if s.successor})
    # An event that is over is no guess worth making, unless it changed something: a move is also a home.
    changes = {stored.successor for stored in visible.candidates}
    over = [each.id for each in visible.candidates if each.tense(now) == "past" and each.id not in changes]
    over = [] if asked.means("past") else over
    return found | {id: 0.0 for id in over if found[id] < 2 * _LIKELY}


def _handed_on(chances: Mapping[str, float], newer: Mapping[str, str]) -> dict[str, float]:
    """A change is often told in few words ("it's Gradle now"), so it is needed wherever the old value would be."""
    found = dict(chances)
    for id in newer.keys() & chances.keys():
        chance, passed = chances[id], {id}
        while (id := newer.get(id, id)) not in passed:
            passed.add(id)
            if id in found:
                found[id] = max(found[id], chance)
    return found


def _past(visible: Visible, chances: Mapping[str, float], now: datetime) -> list[StoredRecord]:
    """The likeliest of the records that have ended. "Before Sam" names the record that replaced the one wanted."""
    ended = [stored for stored in visible.candidates if stored.status_at(now) != "verified"]
    rated = [(max(chances[stored.id], chances.get(stored.successor or "", 0)), stored) for stored in ended]
    rated.sort(key=lambda each: -each[0])
    enough = max(_DOUBTFUL, _SHARE_OF_BEST * max(chances.values(), default=0))
    return [stored for rank, (chance, stored) in enumerate(rated) if chance >= (enough, _LIKELY)[rank >= _MOST_PAST]]


def _notes(visible: Visible) -> list[StoredRecord]:
    """Those left on the last day that any was."""
    last = max((stored.affirmed_at.date() for stored in visible.notes), default=None)
    return [stored for stored in reversed(visible.notes) if stored.affirmed_at.date() == last]


def _profile(asked: Asked, visible: Visible, now: datetime) -> list[StoredRecord]:
    """What was asked about or, if nothing is known of that, the rest."""
    scope = "project" if asked.intents["project_profile"] > asked.intents["user_profile"] else "user"
    return by_importance([each for each in visible.listed if each.record.scope == scope] or visible.listed, now)
