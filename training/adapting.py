"""Fits an adapter of an entailment model to one job. The model's own weights stay as they are."""

import json
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers.models import Unigram
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from training.frozen import FrozenLayer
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
        self.tokenizer: Any = AutoTokenizer.from_pretrained(BUILT_IN[size.model])
        # As in the export, a character that the vocabulary lacks is spelt in bytes.
        pieces = json.loads(self.tokenizer.backend_tokenizer.to_str())["model"]
        self.tokenizer.backend_tokenizer.model = Unigram(list(map(tuple, pieces["vocab"])), pieces["unk_id"], True)
        model = AutoModelForSequenceClassification.from_pretrained(BUILT_IN[size.model], dtype=torch.float32)
        self.model: Any = model.eval().requires_grad_(False)
        encoder, width, middle = model.deberta.encoder, model.config.hidden_size, model.config.position_buckets
        distances = encoder.get_rel_embedding()[middle - _LONGEST : middle + _LONGEST]
        layers = [FrozenLayer(layer, distances) for layer in encoder.layer]
        self.lower, self.upper = layers[: -size.layers], layers[-size.layers :]
        self.down = torch.nn.Parameter(torch.randn(size.layers, width, size.rank) * width**-0.5)
        self.up = torch.nn.Parameter(torch.zeros(size.layers, size.rank, width))

    def batches(self, given: Sequence[Example], size: int) -> Iterator[_Batch]:
        """Examples of like length go together, so that little is padding."""
        given = sorted(given, key=lambda each: (len(self.tokenizer(*each[:2])["input_ids"]), random.random()))
        for start in range(0, len(given), size):
            premises, hypotheses, targets = map(list, zip(*given[start : start + size], strict=True))
            tokens = self.tokenizer(
                premises, hypotheses, padding=True, truncation=True, max_length=_LONGEST, return_tensors="pt"
            )
            states = self.model.deberta.embeddings(tokens["input_ids"], mask=tokens["attention_mask"])
            for layer in self.lower:
                states = layer(states, tokens["attention_mask"])
            yield _Batch(states, tokens["attention_mask"], torch.tensor(targets))

    def forward(self, batch: _Batch) -> Tensor:
        states = batch.states
        for layer, down, up in zip(self.upper, self.down, self.up, strict=True):
            states = layer(states + states @ down @ up, batch.mask)
        logits: Tensor = self.model.classifier(self.model.pooler(states))
        return logits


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
