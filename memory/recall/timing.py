"""How well the days of messages fit the days that a question names."""

from collections.abc import Iterator
from datetime import date

import numpy as np
from numpy.typing import NDArray

from wellkept.recall.question import Question

Days = NDArray[np.int64]

# People tell of an event for about a week after it, and of a plan for a day or two before.
_AFTER, _BEFORE = 7, 2
# "Today" and "this week" mostly say when something is wanted, not when it was said.
_PRESENT = 0.25
_YEARS_BACK = 10


def said_then(question: Question, days: Days) -> NDArray[np.float64]:
    """1 for a day inside a named period, and from a half downwards for the days around it."""
    fit = np.zeros(len(days))
    for first, last, weight in _spans(question, days):
        away = np.maximum((days - last) / _AFTER, (first - days) / _BEFORE)
        fit = np.maximum(fit, weight * np.where(away <= 0, 1.0, 0.5 * np.exp(-np.maximum(away, 0))))
    return fit


def spoke_of_then(question: Question, days: Days, firsts: Days, lasts: Days) -> NDArray[np.float64]:
    """1 where the period that a message speaks of meets a named one."""
    fit = np.zeros(len(days))
    for first, last, weight in _spans(question, days):
        fit = np.maximum(fit, weight * ((firsts <= last) & (lasts >= first)))
    return fit


def _spans(question: Question, days: Days) -> Iterator[tuple[int, int, float]]:
    for first, last, yearly, relative in question.periods:
        if not yearly:
            yield first, last, _PRESENT if relative and last >= question.today.toordinal() else 1.0
            continue
        start = date.fromordinal(first)
        oldest, newest = (date.fromordinal(int(day)).year for day in (days.min(), days.max()))
        for year in range(max(oldest, newest - _YEARS_BACK), newest + 1):
            moved = date(year, start.month, 1).toordinal() + start.day - 1
            yield moved, moved + last - first, 1.0
