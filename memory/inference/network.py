"""An exported model: its tokenizer, its word-embedding table and the graph that reads the table's rows."""

import json
import mmap
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellkept.inference.per_process import PerProcess
from wellkept.inference.runtime import open_session, side_by_side
from wellkept.inference.tokens import open_tokenizer

GRAPH_FILE = "graph.onnx"
TABLE_FILE = "table.npy"
LAYOUT_FILE = "layout.json"

# No tokenizer averages more characters a token on real text, so the rest of a huge text need not be read.
CHARACTERS_PER_TOKEN = 8

# Small weights that fit a model to one job, by the names of the graph's inputs that take them.
Adapter = Mapping[str, NDArray[np.float32]]


class Layout(NamedTuple):
    """The special tokens around the text, and the most tokens that the model reads."""

    before: list[int]
    between: list[int]
    after: list[int]
    length: int
    query_prompt: str = ""
    document_prompt: str = ""

    def save(self, folder: Path) -> None:
        (folder / LAYOUT_FILE).write_text(json.dumps(self._asdict()), "utf-8")


class Network:
    """Runs one text at a time.

    int8 inference scales activations by their range, so in a batch a text's vector would depend on its companions.
    Alone, a text needs no padding either, and several run side by side on threads.
    """

    def __init__(self, folder: Path) -> None:
        self.layout = Layout(**json.loads((folder / LAYOUT_FILE).read_text("utf-8")))
        self.tokenizer = open_tokenizer(folder)
        table = np.load(folder / TABLE_FILE, mmap_mode="r")
        self._table: NDArray[Any] = np.asarray(table)
        self._mapping: mmap.mmap = table.base
        self.session = PerProcess(lambda: open_session(folder / GRAPH_FILE))
        self._helped = PerProcess(lambda: (open_session(folder / GRAPH_FILE, helped=True), threading.Lock()))

    def lookup(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        rows: NDArray[np.float32] = self._table[ids].astype(np.float32, copy=False)
        return rows

    def encode(self, texts: Sequence[str], *, query: bool = False) -> list[NDArray[np.float32]]:
        """A vector for each text, cut to the model's length. One query at a time gets a second core."""
        before, _, after, length, query_prompt, document_prompt = self.layout
        prompt = query_prompt if query else document_prompt
        room = length - len(before) - len(after)
        inputs = [([*before, *self._head(prompt + text, room), *after], None) for text in texts]
        if query:
            session, turn = self._helped.get()
            if turn.acquire(blocking=False):
                try:
                    return self._run_all(session, inputs)
                finally:
                    turn.release()
        return self._run_all(self.session.get(), inputs)

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """A cross-encoder's logit for the query with each text. The query gets at most half the length."""
        before, between, after, length, *_ = self.layout
        first = [*before, *self._head(query, length // 2), *between]
        room = length - len(first) - len(after)
        inputs = [([*first, *self._head(text, room), *after], len(first)) for text in texts]
        return [float(output[0]) for output in self._run_all(self.session.get(), inputs)]

    def classify(self, pairs: Sequence[tuple[str, str]], adapter: Adapter) -> list[NDArray[np.float32]]:
        """A cross-encoder's outputs for each pair of texts."""
        inputs = [self.joined(one, other, self.layout.length) for one, other in pairs]
        outputs = self._run_all(self.session.get(), inputs, **adapter)
        self._unmap_table()
        return outputs

    def joined(self, one: str, other: str, length: int) -> tuple[list[int], int]:
        """A pair's tokens, and where the second text starts. Where they do not fit, the longer is cut first."""
        before, between, after, *_ = self.layout
        room = length - len(before) - len(between) - len(after)
        second = self._head(other, room)
        first = self._head(one, max(room // 2, room - len(second)))
        opening = [*before, *first, *between]
        return [*opening, *second[: room - len(first)], *after], len(opening)

    def _unmap_table(self) -> None:
        """The system maps much around each row that is read, so the whole table would soon count as our memory."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._mapping.madvise(mmap.MADV_DONTNEED)

    def _head(self, text: str, room: int) -> list[int]:
        return self.tokenizer.ids(text.lstrip()[: room * CHARACTERS_PER_TOKEN].rstrip())[:room]

    def _run_all(
        self, session: Any, inputs: Sequence[tuple[list[int], int | None]], **adapter: NDArray[np.float32]
    ) -> list[NDArray[np.float32]]:
        names = [given.name for given in session.get_inputs()]

        def run(index: int) -> NDArray[np.float32]:
            tokens, second = inputs[index]
            ids = np.array([tokens or [0]], dtype=np.int64)
            segments = np.zeros_like(ids)
            if second is not None:
                segments[0, second:] = 1
            feed = {"ids": ids, "words": self.lookup(ids), "segments": segments, **adapter}
            output: NDArray[np.float32] = session.run(None, {name: feed[name] for name in names})[0][0]
            return output.copy()

        return side_by_side(run, [len(tokens) for tokens, _ in inputs])
