"""How near the exported models stay to their originals. torch runs in children, which take it away with them."""

import subprocess
import sys

import numpy as np
import pytest
from light_install import hide_torch

from wellkept.inference.cache import exported
from wellkept.inference.entailment import entailment, large_entailment
from wellkept.inference.model import DEFAULT_MODEL
from wellkept.inference.network import GRAPH_FILE, Network
from wellkept.inference.reranker import relevance
from wellkept.inference.runtime import open_session
from wellkept.inference.source import BUILT_IN, locate

TEXTS = [
    "ok",
    "Can you suggest somewhere quiet for dinner?",
    "My greyhound is called Pepper, and she hates the rain.",
    "这个项目的日志统一用 JSON 格式，不要打印手机号。",
    "We walked the coast path for nine days. The last stretch, in fog, was the hardest of all. " * 30,
]
PAIRS = [
    ("My greyhound is called Pepper.", "I have a dog."),
    ("我住在杭州，每天骑车上班。", "我开车上班。"),
    ("Where do I live?", "I moved to Leeds last spring."),
    # Tokens that are over 128 apart share their distances' vectors.
    ("I live in Leeds. " + "We walked the coast path for nine days. " * 14, "I live in York."),
]

REFERENCE = f"""
import numpy
from sentence_transformers import CrossEncoder, SentenceTransformer
model = SentenceTransformer({DEFAULT_MODEL!r}, device="cpu", model_kwargs={{"dtype": "float32"}})
numpy.save("expected.npy", model.encode({TEXTS!r}))
for task, softmax in ("rerank", False), ("classify", True), ("verify", True):
    model = CrossEncoder({BUILT_IN!r}[task], device="cpu", model_kwargs={{"dtype": "float32"}})
    scores = model.predict({PAIRS!r}, batch_size=1, activation_fn=lambda logits: logits, apply_softmax=softmax)
    numpy.save(task, scores)
# It has the reranker's vocabulary, which is published in a form that loads, and its labels are in reverse.
from transformers import AutoModelForSequenceClassification, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained({BUILT_IN["rerank"]!r})
model = AutoModelForSequenceClassification.from_pretrained({BUILT_IN["verify-zh"]!r}).requires_grad_(False)
logits = [model(**tokenizer(*pair, return_tensors="pt")).logits[0] for pair in {PAIRS!r}]
numpy.save("verify-zh", [each.softmax(0).flip(0).numpy() for each in logits])
"""

# The first output's weights are all at their largest, which is the worst case for sums kept in 16 bits.
DENSE = """
import numpy, torch
from wellkept.inference.int8 import quantised
torch.manual_seed(0)
layer = torch.nn.Sequential(torch.nn.Linear(65, 16)).requires_grad_(False)
layer[0].weight[0] = 0.1
numpy.savez("dense.npz", weight=layer[0].weight, bias=layer[0].bias)
small = quantised(layer)
torch.onnx.export(small, torch.ones(3, 65), "dense.onnx", input_names=["rows"], opset_version=17, dynamo=False)
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    subprocess.run([sys.executable, "-c", REFERENCE + DENSE], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def dense(made):
    """The int8 layer's outputs for three rows, and the original's."""
    session, original = open_session(made / "dense.onnx"), np.load(made / "dense.npz")
    return lambda rows: (
        session.run(None, {"rows": rows.astype(np.float32)})[0],
        rows @ original["weight"].T + original["bias"],
    )


@pytest.mark.parametrize(("precision", "least"), [("float32", 0.99999), ("int8", 0.997)])
def test_the_default_model_gives_the_vectors_of_sentence_transformers(made, tmp_path, monkeypatch, precision, least):
    hide_torch(tmp_path)
    monkeypatch.setattr(sys, "path", [sys.path[0], str(tmp_path), *sys.path[1:]])
    monkeypatch.setenv("WELLKEPT_CACHE", str(made / "cache"))
    folder = exported(locate(DEFAULT_MODEL), "embed", precision)
    cosines = (Network(folder).encode(TEXTS) * np.load(made / "expected.npy")).sum(axis=1)
    assert cosines.min() > least
    graph = (folder / GRAPH_FILE).read_bytes()
    assert b"MultiHeadAttention" in graph
    assert (b"DynamicQuantizeMatMul" in graph) == (precision == "int8")


def test_the_reranker_gives_the_originals_scores(made):
    assert [relevance(query, [text])[0] for query, text in PAIRS[:3]] == pytest.approx(
        np.load(made / "rerank.npy")[:3], abs=0.5
    )


def test_the_entailment_models_give_the_originals_chances(made):
    assert np.array(entailment().chances(PAIRS)) == pytest.approx(np.load(made / "classify.npy"), abs=0.1)
    # The reference's tokenizer does not spell a rare Chinese character in bytes, so that pair is left out.
    english = [0, 2, 3]
    for task, places in ("verify", english), ("verify-zh", range(len(PAIRS))):
        with large_entailment(task) as model:
            found = model.chances([PAIRS[place] for place in places])
        assert np.array(found) == pytest.approx(np.load(made / f"{task}.npy")[places], abs=0.1)


def test_a_huge_row_costs_the_others_no_precision(dense):
    found, expected = dense(np.random.default_rng(0).normal(size=(3, 65)) * [[1000], [1], [0]])
    assert found[1:] == pytest.approx(expected[1:], abs=0.03)


def test_the_largest_inputs_and_weights_do_not_overflow(dense):
    found, expected = dense(np.ones((3, 65)))
    assert found == pytest.approx(expected, abs=0.06)
