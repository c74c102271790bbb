"""Records as lines, and as many lines as fit a budget."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from wellkept.store.records import StoredRecord
from wellkept.text.markup import Block, block, item
from wellkept.text.validity import UNTIMED_SPELL


class Budget(NamedTuple):
    tokens: int
    count: Callable[[str], int]

    def fit(self, text: str, name: Block, lines: Sequence[str]) -> tuple[str, list[int]]:
        """The text followed by a block of the lines that fit, and their places."""
        if not lines:
            return text, []
        left, places = self.tokens - self.count(text + block(name, [""])), []
        for place, each in enumerate(lines):
            if (cost := self.count(each + "\n")) <= left + 1:
                places.append(place)
                left -= cost
        # A tokenizer's counts need not add up.
        while places and self.count(text + block(name, [lines[place] for place in places])) > self.tokens:
            places.pop()
        return text + block(name, [lines[place] for place in places]), places


def line(stored: StoredRecord, now: datetime, rivals: Mapping[str, str], *, dated: bool) -> str:
    """Either of a pair that awaits review is always dated."""
    record = stored.record
    dated = dated or stored.id in rivals or stored.id in rivals.values()
    day = record.valid_from.date().isoformat() if dated else None
    scope = None if record.scope == "user" else record.scope
    return item(record.text, scope, day, stored.speaker, *caveats(stored, now, rivals))


def caveats(stored: StoredRecord, now: datetime, rivals: Mapping[str, str]) -> list[str]:
    """What a reader must know so as not to take the record for simply true today."""
    end, tense = stored.ends_at, stored.tense(now)
    if end and end <= now:
        return [f"no longer true since {end.date()}"]
    began = stored.holds_from or stored.record.valid_from
    untimed = end is not None and stored.holds_until == end and end - began == UNTIMED_SPELL
    bounded = (stored.holds_until or stored.successor) and not untimed
    found = {
        "note for next time": stored.record.kind == "note",
        "may be outdated": stored.id in rivals,
        "past": tense == "past",
        f"from {stored.holds_from and stored.holds_from.date()}": tense == "future",
        f"passing, as of {began.date()}": untimed,
        # What ends at midnight holds until the day before.
        f"until {end and (end - timedelta(seconds=1)).date()}": end and bounded,
    }
    return [caveat for caveat, holds in found.items() if holds]


def newer_first(records: Sequence[StoredRecord], rivals: Mapping[str, str]) -> list[StoredRecord]:
    """The same order, except that each record is preceded by a newer one that may contradict it."""
    left = {stored.id: stored for stored in records}
    ordered: list[StoredRecord] = []
    for id in list(left):
        chain = []
        while id in left:
            chain.append(left.pop(id))
            id = rivals.get(id, "")
        ordered += reversed(chain)
    return ordered
