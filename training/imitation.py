"""The loss by which a pruned network learns from the whole one."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, kl_div, layer_norm

from training.batches import IGNORED, Row
from training.network import PADDING, Network
from wellkept.extractors.local.labels import LABELS

_TEMPERATURE = 2.0
_STATES = 4.0


def imitation(
    teacher: Network,
    batch: Sequence[Row],
    inputs: tuple[Tensor, ...],
    depths: list[Tensor],
    tags: Tensor,
    relations: Tensor,
) -> Tensor:
    """How far the pupil's states and outputs are from the teacher's, summed over the batch's sequences.

    A pair that the teacher gets wrong is left out.
    """
    sides, count = inputs[-1], len(LABELS)
    with torch.no_grad():
        their_depths = teacher.eval().read(*inputs)
        their_tags, their_relations = teacher.decide(their_depths, sides)
    states = sum(_apart(ours, theirs) for ours, theirs in zip(depths[1:], their_depths[1:], strict=True))
    tagging = (
        2 * _divergence(tags[..., :count], their_tags[..., :count])
        + 0.5 * _divergence(tags[..., count:-1], their_tags[..., count:-1])
        + 4 * binary_cross_entropy_with_logits(tags[..., -1], their_tags[..., -1].sigmoid(), reduction="none")
    )
    targets = torch.tensor([row.relation for row in batch])
    real, messages, right = sides != PADDING, targets == IGNORED, targets == their_relations.argmax(1)
    by_token = (_STATES * states + tagging * messages[:, None]) * real / real.sum(1, keepdim=True)
    loss: Tensor = by_token[messages | right].sum() + 2 * _divergence(relations, their_relations)[right].sum()
    return loss


def _apart(ours: Tensor, theirs: Tensor) -> Tensor:
    width = [ours.shape[-1]]
    return (layer_norm(ours, width) - layer_norm(theirs, width)).square().mean(-1)


def _divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    softened = [(logits / _TEMPERATURE).log_softmax(-1) for logits in (ours, theirs)]
    return kl_div(softened[0], softened[1], reduction="none", log_target=True).sum(-1) * _TEMPERATURE**2
