"""The loss and the training loop."""

import random
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from training.augment import augmented
from training.batches import IGNORED, Row, batches, rows, tensors
from training.corpus import Corpus
from training.imitation import imitation
from training.network import Network
from wellkept.extractors.local.inputs import Encoder
from wellkept.extractors.local.labels import LABELS, LASTING, PASSING, PERSONAL, PROJECT

# Labels that lead to the same outcome. Confusing two groups costs more than confusing two labels of one.
GROUPS = [next((group[0] for group in (PERSONAL, PROJECT, PASSING) if label in group), label) for label in LABELS]

_WARM_UP = 0.05
_NEW_PARTS = ("marks", "tag", "relate")
_NEW_RATE = 3
_WORD_DROPOUT = 0.03


def fit(
    network: Network,
    corpus: Corpus,
    draw: Callable[[random.Random], Corpus],
    encoder: Encoder,
    *,
    epochs: int,
    rate: float,
    seed: int,
    teacher: Network | None = None,
) -> Iterator[float]:
    """Trains in place, and yields the mean loss after each epoch.

    `draw` gives each epoch more examples. A teacher is imitated as well.
    """
    rng = random.Random(seed)
    varied = (augmented(corpus, draw(rng), rng) for _ in range(epochs))
    plan = [batches(rows(examples, encoder), rng) for examples in varied]
    if not (steps := sum(map(len, plan))):
        return
    optimizer = _optimizer(network, rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP))
    )
    for epoch in plan:
        network.train()
        total = 0.0
        for batch in epoch:
            words, positions, marks, sides = tensors(batch, encoder)
            # Hiding a few words stops the network from leaning on one cue.
            inputs = words * (torch.rand(*words.shape[:2], 1) > _WORD_DROPOUT), positions, marks, sides
            # Twice as fast where the processor has bfloat16, and far slower where it has not.
            with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
                depths = network.read(*inputs)
                tags, relations = network.decide(depths, sides)
                unlike = imitation(teacher, batch, inputs, depths, tags, relations) if teacher else 0
            loss = _loss(batch, tags.float(), relations.float()) + unlike / 32
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            total += loss.item()
        yield total / len(epoch)


def _optimizer(network: Network, rate: float) -> torch.optim.Optimizer:
    new = [value for name, value in network.named_parameters() if name.startswith(_NEW_PARTS)]
    old = [value for name, value in network.named_parameters() if not name.startswith(_NEW_PARTS)]
    groups = [{"params": old, "lr": rate}, {"params": new, "lr": rate * _NEW_RATE}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)


def _loss(batch: Sequence[Row], tags: Tensor, relations: Tensor) -> Tensor:
    targets = torch.tensor([row.relation for row in batch])
    loss = 2 * cross_entropy(relations, targets, reduction="sum", label_smoothing=0.03)
    if any(row.spans for row in batch):
        loss = loss + _tagging_loss(batch, tags)
    return loss / 32


def _tagging_loss(batch: Sequence[Row], tags: Tensor) -> Tensor:
    """Each segment's mean must be right, and so must its tokens, since the cuts are not given at run time."""
    spans = [(index, *span) for index, row in enumerate(batch) for span in row.spans]
    share = torch.zeros(len(spans), *tags.shape[:2])
    starts = torch.zeros(tags.shape[:2])
    for number, (index, first, end, _, _) in enumerate(spans):
        share[number, index, first:end] = 1 / (end - first)
        starts[index, first] = 1
    share, tokens = share.flatten(1), tags.flatten(0, 1)
    labels, attributes = torch.tensor([span[3:] for span in spans]).T
    pooled, count = share @ tokens, len(LABELS)
    same_group = torch.tensor([_alike(label) for label in labels.tolist()])
    by_token = cross_entropy(tokens[:, :count], labels[share.argmax(0)], reduction="none", label_smoothing=0.03)
    cuts = binary_cross_entropy_with_logits(tokens[:, -1], starts.flatten(), reduction="none")
    loss: Tensor = (
        0.5 * cross_entropy(pooled[:, :count], labels, reduction="sum", label_smoothing=0.03)
        + 0.5 * by_token @ share.sum(0)
        - 0.7 * pooled[:, :count].log_softmax(-1).masked_fill(~same_group, -1e4).logsumexp(-1).sum()
        + 0.4 * cross_entropy(pooled[:, count:-1], attributes, reduction="sum", ignore_index=IGNORED)
        + 0.5 * cuts[share.sum(0) > 0].sum()
    )
    return loss


def _alike(label: int) -> list[bool]:
    """For each label, whether it leads to the same outcome."""
    if label == IGNORED:
        return [other in (*LASTING, "state") for other in LABELS]
    return [group == GROUPS[label] for group in GROUPS]
