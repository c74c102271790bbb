"""DeBERTa-v3 with a classifier: two entailment models. Its attention also scores how far apart two tokens are."""

import numpy as np
from onnx import TensorProto

from wellkept.inference.builtin.checkpoint import Checkpoint
from wellkept.inference.builtin.graph import Graph, Weights
from wellkept.inference.builtin.roberta import adapted, after_attention

LONGEST = 256


def classifier(graph: Graph, weights: Checkpoint) -> str:
    """The chances of entailment, of neither, and of contradiction."""
    distances = _Distances(graph, weights)
    states = graph.norm(graph.words, *weights.affine("deberta.embeddings.LayerNorm"))
    *lower, top = (f"deberta.encoder.layer.{number}" for number in range(weights.config["num_hidden_layers"]))
    for number, layer in enumerate(lower):
        states = adapted(graph, states, number)
        attended = _attention(graph, weights, layer, states, distances)
        states = after_attention(graph, weights, layer, states, attended, one_row=False)
    states = adapted(graph, states, len(lower))
    attended = graph.first(_attention(graph, weights, top, states, distances))
    first = after_attention(graph, weights, top, graph.first(states), attended, one_row=True)
    pooled = graph.step("Gelu", graph.dense(first, *weights.affine("pooler.dense")))
    return graph.step("Softmax", graph.dense(pooled, *weights.affine("classifier")))


class _Distances:
    """Scores tokens against their distances to the others. Distances' keys and queries are worked out here, once."""

    def __init__(self, graph: Graph, weights: Checkpoint) -> None:
        self._graph, self._vectors = graph, _distance_vectors(weights)
        # A text of n tokens needs the 2n - 1 distances in the middle.
        self._span = graph.step("Sub", [LONGEST], graph.tokens), graph.step("Add", [LONGEST - 1], graph.tokens)
        places = graph.step("Range", 0, graph.step("Squeeze", graph.tokens), 1)
        apart = graph.step("Sub", graph.step("Unsqueeze", places, [1]), places)
        columns = graph.step("Add", apart, graph.step("Sub", graph.tokens, [1]))
        self.from_queries = graph.step("Expand", columns, [graph.heads, 1, 1])
        self.from_keys = graph.step("Transpose", self.from_queries, perm=[0, 2, 1])

    def scores(self, tokens: str, weight: Weights, bias: Weights, columns: str) -> str:
        graph = self._graph
        projected = (self._vectors @ weight.T + bias).T.reshape(graph.heads, -1, len(self._vectors))
        needed = graph.step("Slice", projected.astype(np.float16), *self._span, [2])
        every = graph.step("MatMul", tokens, graph.step("Cast", needed, to=TensorProto.FLOAT))
        return graph.step("GatherElements", every, columns, axis=2)


def _distance_vectors(weights: Checkpoint) -> Weights:
    """A row for each distance from 1 - LONGEST to LONGEST - 1. Far ones share rows, on a logarithmic scale."""
    config, distances = weights.config, np.arange(1 - LONGEST, LONGEST)
    near = config["position_buckets"] // 2
    far = np.log(np.abs(distances).clip(min=near) / near) / np.log((config["max_position_embeddings"] - 1) / near)
    buckets = distances.clip(-near, near) + np.sign(distances) * np.ceil(far * (near - 1)).astype(int)
    rows = weights["deberta.encoder.rel_embeddings.weight"][buckets + 2 * near]
    gain, bias = weights.affine("deberta.encoder.LayerNorm")
    spread = np.sqrt(rows.var(1, keepdims=True) + config["layer_norm_eps"])
    vectors: Weights = (rows - rows.mean(1, keepdims=True)) / spread * gain + bias
    return vectors


def _attention(graph: Graph, weights: Checkpoint, layer: str, states: str, distances: _Distances) -> str:
    query, key, value = (weights.affine(f"{layer}.attention.self.{part}_proj") for part in ("query", "key", "value"))
    size = graph.width // graph.heads
    # Three scores are added up, and each has one query in it.
    scale = np.float32((3 * size) ** -0.5)
    query = query[0] * scale, query[1] * scale
    weight, bias = map(np.concatenate, zip(query, key, value, strict=True))
    projected = graph.step("Reshape", graph.dense(states, weight, bias), [-1, 3 * graph.heads, size])
    queries, keys, values = graph.steps("Split", 3, graph.step("Transpose", projected, perm=[1, 0, 2]), axis=0)
    scores = graph.step(
        "Sum",
        graph.step("MatMul", queries, graph.step("Transpose", keys, perm=[0, 2, 1])),
        distances.scores(queries, *key, distances.from_queries),
        graph.step("Transpose", distances.scores(keys, *query, distances.from_keys), perm=[0, 2, 1]),
    )
    attended = graph.step("MatMul", graph.step("Softmax", scores), values)
    return graph.step("Reshape", graph.step("Transpose", attended, perm=[1, 0, 2]), [1, -1, graph.width])
