"""Whether an extractor's own wording says what the user said, and no more.

Entailment models read the meaning. They are lax about figures and people's names, so those are compared first.
"""

import re
from pathlib import Path
from statistics import fmean

from wellkept.inference.entailment import entailment, fetched, large_entailment
from wellkept.inference.source import Task
from wellkept.text.dates import NOTE
from wellkept.text.lexicon import WORDS, says
from wellkept.text.lists import options, picked
from wellkept.text.people import mentions, subject
from wellkept.text.quantities import adds_a_quantity
from wellkept.text.script import CHINESE, folded
from wellkept.text.structure import sentences

# For each model, the adapter that `python -m training.rewrites` writes.
ADAPTERS: dict[Task, Path] = {
    "verify": Path(__file__).with_name("rewrites-en.npz"),
    "verify-zh": Path(__file__).with_name("rewrites-zh.npz"),
    "classify": Path(__file__).with_name("rewrites-multilingual.npz"),
}

# The model reads 256 tokens of a pair. A longer text would be verified by its opening alone.
_LONGEST_TEXT = 400
_NEARBY = 200

# Log odds. They are above even, since a false record costs more than one that awaits confirmation.
_ENTAILED = 0.7
# How much the quote must add to earlier words. A question alone leans towards each of its answers.
_ADDED = 2.0


def faithful(text: str, quote: str, context: str, *, speaker: str | None = None) -> bool:
    """False when the text is untrue to the quote, and also when in doubt. It runs the entailment models.

    Args:
        text: What the extractor would store, in the first or third person.
        quote: The words that it cites.
        context: The turns before the quote and then its message, in order, each starting a line.
        speaker: The user's name, by which the text may call them.

    Raises:
        InvalidInput: A model is not in the cache, and cannot be fetched.
    """
    claim = as_speaker(NOTE.sub("", text), quote, speaker)
    if not claim or not quote.strip() or len(claim) > _LONGEST_TEXT:
        return False
    earlier, said = _passages(quote, context)
    if adds_a_quantity(claim, f"{earlier}\n{said}") or _adds_a_name(claim, f"{context}\n{quote}"):
        return False
    return _follows(claim, _spelt_out(said, earlier), earlier)


def prepare() -> None:
    """Fetch the models now, if that is still to do, and load all but the large one for Chinese."""
    for task in ADAPTERS:
        fetched(task)
    entailment().prepare()
    with large_entailment("verify") as model:
        model.prepare()


def as_speaker(text: str, quote: str, speaker: str | None = None) -> str:
    """A report on the user in the first person, since the model does not know that they are the quote's "I"."""
    if speaker:
        text = re.sub(rf"^{re.escape(speaker)}(?![A-Za-z])", "用户" if CHINESE.search(text) else "User", text)
    # Where the quote has the word too, it is about a program's users.
    if says("the_user", text) and not says("the_user", quote):
        text = WORDS.replaced("as_speaker", text)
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


def _spelt_out(said: str, earlier: str) -> str:
    """The models cannot count their way to "the second one", so a picked option's words stand for the pick."""
    offered = options(earlier)
    place = picked(said, len(offered))
    return said if place is None else f"{earlier[slice(*offered[place])]}, {said}"


def _adds_a_name(claim: str, context: str) -> bool:
    """Of a person or a pet. The models take two names that sound alike for one."""
    if CHINESE.search(context) and not CHINESE.search(claim):
        return False  # A translation spells names its own way.
    names = [name for start, end in mentions(claim) for name in subject(claim[start:end])[1:]]
    names += [found[found.lastindex or 0] for found in WORDS.pattern("namings").finditer(claim)]
    return any(folded(name) not in folded(context) for name in names)


def _follows(claim: str, said: str, earlier: str) -> bool:
    """Earlier words may complete the quote, as a question does its answer. They must not be all that supports it."""
    chinese = CHINESE.search(earlier + said + claim)
    task: Task = "verify-zh" if chinese else "verify"
    with large_entailment(task) as large:
        if not large.unknown(claim) <= set(earlier + said):
            return False
        # No one model reads Chinese as closely as English, and these two err in different places.
        models = [(large, ADAPTERS[task]), *([(entailment(), ADAPTERS["classify"])] if chinese else [])]

        def odds(premise: str) -> float:
            return fmean(model.chances([(premise, claim)], adapter)[0].odds(1e-6) for model, adapter in models)

        if odds(said) > _ENTAILED:
            return True
        return bool(earlier) and (both := odds(f"{earlier} {said}")) > _ENTAILED and both - odds(earlier) > _ADDED
