"""Whether an extractor's own wording says what the user said, and no more.

An entailment model reads the meaning. It is lax about figures, names, whose fact it is and whether it still holds, so
those are compared by structure first.
"""

import re
from pathlib import Path

from wellkept.inference.entailment import adapter, entailment
from wellkept.text.dates import NOTE
from wellkept.text.lexicon import WORDS, compiled, says
from wellkept.text.people import mentions, pronouns, subject
from wellkept.text.quantities import adds_a_quantity
from wellkept.text.script import CHINESE, folded
from wellkept.text.spans import blanked
from wellkept.text.structure import sentences
from wellkept.text.terms import subject_terms

# Written by `python -m training.rewrites`.
ADAPTER_FILE = Path(__file__).with_name("rewrites.npz")

_LATIN_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*")
_JOINT = re.compile(r"(?<=\d)[,:]\d| [A-Za-z0-9]")
# The model reads 256 tokens of a pair. A longer text would be verified by its opening alone.
_LONGEST_TEXT = 400
_NEARBY = 200

# Above a half, since a false record costs more than one that awaits confirmation.
_ENTAILED = 0.7


def faithful(text: str, quote: str, context: str, *, speaker: str | None = None) -> bool:
    """False when the text is untrue to the quote, and also when in doubt. It runs the entailment model.

    Args:
        text: What the extractor would store, in the first or third person.
        quote: The words that it cites.
        context: The turns before the quote and then its message, in order, each starting a line.
        speaker: The user's name, by which the text may call them.

    Raises:
        InvalidInput: The model is not in the cache, and cannot be fetched.
    """
    claim = as_speaker(NOTE.sub("", text), quote, speaker)
    if not claim or not quote.strip() or len(claim) > _LONGEST_TEXT:
        return False
    earlier, said = _passages(quote, context)
    known, clause = f"{earlier}\n{said}", _closest_clause(claim, quote)
    if adds_a_quantity(claim, known) or _adds_a_name(claim, f"{context}\n{quote}"):
        return False
    if (
        _drops_the_person(claim, clause)
        or _drops_the_time(claim, clause)
        or _takes_another_option(claim, quote, earlier)
    ):
        return False
    return _follows(claim, said, earlier)


def as_speaker(text: str, quote: str, speaker: str | None = None) -> str:
    """A report on the user in the first person, since the model does not know that they are the quote's "I"."""
    if speaker:
        text = re.sub(rf"^{re.escape(speaker)}(?![A-Za-z])", "用户" if CHINESE.search(text) else "User", text)
    # Where the quote has the word too, it is about a program's users.
    if says("the_user", text) and not says("the_user", quote):
        for language in WORDS.languages.values():
            for before, after in language["as_speaker"]:
                text = compiled(before).sub(after, text)
    return text.strip()


def _passages(quote: str, context: str) -> tuple[str, str]:
    """What came before the quote's sentences, and those sentences, since a quote may leave "I wish" out."""
    start = context.rfind(quote)
    if start < 0:
        return context[-_NEARBY:], quote
    before, after = context[:start], context[start + len(quote) :]
    nearby = before[-_NEARBY:] + quote + after[:_NEARBY]
    start = len(before[-_NEARBY:])
    spans = [span for span in sentences(nearby) if span[1] > start and span[0] < start + len(quote)]
    spans = spans or [(start, start + len(quote))]
    return nearby[: spans[0][0]].strip(), nearby[spans[0][0] : spans[-1][1]].strip()


def _closest_clause(claim: str, quote: str) -> str:
    """The part of the quote that shares most words with the claim, or all of it if none does."""
    claimed = set(subject_terms(claim))
    shared = {clause: len(claimed.intersection(subject_terms(clause))) for clause in _clauses(quote)}
    closest = max(shared, key=lambda clause: shared[clause])
    return closest if shared[closest] else quote


def _clauses(text: str) -> list[str]:
    """Neither the colon of "9:30" nor the space before a Latin word in Chinese ends one."""
    breaks = [found for found in WORDS.pattern("clause_breaks").finditer(text) if not _JOINT.match(text, found.start())]
    starts, ends = [0, *(found.end() for found in breaks)], [*(found.start() for found in breaks), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _takes_another_option(claim: str, quote: str, earlier: str) -> bool:
    """The quote opens with words from a choice that was offered, and the claim lacks them."""
    offer = earlier.rpartition("\n")[2]
    picked = set(subject_terms(offer)) & set(subject_terms(_clauses(quote)[0]))
    return says("alternatives", offer) and says("questions", offer) and not picked <= set(subject_terms(claim))


def _adds_a_name(claim: str, context: str) -> bool:
    """A name is a capitalised word inside English, a Latin word inside Chinese, or what a relation is called."""
    in_chinese = bool(CHINESE.search(claim))
    if in_chinese != bool(CHINESE.search(context)) and not in_chinese:
        return False  # A translation spells names its own way.
    words = [
        found[0] for found in _LATIN_WORD.finditer(claim) if in_chinese or (found.start() and found[0][0].isupper())
    ]
    names = [name for start, end in mentions(claim) for name in subject(claim[start:end])[1:]]
    names += [found[found.lastindex or 0] for found in WORDS.pattern("namings").finditer(claim)]
    stated = set(_LATIN_WORD.findall(context.lower()))
    # A word may be spelled out where the user cut it short: "Postgres" for PostgreSQL, "Aug" for August.
    return any(name not in folded(context) for name in map(folded, names)) or any(
        len(word) > 1 and not any(_same_name(word.lower(), other) for other in stated) for word in words
    )


def _same_name(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 2 and long.startswith(short))


def _drops_the_person(claim: str, clause: str) -> bool:
    """The clause is about someone else, and the claim about the speaker alone."""
    others = [*mentions(clause), *(span for span, gender in pronouns(clause) if gender)]
    if not others or not says("first_person", folded(claim)) or mentions(claim):
        return False
    start, end = min(others)
    named = any(folded(part) in folded(claim) for part in subject(clause[start:end]))
    leads = len(subject_terms(clause[:start])) <= len(subject_terms(clause[end:])) > 0
    return leads and not named and not says("first_person", folded(blanked(clause, sorted(others))))


def _drops_the_time(claim: str, clause: str) -> bool:
    """The clause is about what is over or only meant, and the claim about what is."""
    if says("bygones", clause) and not (says("bygones", claim) or says("past_tenses", claim)):
        return True
    return says("intentions", clause) and not says("prospects", claim)


def _follows(claim: str, said: str, earlier: str) -> bool:
    """Earlier words may complete the quote, as a question does its answer. They must not be all that supports it."""
    return _entails(said, claim) or bool(
        earlier and _entails(f"{earlier} {said}", claim) and not _entails(earlier, claim)
    )


def _entails(premise: str, claim: str) -> bool:
    return entailment().chances([(premise, claim)], adapter(ADAPTER_FILE))[0].entails > _ENTAILED
