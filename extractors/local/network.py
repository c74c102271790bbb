"""Runs the trained network."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.extractors.local.inputs import SIDE, Encoder, Inputs, pair_inputs

WEIGHTS = Path(__file__).with_name("judge.onnx")

Logits = NDArray[np.float32]

# No text averages more, so the rest of a long statement need not be tokenized.
_CHARACTERS_A_TOKEN = 10
_MOST_THREADS = 8
_TOKENS_WORTH_THREADS = 64


class Network:
    """Reads one sequence at a time: in an int8 batch, a text's result would depend on its companions."""

    def __init__(self, encoder: Encoder, weights: Path = WEIGHTS) -> None:
        self.encoder = encoder
        self._weights = weights
        self._session: Any = None

    def tag(self, messages: Sequence[Inputs]) -> list[Logits]:
        """For each token between the special ones, the logits of the labels, the attributes and a segment's start."""
        return [logits[1:-1] for logits in self._run_all(messages, "tags")]

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Logits]:
        tokens = self.encoder.tokenize([text[: SIDE * _CHARACTERS_A_TOKEN] for pair in pairs for text in pair])
        sides = zip(tokens[::2], tokens[1::2], strict=True)
        return self._run_all([pair_inputs(earlier, later) for (earlier, _), (later, _) in sides], "relations")

    def _run_all(self, sequences: Sequence[Inputs], output: str) -> list[Logits]:
        # Two threads may each open a session, and one is dropped. A lock could be left held in a forked child.
        if sequences and self._session is None:
            self._session = _open(self._weights)

        options = _only_what_is_asked() if sequences else None

        def run(inputs: Inputs) -> Logits:
            ids, positions, marks, sides = np.array(inputs, dtype=np.int64)[:, None]
            feed = {"words": self.encoder.lookup(ids), "positions": positions, "marks": marks, "sides": sides}
            logits: Logits = self._session.run([output], feed, options)[0][0]
            return logits

        threads = min(len(sequences), os.cpu_count() or 1, _MOST_THREADS)
        if threads < 2 or sum(len(inputs.ids) for inputs in sequences) < _TOKENS_WORTH_THREADS:
            return [run(inputs) for inputs in sequences]
        with ThreadPoolExecutor(threads, thread_name_prefix="wellkept-judge") as pool:
            try:
                results = pool.map(run, sequences)
            except RuntimeError:  # In an exit handler, Python takes no more work for threads.
                results = map(run, sequences)
            return list(results)


def softmax(logits: Logits) -> Logits:
    powers = np.exp(logits - logits.max())
    chances: Logits = powers / powers.sum()
    return chances


def _only_what_is_asked() -> Any:
    """By default both heads would run, whichever is asked for."""
    import onnxruntime

    options = onnxruntime.RunOptions()
    options.only_execute_path_to_fetches = True
    return options


def _open(weights: Path) -> Any:
    """A session with no threads of its own, so that it idles at no cost and survives a fork."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    # On a CPU the fused step takes three times as long as the two that it replaces.
    unfused = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"], disabled_optimizers=unfused)
