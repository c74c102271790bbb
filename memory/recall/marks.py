"""What is noted of a message when it is indexed, so that ranking need not read its text."""

from datetime import date

from wellkept.recall.dates import periods
from wellkept.recall.language import cue

ASKS, FIRST_PERSON, TELLS_TIME = 1, 2, 4

_READ = 2_000


def marks(text: str, said: date) -> int:
    """The bits that hold for this text."""
    head = text[:_READ].casefold()
    found = ASKS if text.rstrip().endswith(("?", "？")) else 0
    found |= FIRST_PERSON if cue("first_person").search(head) else 0
    return found | (TELLS_TIME if cue("tells_time").search(head) or periods(head, said) else 0)
