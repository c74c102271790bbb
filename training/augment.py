"""Cheap variations of messages, drawn anew for each epoch."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from training.corpus import Segment, Tagged
from wellkept.extractors.local.labels import FOREIGN
from wellkept.text.people import is_relation, subject
from wellkept.text.script import CHINESE
from wellkept.text.structure import own_words, sentences

_CHINESE_STOPS = re.compile("[，。！？；]")
_ENGLISH_STOPS = re.compile(r"[,.!?;](?=\s|$)")
_SHORTEST_SENTENCE = 3
_STOPS = "，。！？；,.!?;:： \n"
# Whether the text is Chinese: what may stand between two statements instead of a full stop, and open the second.
_LINKS = {
    False: [(", ", ""), (", ", "btw "), (", ", "and "), (" ", "and "), (". ", "also "), (". ", "anyway "), (" ", "")],
    True: [("，", ""), ("，", ""), (" ", ""), (" ", ""), ("，", "对了"), ("，", "另外"), ("。", "顺便说一下，")],
}
_CONJUNCTIONS = {
    False: [(" ", "and "), (" ", "and "), (", ", "and "), (" ", "but "), (", ", "but "), (", ", "")],
    True: [("，", ""), ("，", ""), (" ", ""), ("，", "不过"), ("，", "而且")],
}
_LONGEST_CONJOINED = 45


def conjoined(messages: Sequence[Tagged], count: int, rng: random.Random) -> Iterator[Tagged]:
    """Two short facts of the user's as one sentence. Most examples have one, so an attribute would spread over both."""
    facts: dict[bool, list[Segment]] = {False: [], True: []}
    for message in messages:
        first = message.segments[0]
        short = len(first.text.encode()) < _LONGEST_CONJOINED
        if short and first.label in ("fact", "pref") and first.attribute and not message.asked:
            facts[bool(CHINESE.search(first.text))].append(first._replace(text=first.text.rstrip(_STOPS)))
    for _ in range(count):
        chinese = rng.random() < 0.3
        one, other = rng.sample(facts[chinese], 2)
        if one.attribute != other.attribute:
            pause, opener = rng.choice(_CONJUNCTIONS[chinese])
            yield Tagged((one._replace(text=one.text + pause), other._replace(text=opener + other.text)))


def joined(messages: list[Tagged], rng: random.Random) -> Iterator[Tagged]:
    """Real messages run longer than the examples, and mix more things."""
    waiting: dict[bool, Tagged] = {}
    for message in rng.sample(messages, len(messages)):
        labels = {segment.label for segment in message.segments}
        if message.asked or rng.random() > 0.35:
            yield message
            continue
        chinese = bool(CHINESE.search(message.text))
        if first := waiting.pop(chinese, None):
            *head, last = first.segments
            opening, *rest = message.segments
            message = Tagged((*head, *_linked(last, opening, chinese, rng), *rest))
        # What follows a quotation may read as part of it.
        if labels & set(FOREIGN) or (first and rng.random() > 0.3):
            yield message
        else:
            waiting[chinese] = message
    yield from waiting.values()


def by_sentence(message: Tagged) -> Iterator[Tagged]:
    """Each sentence of the user's own words as a message of its own, unless it needs the words around it."""
    if any(segment.leans or segment.label in (*FOREIGN, "optout") for segment in message.segments):
        return
    prose, ends = own_words(message.text), list(accumulate(len(segment.text) for segment in message.segments))
    for start, end in sentences(prose):
        parts = [
            segment._replace(text=prose[max(start, last - len(segment.text)) : min(end, last)])
            for segment, last in zip(message.segments, ends, strict=True)
        ]
        if len(prose[start:end].strip()) > _SHORTEST_SENTENCE:
            yield Tagged(tuple(part for part in parts if part.text))


def _linked(last: Segment, opening: Segment, chinese: bool, rng: random.Random) -> tuple[Segment, Segment]:
    ended, opener = last.text.rstrip(), ""
    if rng.random() < 0.4 and not ended.endswith(("?", "？")):
        pause, opener = rng.choice(_LINKS[chinese])
        ended = ended.rstrip(_STOPS) + pause
    else:
        ended = stopped(ended) + rng.choice(["" if chinese else " "] * 3 + ["\n"])
    return last._replace(text=ended), opening._replace(text=opener + opening.text)


def retyped(message: Tagged, rng: random.Random) -> Tagged:
    """The same words with more or less care for case and punctuation."""
    if any(segment.label in ("quote", "paste") for segment in message.segments):
        return message
    texts = [segment.text for segment in message.segments]
    asks = any(segment.label in ("ask", "guess") for segment in message.segments)
    draw = rng.random()
    # A question mark may be all that makes a question.
    if draw < (0.2 if CHINESE.search(message.text) else 0.12) and not re.search("[?？]", message.text):
        texts = [_ENGLISH_STOPS.sub("", _CHINESE_STOPS.sub(" ", text)).lower() for text in texts]
        texts[-1] = texts[-1].rstrip()
    elif draw < 0.3:
        texts[-1] = texts[-1].rstrip("。. ")
    elif draw < 0.5 and not asks:
        texts[0] = texts[0][:1].upper() + texts[0][1:]
        texts[-1] = stopped(texts[-1].rstrip())
    pairs = zip(message.segments, texts, strict=True)
    segments = tuple(segment._replace(text=text) for segment, text in pairs)
    return _with_people(Tagged(segments, message.asked), _mentions(message))


def renamed(message: Tagged, names: Mapping[bool, Sequence[str]], rng: random.Random) -> Tagged:
    """With other names for its people. `names` has the Chinese ones under True."""
    mentions = _mentions(message)
    known = {word for each in mentions or () for word in subject(each) if not is_relation(word) and len(word) > 1}
    if not mentions or not known:
        return message
    new = {name: rng.choice(names[bool(CHINESE.search(name))]) for name in sorted(known)}
    pattern = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(map(re.escape, new))})(?![A-Za-z])")

    def swapped(text: str) -> str:
        return pattern.sub(lambda old: new[old[0]].lower() if old[0].islower() else new[old[0]], text)

    segments = tuple(segment._replace(text=swapped(segment.text)) for segment in message.segments)
    return _with_people(Tagged(segments, swapped(message.asked)), list(map(swapped, mentions)))


def _mentions(message: Tagged) -> list[str] | None:
    return None if message.people is None else [message.text[start:end] for start, end in message.people]


def _with_people(message: Tagged, mentions: list[str] | None) -> Tagged:
    """Finds the mentions again in words that were changed. If one is gone, people stay unmarked."""
    spans, end = [], 0
    for mention in mentions or ():
        if (start := message.text.lower().find(mention.lower(), end)) < 0:
            return message
        spans.append((start, end := start + len(mention)))
    return message if mentions is None else message._replace(people=tuple(spans))


def stopped(text: str) -> str:
    return text if text[-1:] in _STOPS else text + ("。" if CHINESE.search(text) else ".")
