"""A worker, as its parent sees it."""

import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from wellkept.indexes.chroma import lines


class Child:
    """Never blocks past the time that it is given, whether the worker is slow, stopped or dead."""

    def __init__(self, folder: Path, lock_seconds: float) -> None:
        if getattr(sys, "frozen", False) or not sys.executable:
            raise OSError("this program has no Python interpreter to run Chroma in")
        # -P and the working folder keep the host's modules and its `.env`, which Chroma would read, out of it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "wellkept.indexes.chroma.worker", str(folder), str(lock_seconds)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=_environment(),
        )
        self.pid = self._process.pid
        # Set once it is ready to answer.
        self.generation: str | None = None
        # Why it gave its files up, and why it ended unasked.
        self.stale: str | None = None
        self.failure: str | None = None
        self.ended = threading.Event()
        self._parent = os.getpid()
        self._unanswered = self._flushing = False
        self._replies: queue.SimpleQueue[lines.Message | None] = queue.SimpleQueue()
        self._turn = threading.Lock()
        self._pipe = threading.Lock()
        threading.Thread(target=self._listen, name="wellkept-chroma-replies", daemon=True).start()

    def ask(self, seconds: float, **request: object) -> lines.Message | None:
        """The reply, or None if there is none in time. A worker that is flushing or stalled is not waited for."""
        deadline = time.monotonic() + seconds
        if self._flushing or not self._turn.acquire(timeout=seconds):
            return None
        try:
            # One request at a time, so that the pipe to a stalled worker cannot fill.
            if self._unanswered and self._reply(0) is None:
                return None
            return self._exchange(request, deadline)
        finally:
            self._turn.release()

    def flush(self, seconds: float | None) -> bool:
        """Whether the worker went through the outbox, within `seconds` if given."""
        deadline = None if seconds is None else time.monotonic() + seconds
        with self._turn:
            self._flushing = True
            try:
                if self._unanswered and self._reply(deadline) is None:
                    return False
                return self._exchange({"flush": True}, deadline) is not None
            finally:
                self._flushing = False

    def stop(self, seconds: float) -> None:
        """Let it seal its files and end. If that takes too long, it is killed and the next worker starts afresh."""
        if os.getpid() == self._parent:
            self._send({"stop": True})
            if not self.ended.wait(seconds):
                self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _exchange(self, request: lines.Message, deadline: float | None) -> lines.Message | None:
        self._unanswered = True
        self._send(request)
        return self._reply(deadline)

    def _reply(self, deadline: float | None) -> lines.Message | None:
        try:
            reply = self._replies.get(timeout=None if deadline is None else max(0, deadline - time.monotonic()))
        except queue.Empty:
            return None
        if reply is None:
            self._replies.put(None)
        else:
            self._unanswered = False
        return reply

    def _send(self, message: lines.Message) -> None:
        # The death of the worker is noticed and reported by `_listen`.
        with self._pipe, suppress(OSError):
            if self._process.stdin is not None and not self._process.stdin.closed:
                lines.send(self._process.stdin.fileno(), message)

    def _listen(self) -> None:
        assert self._process.stdin is not None and self._process.stdout is not None
        for message in lines.receive(self._process.stdout.fileno()):
            if "docs" in message or "flushed" in message:
                self._replies.put(message)
            self.generation = message.get("ready", self.generation)
            self.stale = message.get("stale", self.stale)
            self.failure = message.get("failed", self.failure)
        if (code := self._process.wait()) and self.failure is None:
            self.failure = f"its process ended with status {code}"
        with self._pipe:
            self._process.stdin.close()
        self._process.stdout.close()
        self.ended.set()
        self._replies.put(None)


def _environment() -> dict[str, str]:
    """The host's, without settings meant for a Chroma of its own."""
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(("CHROMA_", "OTEL_"))}
    if paths := kept.get("PYTHONPATH"):
        kept["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    return kept | {"ANONYMIZED_TELEMETRY": "False", "OPENBLAS_NUM_THREADS": "1"}
