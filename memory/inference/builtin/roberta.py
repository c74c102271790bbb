"""XLM-RoBERTa: the embedder, the reranker and one entailment model. Each reads only the first token's output."""

from collections.abc import Mapping

import numpy as np

from wellkept.inference.builtin.checkpoint import Checkpoint
from wellkept.inference.builtin.graph import Graph, Rows


def embedder(graph: Graph, weights: Checkpoint) -> str:
    """The text's vector, of unit length."""
    first = _encoder(graph, weights, "")
    return graph.step("Div", first, graph.step("ReduceL2", first, axes=[-1]))


def reranker(graph: Graph, weights: Checkpoint) -> str:
    """One logit."""
    return _head(graph, weights, _encoder(graph, weights, "roberta."))


def classifier(graph: Graph, weights: Checkpoint) -> str:
    """The chances of entailment, of neither, and of contradiction."""
    logits = _head(graph, weights, _encoder(graph, weights, "roberta.", adaptable=True))
    return graph.step("Softmax", graph.step("Gather", logits, label_order(weights.config["label2id"]), axis=-1))


def label_order(numbers: Mapping[str, int]) -> list[int]:
    """Where a model puts entailment, neither and contradiction."""
    return [numbers[name] for name in ("entailment", "neutral", "contradiction")]


def adapted(graph: Graph, states: str, number: int) -> str:
    """An adapter's weights are inputs, so that one loaded graph serves with it and without it."""
    down, up = graph.given(f"down{number}", [graph.width, "rank"]), graph.given(f"up{number}", ["rank", graph.width])
    return graph.step("Add", states, graph.step("MatMul", graph.step("MatMul", states, down), up))


def after_attention(graph: Graph, weights: Checkpoint, layer: str, states: str, attended: str, *, one_row: bool) -> str:
    """The rest of a layer, which all BERT-like models share."""
    like: tuple[Rows, Rows] = ("even", "even") if one_row else ("uneven", "gelu")
    mixed = graph.dense(attended, *weights.affine(f"{layer}.attention.output.dense"), "even")
    states = graph.norm(graph.step("Add", states, mixed), *weights.affine(f"{layer}.attention.output.LayerNorm"))
    wide = graph.step("Gelu", graph.dense(states, *weights.affine(f"{layer}.intermediate.dense"), like[0]))
    narrow = graph.dense(wide, *weights.affine(f"{layer}.output.dense"), like[1])
    return graph.norm(graph.step("Add", states, narrow), *weights.affine(f"{layer}.output.LayerNorm"))


def _head(graph: Graph, weights: Checkpoint, first: str) -> str:
    pooled = graph.step("Tanh", graph.dense(first, *weights.affine("classifier.dense")))
    return graph.dense(pooled, *weights.affine("classifier.out_proj"))


def _encoder(graph: Graph, weights: Checkpoint, prefix: str, *, adaptable: bool = False) -> str:
    # Positions count from after the padding token's id.
    places = weights[f"{prefix}embeddings.position_embeddings.weight"][weights.config["pad_token_id"] + 1 :]
    states = graph.step("Add", graph.words, weights[f"{prefix}embeddings.token_type_embeddings.weight"][0])
    states = graph.step("Add", states, graph.step("Slice", places, [0], graph.tokens))
    states = graph.norm(states, *weights.affine(f"{prefix}embeddings.LayerNorm"))
    *lower, top = (f"{prefix}encoder.layer.{number}" for number in range(weights.config["num_hidden_layers"]))
    for number, layer in enumerate(lower):
        states = adapted(graph, states, number) if adaptable else states
        attended = _attention(graph, weights, layer, states)
        states = after_attention(graph, weights, layer, states, attended, one_row=False)
    states = adapted(graph, states, len(lower)) if adaptable else states
    first = graph.first(states)
    attended = _first_token_attention(graph, weights, top, states, first)
    return after_attention(graph, weights, top, first, attended, one_row=True)


def _attention(graph: Graph, weights: Checkpoint, layer: str, states: str) -> str:
    parts = [weights.affine(f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
    weight, bias = map(np.concatenate, zip(*parts, strict=True))
    projected = graph.steps("Split", 3, graph.dense(states, weight, None), axis=2)
    return graph.step("MultiHeadAttention", *projected, bias, num_heads=graph.heads)


def _first_token_attention(graph: Graph, weights: Checkpoint, layer: str, states: str, first: str) -> str:
    """One query needs no keys or values: their weights go onto the query, and onto the mean that it attends to."""
    own, heads, size = f"{layer}.attention.self", graph.heads, graph.width // graph.heads
    # The keys' bias raises every score of a head alike, and so changes nothing.
    keys = weights[f"{own}.key.weight"].reshape(heads, size, -1) * np.float32(size**-0.5)
    values = weights[f"{own}.value.weight"].reshape(heads, size, -1).transpose(0, 2, 1)
    query = graph.step("Reshape", graph.dense(first, *weights.affine(f"{own}.query"), "even"), [heads, 1, size])
    sought = graph.step("Reshape", graph.step("MatMul", query, keys), [1, heads, graph.width])
    shares = graph.step("Softmax", graph.step("MatMul", sought, graph.step("Transpose", states, perm=[0, 2, 1])))
    means = graph.step("Reshape", graph.step("MatMul", shares, states), [heads, 1, graph.width])
    attended = graph.step("Reshape", graph.step("MatMul", means, values), [1, 1, graph.width])
    return graph.step("Add", attended, weights[f"{own}.value.bias"])
