"""Examples as tensors, in batches of like length."""

import random
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from training.corpus import KEPT, UNLABELLED, Corpus, Pair, Tagged
from training.network import PADDING
from wellkept.extractors.local.inputs import WINDOW, Encoder, Inputs, message_inputs, pair_inputs
from wellkept.extractors.local.labels import ATTRIBUTES, LABELS, RELATIONS

IGNORED = -100

_TOKENS_A_BATCH = 512


class Row(NamedTuple):
    """`spans` holds each segment's first token, end token, label and attribute. A pair has none."""

    inputs: Inputs
    spans: list[tuple[int, int, int, int]]
    relation: int = IGNORED


def rows(corpus: Corpus, encoder: Encoder) -> list[Row]:
    return [_message(message, encoder) for message in corpus.messages] + [_pair(pair, encoder) for pair in corpus.pairs]


def batches(examples: Sequence[Row], rng: random.Random) -> list[list[Row]]:
    """Messages and pairs share batches, so that every step serves both tasks."""
    ordered = sorted(examples, key=lambda row: len(row.inputs.ids) + rng.random() * 2)
    groups = list(_fill(ordered))
    rng.shuffle(groups)
    return groups


def tensors(batch: Sequence[Row], encoder: Encoder) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    longest = max(len(row.inputs.ids) for row in batch)
    ids, positions, marks, sides = (
        torch.tensor([row.inputs[field] + [filler] * (longest - len(row.inputs.ids)) for row in batch])
        for field, filler in enumerate((1, 0, 0, PADDING))
    )
    words = torch.from_numpy(encoder.lookup(ids.flatten().numpy())).view(*ids.shape, -1)
    return words, positions, marks, sides


def _fill(ordered: Sequence[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    for row in ordered:
        if batch and (len(batch) + 1) * len(row.inputs.ids) > _TOKENS_A_BATCH:
            yield batch
            batch = []
        batch.append(row)
    yield batch


def _message(message: Tagged, encoder: Encoder) -> Row:
    [(ids, offsets)] = encoder.tokenize([message.text])
    ends = list(accumulate(len(segment.text) for segment in message.segments))
    # A token belongs where its last character is. A bare space belongs to the word that it opens.
    lasts = [end if not message.text[start:end].strip() else end - 1 for start, end in offsets[:WINDOW]]
    owners = [bisect_right(ends, last) for last in lasts]
    spans = []
    for index, (_, label, attribute) in enumerate(message.segments):
        if index in owners and label != UNLABELLED:
            first = owners.index(index) + 1
            target = ATTRIBUTES.index(attribute) if attribute else IGNORED
            spans.append(
                (first, first + owners.count(index), IGNORED if label == KEPT else LABELS.index(label), target)
            )
    return Row(message_inputs(ids, assistant=message.assistant), spans)


def _pair(pair: Pair, encoder: Encoder) -> Row:
    (earlier, _), (later, _) = encoder.tokenize([pair.earlier, pair.later])
    return Row(pair_inputs(earlier, later), [], RELATIONS.index(pair.relation))
