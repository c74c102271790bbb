"""Who vouches for a candidate. The same checks hold whichever extractor proposed it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import takewhile

from wellkept.domain.facts import Candidate
from wellkept.domain.message import Message
from wellkept.domain.reasons import Reason
from wellkept.policies.contract import Verdict
from wellkept.policies.frames import framed
from wellkept.policies.rewrites import faithful
from wellkept.text.cues import terms, words
from wellkept.text.dates import NOTE
from wellkept.text.lexicon import WORDS, says
from wellkept.text.lists import options, picked
from wellkept.text.quantities import adds_a_quantity
from wellkept.text.requests import opts_out, opts_out_of_chat
from wellkept.text.structure import (
    PLACEHOLDER,
    own_words,
    quotations,
    quoted_share,
    sentences,
    states_a_secret,
)

_PAUSE = re.compile(r"[,，;；。!！?？\n]|\.\s")
# Where the words that were put before a quote are joined.
_JOINTS = re.compile(r": |：|(?<=[?？]) ?")
_DATE = re.compile(r"\d{4}(?:-\d\d){1,2}|\d{4}年(?:\d\d?月)?(?:\d\d?日)?")
# How much of a message, on each side of the quote, can bear on its meaning.
_NEARBY = 600
# How far before it a heading, a question or a name may stand.
_HEADING_AWAY = 2_000
# In a longer message, blocks are looked for only near the quote, so that many candidates cost no more than one pass.
_FAR = 16_000
_TURNS_BACK = 6
_LONG_MESSAGE = 300
_LEAST_SUPPORT = 0.5

# Neighbouring candidates ask about the same stretch of their message.
_own_words = lru_cache(maxsize=1)(own_words)


def verify(candidate: Candidate, messages: Mapping[str, Message]) -> Verdict:
    """Only a user's own plain statement, or their yes to a proposal, is verified.

    `messages` holds, by id, the messages that the extractor was shown. No reason quotes any of them.
    """
    message = messages.get(candidate.message_id)
    if message is None or not candidate.quote.strip():
        return Verdict("refused", Reason.NO_MESSAGE)
    if candidate.quote not in message.spoken and candidate.quote not in message.text:
        return Verdict("refused", Reason.QUOTE_NOT_FOUND)
    if not words(candidate.text):
        return Verdict("refused", Reason.NO_WORDS)
    if candidate.act == "assert" and _only_a_secret(candidate.text):
        return Verdict("refused", Reason.ONLY_CREDENTIAL)
    if candidate.act == "assert" and _opted_out(messages.get(candidate.agreed_in or "", message), messages):
        return Verdict("refused", Reason.OPTED_OUT)
    if candidate.act == "assert" and candidate.scope != "session" and _for_once(candidate):
        return Verdict("refused", Reason.ONE_REPLY)
    if doubt := _voice_doubt(candidate, message, messages) or _wording_doubt(candidate, message):
        # A retraction has no record to wait in.
        return Verdict("unconfirmed" if candidate.act == "assert" else "refused", doubt)
    context = _context(candidate, message, messages)
    if not _in_own_words(candidate, message, context) and (verdict := _rewrite_doubt(candidate, context)):
        return verdict
    return Verdict("verified", Reason.USER_AGREED if message.voice == "assistant" else Reason.USER_SAID)


def about_nothing(candidate: Candidate, messages: Mapping[str, Message]) -> bool:
    """For a chat with no project. A project's fact that does not say whose is then most often a line of a paste."""
    return (
        (candidate.scope, candidate.act) == ("project", "assert")
        and len(messages[candidate.message_id].spoken) > _LONG_MESSAGE
        and not any(says(cue, candidate.quote) for cue in ("first_person", "project_marks"))
    )


def _context(candidate: Candidate, message: Message, messages: Mapping[str, Message]) -> str:
    """Where a text may take words from: around its quote, and the turns before, which "she" or "that" may point to."""
    order = list(messages)
    place = order.index(candidate.message_id)
    start = max(0, message.text.find(candidate.quote) - _HEADING_AWAY)
    turns = [
        *(
            (messages[id].name, messages[id].spoken[-_HEADING_AWAY:])
            for id in order[max(0, place - _TURNS_BACK) : place]
        ),
        (message.name, message.text[start : start + len(candidate.quote) + _HEADING_AWAY + _NEARBY]),
    ]
    if answer := messages.get(candidate.agreed_in or ""):
        turns.append((answer.name, answer.spoken[:_HEADING_AWAY]))
    return "\n".join(f"{name}: {text}" if name else text for name, text in turns)


def _in_own_words(candidate: Candidate, message: Message, context: str) -> bool:
    """Whether the text is the transcript's own words: part of its quote, or all of it after words from around it."""
    text, quote = NOTE.sub("", candidate.text), NOTE.sub("", candidate.quote)
    if text in quote:
        # "Write unit tests" stands in "I don't write unit tests".
        return not says("negatives", WORDS.pattern("clause_breaks").split(quote[: quote.index(text)])[-1])
    lead, found, rest = text.rpartition(quote)
    if found and not words(rest):
        return all(part.strip() in context for part in _JOINTS.split(lead))
    # A proposal is put as the user would put it, and so is no statement of the assistant's to follow from.
    claimed = terms(text, "reporting_words")
    return message.voice == "assistant" and len(claimed & terms(context)) >= _LEAST_SUPPORT * len(claimed)


