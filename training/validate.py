"""Accuracy on the validation slice, with the true segments given."""

import random
from collections import defaultdict

import torch

from training.batches import IGNORED, batches, rows, tensors
from training.corpus import Corpus
from training.fit import GROUPS
from training.network import Network
from wellkept.extractors.local.inputs import Encoder
from wellkept.extractors.local.labels import LABELS, LASTING, RELATIONS


@torch.no_grad()
def validate(network: Network, corpus: Corpus, encoder: Encoder) -> dict[str, float]:
    network.eval()
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for batch in batches(rows(corpus, encoder), random.Random(0)):
        for row, tags, relations in zip(batch, *network(*tensors(batch, encoder)), strict=True):
            if row.relation != IGNORED:
                outcomes[RELATIONS[row.relation]].append(int(relations.argmax()) == row.relation)
            for first, end, label, attribute in row.spans:
                pooled = tags[first:end].mean(0)
                chances = pooled[: len(LABELS)].softmax(0)
                lasting = bool(chances[: len(LASTING)].sum() > 0.5)
                outcomes["kept" if LABELS[label] in LASTING else "junk"].append(lasting)
                outcomes["group"].append(GROUPS[int(chances.argmax())] == GROUPS[label])
                if attribute != IGNORED:
                    outcomes["attribute"].append(int(pooled[len(LABELS) : -1].argmax()) == attribute)
    return {name: round(sum(values) / len(values), 3) for name, values in sorted(outcomes.items())}
