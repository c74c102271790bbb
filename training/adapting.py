"""Fits an adapter of an entailment model to one job. The model's own weights stay as they are."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from training.frozen import frozen
from wellkept.inference.builtin.roberta import label_order
from wellkept.inference.entailment import fetched
from wellkept.inference.network import Network
from wellkept.inference.source import BUILT_IN, Task

# Longer pairs are cut, so farther distances need not be worked out.
_LONGEST = 64


class Example(NamedTuple):
    premise: str
    hypothesis: str
    target: int


class Size(NamedTuple):
    """How many of the top layers are adapted, how wide each adapter is, and in which model."""

    layers: int
    rank: int
    model: Task = "classify"


SMALL, LARGE = Size(6, 16), Size(12, 32)


class _Batch(NamedTuple):
    """What the layers below the adapter make of some examples."""

    states: Tensor
    mask: Tensor
    targets: Tensor


class _Adapted(torch.nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.network = Network(fetched(size.model))
        self.model = frozen(BUILT_IN[size.model], _LONGEST)
        self.lower, self.upper = self.model.layers[: -size.layers], self.model.layers[-size.layers :]
        width = self.model.config.hidden_size
        self.down = torch.nn.Parameter(torch.randn(size.layers, width, size.rank) * width**-0.5)
        self.up = torch.nn.Parameter(torch.zeros(size.layers, size.rank, width))

    def batches(self, given: Sequence[Example], size: int) -> Iterator[_Batch]:
        """Examples of like length go together, so that little is padding."""
        rows = [(torch.tensor(self.network.joined(*each[:2], _LONGEST)[0]), each.target) for each in given]
        rows.sort(key=lambda row: (len(row[0]), random.random()))
        padding = self.model.config.pad_token_id
        for start in range(0, len(rows), size):
            tokens, targets = map(list, zip(*rows[start : start + size], strict=True))
            ids = pad_sequence(tokens, batch_first=True, padding_value=padding)
            states, mask = self.model.embed(ids), (ids != padding).long()
            for layer in self.lower:
                states = layer(states, mask)
            yield _Batch(states, mask, torch.tensor(targets))

    def forward(self, batch: _Batch) -> Tensor:
        states = batch.states
        for layer, down, up in zip(self.upper, self.down, self.up, strict=True):
            states = layer(states + states @ down @ up, batch.mask)
        return self.model.classify(states)[:, label_order(self.model.config.label2id)]


def entailment_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Of entailment, whose target is 1, against the other two."""
    return binary_cross_entropy_with_logits(logits[:, 0] - logits[:, 1:].logsumexp(1), targets.float())


def fit_adapter(
    examples: Sequence[Example],
    loss: Callable[[Tensor, Tensor], Tensor],
    file: Path,
    *,
    epochs: int,
    batch_size: int,
    rate: float,
    size: Size = SMALL,
    resume: bool = False,
) -> None:
    """`loss` takes the logits of entailment, neither and contradiction, and the targets."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    adapted = _Adapted(size)
    for name in ("down", "up") if resume else ():
        with np.load(file) as stored:
            weights = np.stack([stored[f"{name}{n}"] for n in range(size.layers)])
        getattr(adapted, name).data = torch.tensor(weights, dtype=torch.float32)
    batches = list(adapted.batches(examples, batch_size))
    optimiser, steps = torch.optim.AdamW([adapted.down, adapted.up], rate), epochs * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 10, 1 - step / steps))
    for epoch in range(epochs):
        losses = []
        for batch in random.sample(batches, len(batches)):
            error = loss(adapted(batch), batch.targets)
            torch.autograd.backward(error)
            torch.nn.utils.clip_grad_norm_([adapted.down, adapted.up], 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(error.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}", flush=True)
    stacks = {"down": adapted.down.detach().half().numpy(), "up": adapted.up.detach().half().numpy()}
    np.savez(file, **{f"{name}{n}": layer for name, stack in stacks.items() for n, layer in enumerate(stack)})
