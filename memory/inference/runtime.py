"""ONNX Runtime, set up to send nothing, to idle at no cost and to survive a fork."""

import ctypes
import os
import platform
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_THREADS = 8
# With fewer tokens than this to itself, a thread costs more than it saves.
_TOKENS_A_THREAD = 12


def open_session(graph: Path, *, helped: bool = False) -> Any:
    """A session that computes on the calling thread. `side_by_side` runs it on several to use more cores.

    If `helped`, a thread of its own shares each run and sleeps between runs. A forked child must open another.
    """
    # Official builds report to their maker by default.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = min(1 + helped, _cores()), 1
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # It would keep a plan for every text length.
    options.log_severity_level = 3
    # On a CPU the fused step takes three times as long as the two that it replaces.
    unfused = ["SkipLayerNormFusion"]
    session = onnxruntime.InferenceSession(str(graph), options, ["CPUExecutionProvider"], disabled_optimizers=unfused)
    if helped:
        # It is never freed: as a forked child ends, that would wait for a thread which only the parent has.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))
    return session


def give_back_memory() -> None:
    """glibc keeps what a freed session held, until it is asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def side_by_side(run: Callable[[int], T], lengths: Sequence[int]) -> list[T]:
    """`run` for the index of each text, given their tokens' counts. The longest go first, so threads end together."""
    threads = min(len(lengths), sum(lengths) // _TOKENS_A_THREAD, _cores(), _MOST_THREADS)
    if threads < 2:
        return [run(index) for index in range(len(lengths))]
    waiting = deque(sorted(range(len(lengths)), key=lambda index: lengths[index]))
    done: dict[int, T] = {}

    def work() -> None:
        while (index := _take(waiting)) is not None:
            done[index] = run(index)

    helpers: list[Future[None]] = []
    with ThreadPoolExecutor(threads - 1, thread_name_prefix="wellkept-model") as pool:
        try:
            with suppress(RuntimeError):  # In an exit handler, Python takes no more work for threads.
                helpers.extend(pool.submit(work) for _ in range(threads - 1))
            work()
        finally:  # After a failure or an interrupt, the helpers stop too.
            waiting.clear()
    for helper in helpers:
        helper.result()
    return [done[index] for index in range(len(lengths))]


def _take(waiting: deque[int]) -> int | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
