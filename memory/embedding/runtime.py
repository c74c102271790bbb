"""ONNX Runtime, set up to send nothing, to idle at no cost and to survive a fork."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def silence_telemetry() -> None:
    """Call before importing onnxruntime, whose official builds report to their maker by default."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def open_session(graph: Path | bytes) -> Any:
    """A session that computes on the calling thread.

    With no threads of its own it cannot spin while idle, and callers run it from several threads to use more cores.
    """
    silence_telemetry()
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every text length.
    options.log_severity_level = 3
    source = graph if isinstance(graph, bytes) else str(graph)
    # On a CPU the fused step takes three times as long as the two that it replaces.
    unfused = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"], disabled_optimizers=unfused)


class PerProcess(Generic[T]):
    """A value made on first use, once, and again in a forked child, where the parent's locks may be held for ever."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._locks: dict[int, threading.Lock] = {}
        self._values: dict[int, T] = {}

    def get(self) -> T:
        process = os.getpid()
        if process not in self._values:
            with self._locks.setdefault(process, threading.Lock()):
                if process not in self._values:
                    self._values[process] = self._make()
        return self._values[process]
