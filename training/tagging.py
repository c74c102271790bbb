"""The messages that the tagger learns from in one epoch. Real text has most of the tokens."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from training import corpus, lives, real, slots
from training.augment import by_sentence, conjoined, joined, renamed, retyped
from training.corpus import KEPT, NO, PASSED, YES, Segment, Tagged
from wellkept.extractors.local.labels import FOREIGN, LASTING, PASSING, PROJECT
from wellkept.text.script import CHINESE

T = TypeVar("T")

# The share of each kind of example that an epoch draws.
_REAL_PASSING, _INSERTIONS, _SINGLE, _PAIR_SIDES = 0.5, 0.3, 0.4, 0.12
_TRANSPLANTS, _FROM_TABLES, _CONJOINED = 350, 250, 700
_SHORT = 260
_ALONE = 0.45
_REPEATS = 2


class TaggingExamples:
    def __init__(self, examples: Path, pool: Path) -> None:
        self.real = real.read("train", pool)
        self.lives = [turn.message for life in lives.read("train") for turn in life.turns]
        self.written, _ = corpus.read(examples)
        self.proposals, self.tables = corpus.proposals(examples), slots.drills(examples)
        self.remarks = corpus.remarks(examples)
        self.long = [corpus.parse_message(line) for line in corpus.lines(examples, "turns")]
        # Every person in these is marked, so the lack of a mark says that there is none.
        answers = map(corpus.parse_message, corpus.lines(examples, "answers"))
        self.answers = [message._replace(people=message.people or ()) for message in answers]
        self.names = {bool(CHINESE.search(line)): line.split() for line in corpus.lines(examples, "names")}

    def epoch(self, rng: random.Random) -> list[Tagged]:
        lasting = [turn for turn in self.real if not _passing(turn.message)]
        passing = [turn.message for turn in self.real if _passing(turn.message)]
        answers = [message for message in self.written.messages if _labels(message) & {YES, NO}]
        single = [message for message in self.written.messages if not _labels(message) & {YES, NO}]
        invented = [
            *_share(single, _SINGLE, rng),
            *slots.drawn(self.tables, rng, pairs=_FROM_TABLES, messages=_FROM_TABLES).messages,
            *self._pair_sides(rng),
            *_share(self.remarks, _SINGLE, rng),
        ]
        typed = [
            *(turn.message for turn in lasting),
            # Lasting turns are rarest where they matter most.
            *(turn.message for turn in lasting if turn.coding),
            *_share(passing, _REAL_PASSING, rng),
            *_share(list(real.with_insertions(self.real, rng)), _INSERTIONS, rng),
            *self._transplants(rng),
            *(retyped(message, rng) if rng.random() < 0.3 else message for message in self.long),
        ]
        return [
            # The extractor reads each sentence both in its message and alone.
            *(part for each in typed for part in (rng.random() < _ALONE and list(by_sentence(each))) or [each]),
            *(self._varied(message, rng) for message in (*self.lives, *self.answers * _REPEATS)),
            *(retyped(self._in_context(message, rng), rng) for message in joined(invented, rng)),
            *conjoined([*single, *invented], _CONJOINED, rng),
            *self._exchanges(answers, rng),
        ]

    def _varied(self, message: Tagged, rng: random.Random) -> Tagged:
        message = renamed(message, self.names, rng) if rng.random() < 0.7 else message
        return retyped(message, rng) if rng.random() < 0.3 else message

    def _pair_sides(self, rng: random.Random) -> Iterator[Tagged]:
        """What replaces or repeats a record must first be kept itself."""
        for relation, earlier, later in _share(self.written.pairs, _PAIR_SIDES, rng):
            if relation in ("replaces", "duplicate"):
                yield Tagged((Segment(rng.choice([earlier, later, later]), KEPT),))

    def _in_context(self, message: Tagged, rng: random.Random) -> Tagged:
        """An assistant's question before a message does not make it an answer."""
        return message._replace(asked=rng.choice(self.real).message.asked) if rng.random() < 0.12 else message

    def _transplants(self, rng: random.Random) -> Iterator[Tagged]:
        """Invented turns inside real ones, passing as well as lasting, so that their style is no cue."""
        hosts: dict[tuple[bool, bool], list[Tagged]] = {}
        for turn in self.real:
            if 20 < len(text := turn.message.text) < _SHORT and _passing(turn.message) and "```" not in text:
                hosts.setdefault((turn.coding, _chinese(turn.message)), []).append(turn.message._replace(asked=""))
        guests = [each for each in self.lives if not each.asked and not _labels(each) & set(FOREIGN)]
        for guest in rng.sample(guests, min(_TRANSPLANTS, len(guests))):
            coding = bool(_labels(guest) & set(PROJECT)) or rng.random() < 0.3
            host = rng.choice(hosts[coding, _chinese(guest)])
            yield real.inserted(host, guest.segments, rng.choice(["start", "end"]), rng)

    def _exchanges(self, answers: list[Tagged], rng: random.Random) -> Iterator[Tagged]:
        """A yes takes the label of what was proposed, and a no is passing."""
        by_language = {chinese: [each for each in answers if _chinese(each) == chinese] for chinese in (False, True)}
        for proposal in self.proposals:
            meant = next((each for each in reversed(proposal.segments) if each.label not in ("chat", "ask")), None)
            agreed = meant._replace(leans=True) if meant and meant.label in (*LASTING, "approval") else None
            for answer in rng.choices(by_language[_chinese(proposal)] or [Tagged(())]):
                segments = [
                    agreed._replace(text=each.text)
                    if agreed and each.label == YES
                    else each._replace(label=PASSED if each.label in (YES, NO) else each.label)
                    for each in answer.segments
                ]
                yield Tagged(tuple(segments), proposal.text)


def _share(examples: Sequence[T], share: float, rng: random.Random) -> list[T]:
    return rng.sample(examples, round(share * len(examples)))


def _labels(message: Tagged) -> set[str]:
    return {segment.label for segment in message.segments}


def _passing(message: Tagged) -> bool:
    return _labels(message) <= {PASSED, *PASSING}


def _chinese(message: Tagged) -> bool:
    return bool(CHINESE.search(message.text))