def _rewrite_doubt(candidate: Candidate, context: str) -> Verdict | None:
    if adds_a_quantity(_undated(candidate.text), context):
        return Verdict("unconfirmed", Reason.ADDED_NUMBER)
    if faithful(NOTE.sub("", candidate.text), candidate.quote, context, speaker=candidate.speaker):
        return None
    related = terms(_undated(candidate.text), "reporting_words") & terms(context)
    return Verdict("unconfirmed" if related and candidate.act == "assert" else "refused", Reason.UNSUPPORTED)


def _opted_out(message: Message, messages: Mapping[str, Message]) -> bool:
    """Whether the speaker asked that this message, or anything from this chat, is not kept."""
    if message.voice == "user" and opts_out(message.spoken):
        return True
    so_far = takewhile(lambda other: other is not message, messages.values())
    own = [other for other in so_far if other.voice == "user" and message.name in (None, other.name)]
    return any(opts_out_of_chat(other.spoken) for other in own)


def _for_once(candidate: Candidate) -> bool:
    """Kept, "in English this time" would replace the very rule that it makes an exception to."""
    ordered = candidate.kind in ("instruction", "convention")
    return ordered and says("one_reply", candidate.quote) and not says("every_reply", candidate.quote)


def _only_a_secret(text: str) -> bool:
    if not states_a_secret(text):
        return False
    return not any(terms(part, "memory_words") for part in _PAUSE.split(text) if not PLACEHOLDER.search(part))


def _voice_doubt(candidate: Candidate, message: Message, messages: Mapping[str, Message]) -> str | None:
    if candidate.quote not in message.spoken or message.voice == "tool":
        return Reason.FROM_TOOL
    if message.voice == "user":
        return Reason.PASTED if _is_foreign(candidate, message.spoken) else framed(message, messages)
    if message.voice != "assistant":
        return Reason.FROM_SYSTEM
    answer = messages.get(candidate.agreed_in or "")
    if answer is None or answer.voice != "user" or answer.at < message.at:
        return Reason.NOT_AGREED
    said = own_words(answer.spoken[:_NEARBY]).strip()
    return None if _is_yes(said) or _picks(said, candidate.quote, message.spoken) else Reason.NOT_AGREED


def _picks(answer: str, quote: str, offer: str) -> bool:
    offered = options(offer := offer[-_HEADING_AWAY:])
    place = picked(answer, len(offered))
    return place is not None and quote in offer[slice(*offered[place])] and not _is_hedged(answer[:80])


def _is_foreign(candidate: Candidate, spoken: str) -> bool:
    quote, start = candidate.quote, spoken.index(candidate.quote)
    spoken = _own_words(spoken[max(0, start // _FAR - 1) * _FAR : ((start + len(quote)) // _FAR + 2) * _FAR])
    if (start := spoken.find(quote)) < 0:
        return True
    nearby = spoken[spoken.rfind("\n", 0, start) + 1 : start + len(quote) + _NEARBY][-len(quote) - 2 * _NEARBY :]
    start = nearby.rindex(quote)
    return candidate.act == "assert" and quoted_share((start, start + len(quote)), quotations(nearby)) > 0.8


def _is_yes(answer: str) -> bool:
    answer = answer.strip()[:_NEARBY]
    opening = answer[: next(sentences(answer), (0, 0))[1]]
    return says("agreements", opening) and not says("reservations", opening) and not _is_hedged(opening)


def _wording_doubt(candidate: Candidate, message: Message) -> str | None:
    if candidate.act != "assert":
        return Reason.GUESS if candidate.hedged else None
    if candidate.approval or _waives(candidate.quote) or _waives(candidate.text):
        return Reason.APPROVAL
    if message.voice == "user":
        clause = _clause(candidate.quote, message.spoken)
        # A rule may go on to say what is not wanted: "…, and no list of what it might be".
        ordered = candidate.kind in ("instruction", "convention") and not says("afterthoughts", clause)
        if candidate.hedged or _is_hedged(_PAUSE.split(clause)[0] if ordered else clause):
            return Reason.GUESS
        if says("suppositions", clause):
            return Reason.SUPPOSITION
        if candidate.kind not in ("instruction", "convention", "state") and _is_asked(candidate.quote, clause):
            return Reason.QUESTION
    return None


def _is_asked(quote: str, clause: str) -> bool:
    """ "Will it upset my bad knee?" takes the knee for granted, and "would you remember that…?" asks nothing."""
    granted = quote.rstrip("?？") != clause.strip(" ?？") and WORDS.pattern("presuppositions").match(quote)
    return says("questions", clause) and not granted and not says("remember_requests", clause)


def _clause(quote: str, spoken: str) -> str:
    """The quote with the rest of the clauses that it cuts, since an extractor may have left the "maybe" out."""
    start = spoken.index(quote)
    end = start + len(quote)
    breaks = WORDS.pattern("clause_breaks")
    before = breaks.split(spoken[max(0, start - _NEARBY) : start])[-1]
    after = "" if _PAUSE.match(quote[-1] + " ") else spoken[end : end + _NEARBY]
    # Without punctuation, words further on belong to another statement.
    ending = WORDS.pattern("clause_endings").match(after)
    return before + quote + (ending[0] if ending else "")


def _is_hedged(clause: str) -> bool:
    """A "maybe" in a reason or a condition leaves the statement itself firm."""
    return says("hedges", WORDS.pattern("subordinators").split(clause, maxsplit=1)[0]) or says("afterthoughts", clause)


def _waives(text: str) -> bool:
    """ "Never push without asking" holds the words of a waiver, and is the opposite."""
    return any(
        not says("restrictions", _PAUSE.split(text[max(0, match.start() - 80) : match.start()])[-1])
        for match in WORDS.pattern("waivers").finditer(text)
    )


def _undated(text: str) -> str:
    return _DATE.sub(" ", NOTE.sub("", text))
