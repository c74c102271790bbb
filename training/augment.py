"""Cheap variations, drawn anew for each epoch."""

import random
import re
from collections.abc import Iterator

from training.corpus import KEPT, UNLABELLED, Corpus, Pair, Segment, Tagged
from wellkept.extractors.local.labels import LASTING

_CHINESE = re.compile("[一-鿿]")
_CHINESE_STOPS = re.compile("[，。！？；]")
_ENGLISH_STOPS = re.compile(r"[,.!?;](?=\s|$)")
_STOPS = "，。！？；,.!?;:： \n"
# What follows one of these may read as part of it.
_FRAMES = {"fiction", "quote", "paste", UNLABELLED}
# Whether the text is Chinese: what may stand between two statements instead of a full stop, and open the second.
_LINKS = {
    False: [(", ", ""), (", ", "btw "), (", ", "and "), (" ", "and "), (". ", "also "), (". ", "anyway "), (" ", "")],
    True: [("，", ""), ("，", ""), (" ", ""), (" ", ""), ("，", "对了"), ("，", "另外"), ("。", "顺便说一下，")],
}
# Attributes that hold many values at once, so that two statements drawn by chance are both true.
_MANY = {f"self.{name}" for name in ("taste", "media", "hobby", "shopping", "travel", "skill", "health", "other")}


def augmented(corpus: Corpus, drawn: Corpus, rng: random.Random) -> Corpus:
    """One epoch, of the written examples and those `drawn` from the tables."""
    tagged = [*corpus.messages, *drawn.messages, *_sides(corpus.pairs, rng), *_sentences(corpus.messages, rng)]
    messages = [_retyped(message, rng) for message in _joined(tagged, rng)]
    pairs = [*corpus.pairs, *drawn.pairs, *_unrelated(corpus, rng, len(corpus.pairs) // 5)]
    return Corpus(messages, [_varied(pair, rng) for pair in pairs])


def _sides(pairs: list[Pair], rng: random.Random) -> Iterator[Tagged]:
    """What replaces or repeats a record must first be kept itself."""
    for relation, earlier, later in pairs:
        if relation in ("replaces", "duplicate") and rng.random() < 0.4:
            yield Tagged((Segment(rng.choice([earlier, later, later]), KEPT, None),))


def _sentences(messages: list[Tagged], rng: random.Random) -> Iterator[Tagged]:
    """Small talk is most of what is heard, so its longer sentences are also dealt out among other messages."""
    for message in messages:
        for text, label, _ in message.segments if not message.assistant else ():
            parts = re.split(r"(?<=[.!]) ", text.strip()) if label == "chat" else []
            yield from (
                Tagged((Segment(part, label, None),)) for part in parts if len(part) > 30 and rng.random() < 0.5
            )


def _joined(messages: list[Tagged], rng: random.Random) -> Iterator[Tagged]:
    """Real messages run longer than the examples, and mix more things."""
    waiting: dict[bool, Tagged] = {}
    for message in rng.sample(messages, len(messages)):
        labels = {segment.label for segment in message.segments}
        if message.assistant or labels & {"yes", "no"} or rng.random() > 0.35:
            yield message
            continue
        chinese = bool(_CHINESE.search(message.text))
        if first := waiting.pop(chinese, None):
            *head, last = first.segments
            opening, *rest = message.segments
            message = Tagged((*head, *_linked(last, opening, chinese, rng), *rest))
        if labels & _FRAMES or (first and rng.random() > 0.3):
            yield message
        else:
            waiting[chinese] = message
    yield from waiting.values()


def _linked(last: Segment, opening: Segment, chinese: bool, rng: random.Random) -> tuple[Segment, Segment]:
    ended, opener = last.text.rstrip(), ""
    if rng.random() < 0.4 and not ended.endswith(("?", "？")):
        pause, opener = rng.choice(_LINKS[chinese])
        ended = ended.rstrip(_STOPS) + pause
    else:
        ended = _stopped(ended) + rng.choice(["" if chinese else " "] * 3 + ["\n"])
    return last._replace(text=ended), opening._replace(text=opener + opening.text)


def _retyped(message: Tagged, rng: random.Random) -> Tagged:
    """The same words with more or less care for case and punctuation."""
    if message.assistant or any(segment.label in ("quote", "paste") for segment in message.segments):
        return message
    texts = [segment.text for segment in message.segments]
    asks = any(segment.label in ("ask", "guess") for segment in message.segments)
    draw = rng.random()
    # A question mark may be all that makes a question.
    if draw < (0.2 if _CHINESE.search(message.text) else 0.12) and not re.search("[?？]", message.text):
        texts = [_ENGLISH_STOPS.sub("", _CHINESE_STOPS.sub(" ", text)).lower() for text in texts]
        texts[-1] = texts[-1].rstrip()
    elif draw < 0.3:
        texts[-1] = texts[-1].rstrip("。. ")
    elif draw < 0.5 and not asks:
        texts[0] = texts[0][:1].upper() + texts[0][1:]
        texts[-1] = _stopped(texts[-1].rstrip())
    return Tagged(tuple(segment._replace(text=text) for segment, text in zip(message.segments, texts, strict=True)))


def _varied(pair: Pair, rng: random.Random) -> Pair:
    texts = [pair.earlier, pair.later]
    if pair.relation == "duplicate":
        rng.shuffle(texts)
    for index, text in enumerate(texts):
        if rng.random() < 0.3:
            texts[index] = _stopped(text[:1].upper() + text[1:])
    return Pair(pair.relation, *texts)


def _unrelated(corpus: Corpus, rng: random.Random, count: int) -> Iterator[Pair]:
    """Most pairs met in use have nothing to do with each other, and few written ones are like that."""
    segments = [segment for message in corpus.messages if not message.assistant for segment in message.segments]
    records = [segment for segment in segments if segment.label in (*LASTING, "state")]
    others = records + [segment for segment in segments if segment.label in ("task", "ask", "once")]
    tastes = [segment for segment in records if segment.label == "pref" and len(segment.text) > 30] or records
    # Talk that was kept by mistake must not go on to retire true records.
    talk = tastes + [segment for segment in segments if segment.label == "chat" and len(segment.text) > 30]
    for _ in range(count if records else 0):
        earlier, later = map(rng.choice, rng.choice([(records, others), (tastes, tastes), (talk, talk)]))
        if earlier != later and (earlier.attribute != later.attribute or earlier.attribute in (None, *_MANY)):
            yield Pair("coexists", _bare(earlier), _bare(later))


def _bare(segment: Segment) -> str:
    return segment.text.strip(_STOPS)


def _stopped(text: str) -> str:
    return text if text[-1:] in _STOPS else text + ("。" if _CHINESE.search(text) else ".")
