"""The child process that turns a built-in model into the files that `Network` reads."""

from pathlib import Path

import numpy as np

from wellkept.inference.builtin import deberta, roberta
from wellkept.inference.builtin.checkpoint import Checkpoint
from wellkept.inference.builtin.graph import Graph
from wellkept.inference.builtin.pieces import sentencepiece_model
from wellkept.inference.cache import run_export
from wellkept.inference.network import GRAPH_FILE, TABLE_FILE, Layout
from wellkept.inference.tokens import PIECES_FILE

# For each task: what writes its graph, what its weights' names start with, and its special tokens.
_RECIPES = {
    "embed": (roberta.embedder, "", Layout([0], [], [2], 512)),
    "rerank": (roberta.reranker, "roberta.", Layout([0], [2, 2], [2], 256)),
    "classify": (deberta.classifier, "deberta.", Layout([1], [2], [2], deberta.LONGEST)),
    "verify-zh": (roberta.classifier, "roberta.", Layout([0], [2, 2], [2], 256)),
}
_RECIPES["verify"] = _RECIPES["classify"]


def export(location: str, task: str, precision: str, target: Path) -> None:
    write, prefix, layout = _RECIPES[task]
    weights, int8 = Checkpoint(location), precision == "int8"
    layout.save(target)
    (target / PIECES_FILE).write_bytes(_pieces(weights, task))
    table = f"{prefix}embeddings.word_embeddings.weight"
    weights.save_table(table, np.float16 if int8 else np.float32, target / TABLE_FILE)
    graph = Graph(weights.config, target / GRAPH_FILE, int8=int8)
    graph.save(write(graph, weights))


def _pieces(weights: Checkpoint, task: str) -> bytes:
    if task == "verify-zh":  # It is published without a tokenizer.json.
        return weights.file("sentencepiece.bpe.model").read_bytes()
    return sentencepiece_model(weights.file("tokenizer.json"))


if __name__ == "__main__":
    run_export(export)
