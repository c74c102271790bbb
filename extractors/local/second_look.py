"""Reads each sentence again, alone.

In a long real message the tagger lets the task around a fact drown it, and in a terse one it keeps too much. The
sentence alone, a linear model on its untuned vector, and the entailment model err in other ways, so their opinions are
added up.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wellkept.extractors.local.inputs import USER, message_inputs
from wellkept.extractors.local.labels import FOREIGN, LABELS, LASTING, PROJECT
from wellkept.extractors.local.network import WEIGHTS, Logits, Network
from wellkept.extractors.local.reading import Reading
from wellkept.extractors.local.traits import THRESHOLDS
from wellkept.extractors.local.windows import Window

PROBE_FILE = "probe.npy"
LONGEST_SENTENCE = 400

# The weights of each model's log odds. These and the priors were chosen with real turns of unseen sources in view.
_TAGGER, _LINEAR, _LARGER = 0.35, 1.1, 1.15
_PROJECT, _PERSONAL = 4.8, 2.5
# The weights of the log of the message's length over the usual.
_WHEN_SHORT, _WHEN_LONG, _USUAL_LENGTH = 0.6, 1.1, 120
# Beyond these log odds of the tagger's, no other model is run. Beyond the next of two models', the larger is not.
_SURELY_NOT, _SURELY, _SURELY_INSTRUCTS = -11.0, 9.0, 1.5
_DOUBT = (0.0, 5.5)
# A sentence is lifted until its likeliest words have these log odds, and by the second if they have them already.
_ENOUGH, _LEAST_LIFT = 3.5, 1.0
_LONGEST_COUNTED = 800
_NEIGHBOURS = 5


class _Sentence(NamedTuple):
    """`logits` is a view of its window's."""

    text: str
    ids: list[int]
    logits: Logits
    message_length: int
    is_whole: bool


def look_again(read: Sequence[tuple[str, Window, Logits]], network: Network) -> None:
    """Revises the logits of each (message's own words, window, logits of its tokens after the lead) in place."""
    found = [sentence for each in read for sentence in _sentences(*each) if _stands_alone(sentence)]
    parts = [sentence for sentence in found if not sentence.is_whole]
    alone = network.tag([message_inputs(sentence.ids, [USER] * len(sentence.ids)) for sentence in parts])
    for sentence, logits in zip(parts, alone, strict=True):
        sentence.logits[:, : len(LABELS)] = (sentence.logits + logits)[:, : len(LABELS)] / 2
    # The other models take a claim of approval for a rule, and must not talk the tagger out of it.
    found = [each for each in found if Reading.of(each.logits).chance("approval") < THRESHOLDS["approval"]]
    peaks = [(each, peak) for each in found if _SURELY_NOT < (peak := _peak(each.logits)) < _enough(each)]
    for (sentence, peak), odds in zip(peaks, _weighed(peaks, network), strict=True):
        # That a sentence holds a fact says nothing for the words around the fact.
        sentence.logits[:, : len(LASTING)] += min(odds - peak, max(_ENOUGH - peak, _LEAST_LIFT))
        if peak < 0 < odds:
            _no_rule(sentence.logits)


def _no_rule(logits: Logits) -> None:
    """A project's rule stands in every prompt. What only the other models would keep is a plain fact of it."""
    rule, fact = LABELS.index("conv"), LABELS.index("proj")
    logits[:, fact] = np.logaddexp(logits[:, fact], logits[:, rule])
    logits[:, rule] = logits[:, fact] + _SURELY_NOT


def _weighed(peaks: Sequence[tuple[_Sentence, float]], network: Network) -> list[float]:
    """The log odds that each is lasting, by the tagger, the linear model and, if still in doubt, the larger model."""
    if not peaks:
        return []
    linear = network.encoder.embed([each.text for each, _ in peaks]) @ _probe()[:-1] + _probe()[-1]
    odds = [
        _LINEAR * second + _by_tagger(each, peak) for (each, peak), second in zip(peaks, linear.tolist(), strict=True)
    ]
    doubtful = [place for place, each in enumerate(odds) if _DOUBT[0] < each < _DOUBT[1]]
    for place, third in zip(doubtful, network.second.lasting([peaks[n][0].text for n in doubtful]), strict=True):
        odds[place] += _LARGER * third
    return odds


def _enough(sentence: _Sentence) -> float:
    """Real turns hold too few instructions on how to answer for the other two models to have learnt them."""
    reading = Reading.of(sentence.logits)
    on_answers = reading.best() == "instr" and reading.attribute("reply") not in ("reply.code", "reply.other")
    return _SURELY_INSTRUCTS if on_answers else _SURELY


def _by_tagger(sentence: _Sentence, peak: float) -> float:
    """It is trusted most in a short message. A long one is likelier than it thinks to hold a fact of a project."""
    reading, length = Reading.of(sentence.logits), math.log(sentence.message_length / _USUAL_LENGTH)
    share = reading.chance(*PROJECT) / max(reading.chance(*LASTING), 1e-12)
    trust = _TAGGER + _WHEN_SHORT * max(-length, 0) * (peak > 0)
    return trust * peak + share * (_PROJECT + _WHEN_LONG * length) + (1 - share) * _PERSONAL


def probed_text(sentence: str) -> str:
    return " ".join(sentence.split())[:LONGEST_SENTENCE]


def _sentences(text: str, window: Window, logits: Logits) -> list[_Sentence]:
    ids, length = window.inputs.ids[window.lead + 1 : -1], len(" ".join(text[: 8 * _LONGEST_COUNTED].split()))
    return [
        _Sentence(
            probed_text(text[window.spans[first][0] : window.spans[end - 1][1]]),
            ids[first:end],
            logits[first:end],
            min(length + 1, _LONGEST_COUNTED),
            is_whole=not window.lead and not window.stops,
        )
        for first, end in pairwise([0, *window.stops, len(ids)])
    ]


def _stands_alone(sentence: _Sentence) -> bool:
    """An answer needs its question, and it is the words around a paste that show it for one."""
    reading = Reading.of(sentence.logits)
    return not (reading.leans and reading.chance(*LASTING) > 0.1) and reading.chance(*FOREIGN) < 0.5


def _peak(logits: Logits) -> float:
    """The log odds that its likeliest few tokens in a row are lasting."""
    lasting, others = logits[:, : len(LASTING)], logits[:, len(LASTING) : len(LABELS)]
    odds, width = np.logaddexp.reduce(lasting, 1) - np.logaddexp.reduce(others, 1), min(_NEIGHBOURS, len(logits))
    return float(np.convolve(odds, np.ones(width) / width, "valid").max())


@cache
def _probe() -> Logits:
    """A weight for each dimension of a vector, and then the intercept."""
    weights: Logits = np.load(WEIGHTS / PROBE_FILE)
    return weights
