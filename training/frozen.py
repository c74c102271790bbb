"""An entailment model whose weights do not learn. It takes under two thirds of the time of the library's own."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification

_HIDDEN = -1e4


class Frozen(NamedTuple):
    """Its parts, in the order in which they run."""

    config: Any
    embed: Callable[[Tensor], Tensor]
    layers: list["_Layer"]
    classify: Callable[[Tensor], Tensor]


def frozen(name: str, longest: int) -> Frozen:
    """A DeBERTa or an XLM-RoBERTa, for texts of up to `longest` tokens."""
    model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32).eval().requires_grad_(False)
    base = model.base_model
    if model.config.model_type == "xlm-roberta":
        return Frozen(model.config, base.embeddings, list(map(_Layer, base.encoder.layer)), model.classifier)
    middle = model.config.position_buckets
    distances = base.encoder.get_rel_embedding()[middle - longest : middle + longest]
    layers: list[_Layer] = [_DebertaLayer(layer, distances) for layer in base.encoder.layer]
    return Frozen(model.config, base.embeddings, layers, torch.nn.Sequential(model.pooler, model.classifier))


class _Layer:
    """Runs in bfloat16."""

    _PROJECTIONS = ("query", "key", "value")

    def __init__(self, layer: Any) -> None:
        self._layer, self._heads = layer, layer.attention.self.num_attention_heads
        for part in layer.modules():
            if isinstance(part, torch.nn.Linear):
                part.bfloat16()

    def __call__(self, states: Tensor, mask: Tensor) -> Tensor:
        """`mask` is 0 for padding."""
        mixing, narrowing = self._layer.attention.output, self._layer.output
        states = mixing.LayerNorm(states + mixing.dense(self._attended(states.bfloat16(), mask)))
        result: Tensor = narrowing.LayerNorm(states + narrowing.dense(self._layer.intermediate(states.bfloat16())))
        return result

    def _attended(self, states: Tensor, mask: Tensor) -> Tensor:
        queries, keys, values = (
            getattr(self._layer.attention.self, name)(states).unflatten(2, (self._heads, -1)).transpose(1, 2)
            for name in self._PROJECTIONS
        )
        shares = (self._scores(queries, keys) + _HIDDEN * (1 - mask[:, None, None])).softmax(-1)
        attended: Tensor = (shares.bfloat16() @ values).transpose(1, 2).flatten(2)
        return attended

    def _scores(self, queries: Tensor, keys: Tensor) -> Tensor:
        scores: Tensor = (queries @ keys.mT).float() / queries.shape[-1] ** 0.5
        return scores


class _DebertaLayer(_Layer):
    """Projects the distances' vectors once. Distance 0 is in the middle of `distances`."""

    _PROJECTIONS = ("query_proj", "key_proj", "value_proj")

    def __init__(self, layer: Any, distances: Tensor) -> None:
        own, self._middle = layer.attention.self, len(distances) // 2
        self._keys, self._queries = (
            part(distances).view(len(distances), own.num_attention_heads, -1).permute(1, 2, 0).bfloat16().contiguous()
            for part in (own.key_proj, own.query_proj)
        )
        super().__init__(layer)

    def _scores(self, queries: Tensor, keys: Tensor) -> Tensor:
        count = queries.shape[2]
        apart = torch.arange(count)[:, None] - torch.arange(count) + count - 1
        summed = (queries @ keys.mT).float() + self._by_distance(queries, self._keys, apart)
        summed = summed + self._by_distance(keys, self._queries, apart.mT).mT
        scores: Tensor = summed / (3 * queries.shape[-1]) ** 0.5
        return scores

    def _by_distance(self, tokens: Tensor, distances: Tensor, columns: Tensor) -> Tensor:
        texts, heads, count, _ = tokens.shape
        needed = distances[:, :, self._middle - count + 1 : self._middle + count]
        every = (tokens.transpose(0, 1).flatten(1, 2) @ needed).view(heads, texts, count, -1).transpose(0, 1)
        return every.gather(3, columns.expand(texts, heads, count, count))
