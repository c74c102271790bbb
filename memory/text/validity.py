"""When a statement starts and stops holding, as far as its own words say."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from wellkept.text.dates import NOTE, Phrase, phrases
from wellkept.text.lexicon import WORDS, says
from wellkept.text.quantities import quantities

# Of a longer text only the opening is read: one statement is far shorter.
_READ = 1_000
_NEARBY = 40
# How long a passing state holds if it names no time. It is counted from the moment, so it is no end that words gave.
UNTIMED_SPELL = timedelta(weeks=5)


class Validity(NamedTuple):
    """Times are midnights in the zone in which the statement was said. An end is the first moment after."""

    # When it will begin to hold: "from Monday", or a plan's date. Never in the past.
    starts: datetime | None = None
    # When a state or a rule stops holding: "until Friday", "this week only". Never a mere event's date.
    ends: datetime | None = None
    # The start and end of a date that bounds nothing, past or future: "the exam is on Monday", "I moved last week".
    event: tuple[datetime, datetime] | None = None

    def bounds(self, *, event: bool) -> tuple[datetime | None, datetime | None]:
        """A fact's `holds_from` and `holds_until`. Those of an `event` are its date."""
        return self.event if event and self.event else (self.starts, self.ends)


def validity(text: str, said: datetime) -> Validity:
    """What one statement says of its time. Doubt gives no end, since a wrong end would lose a fact."""
    text = NOTE.sub("", text[:_READ])
    today = said.date().toordinal()
    past = says("past_tenses", text) and not says("future_tenses", text)
    found = phrases(text, said.date(), -1 if past else 1)
    first = last = event = None
    for index, phrase in enumerate(found):
        role, period = _role(text, phrase, found[index - 1] if index else None, past=past), phrase.period
        if role == "weekly":
            first = event = None
        elif role == "from":
            first = period.first
        elif role in ("until", "to"):
            # "Until March" may mean its start or its end; the later loses nothing.
            last = period.last
            first = event.first if role == "to" and event else first
            event = None if role == "to" else event
        elif role == "during":
            first, last = period.first, max(period.last, last or 0)
        elif role == "for":
            first = first or (event.first if event else today)
            last, event = first + period.last - period.first, None
        elif role == "on":
            event = event or period
            # "The bins go out on Tuesday" holds already.
            if first is None and last is None and (not _may_recur(phrase) or _is_plan(text)):
                first = period.first
    return Validity(
        starts=_midnight(first, said) if first and today < first <= (last or first) else None,
        ends=_midnight(last + 1, said) if last and (past or last >= today) else None,
        event=(_midnight(event.first, said), _midnight(event.last + 1, said)) if event else None,
    )


def spell(text: str, said: datetime) -> Validity:
    """Of a state that is known to pass. A single day that it names is when it began, and a longer time is its own."""
    if (found := validity(text, said)).ends:
        return found
    last, began = _end_of_while(text, said), found.starts or said
    if last is None and date.max - began.date() > UNTIMED_SPELL:
        return Validity(found.starts, began + UNTIMED_SPELL)
    return Validity(found.starts, _midnight(last + 1, said) if last else None)


def names_a_while(text: str, said: datetime) -> bool:
    """Whether it names a time of several days that is not over, or a number of days or weeks."""
    counted = any(each.unit in ("day", "week") for each in quantities(text[:_READ]))
    return counted or _end_of_while(text, said) is not None


def names_a_later_day(text: str, said: datetime, moment: datetime) -> bool:
    """Whether it has a date that is still ahead at `moment`, and does not speak of the past."""
    text = NOTE.sub("", text[:_READ])
    ahead = (phrase.period.first > moment.toordinal() for phrase in phrases(text, said.date(), 1))
    return not says("past_tenses", text) and any(ahead)


def _end_of_while(text: str, said: datetime) -> int | None:
    periods = [each.period for each in phrases(NOTE.sub("", text[:_READ]), said.date(), 1) if not _may_recur(each)]
    return max((each.last for each in periods if each.first < each.last >= said.toordinal()), default=None)


def _midnight(day: int, said: datetime) -> datetime:
    return datetime.combine(date.fromordinal(min(day, date.max.toordinal() - 1)), time(), said.tzinfo)


def _role(text: str, phrase: Phrase, previous: Phrase | None, *, past: bool) -> str | None:
    """What the words around a period make of it."""
    (start, end), parts = phrase.span, phrase.parts

    def before(cue: str) -> bool:
        return bool(WORDS.pattern(cue).search(text, max(0, start - _NEARBY), start))

    def after(cue: str) -> bool:
        return bool(WORDS.pattern(cue).match(text, end))

    def around(cue: str) -> bool:
        return before(f"{cue}_before") or after(f"{cue}_after")

    recurs, habit = _may_recur(phrase), says("habits", text)
    if parts.get("within", 1) < 0 or WORDS.pattern("second_statements").search(text, 0, start):
        return None
    if before("since_before") or after("since_after") or (recurs and before("every_before")):
        return None
    if previous and WORDS.pattern("range_links").fullmatch(text, previous.span[1], start):
        return "weekly" if recurs and (habit or "weekday" in parts) and "shift" not in previous.parts else "to"
    # "营业到周六" holds every week.
    once = not habit and (not recurs or "month" in parts)
    if around("until") or (once and before("lasts_to_before") and after("lasts_to_after")):
        return None if recurs and says("cycles", text) else "until"
    if around("from"):
        return "from"
    if parts.get("within", 0) > 0:
        explicit = says("coming_spans", text[start:end]) and not habit
        temporary = says("temporary_states", text) and not habit and parts["unit"] != "year"
        return "for" if not past and (around("only") or explicit or temporary) and not _begins(text) else None
    if around("only") and not past and not recurs and not _begins(text):
        return "during"
    if habit:
        return None
    short = phrase.period.last - phrase.period.first <= 92
    lasts = says("temporary_states", text) or says("commands", text)
    if short and lasts and not past and not recurs and not _begins(text):
        return "during"
    return "on"


def _may_recur(phrase: Phrase) -> bool:
    """A bare "Friday" or "the 15th" comes round again; "next Friday" does not."""
    return not {"shift", "near", "year", "years", "count", "unit", "edge"} & set(phrase.parts)


def _is_plan(text: str) -> bool:
    return says("plans", text) or _begins(text)


def _begins(text: str) -> bool:
    """What starts or changes this week goes on after it."""
    return says("beginnings", text)
