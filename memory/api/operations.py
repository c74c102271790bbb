"""What a server or an adapter needs besides the calls of an agent."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from wellkept.core.caller import Viewer
from wellkept.core.calls import Calls, call
from wellkept.domain import validation
from wellkept.domain.operations import Backlog, Paged, Redacted, Token
from wellkept.domain.requests.base import Request
from wellkept.domain.requests.operations import ConflictsPage, GetBacklog, Restrict, ReviewPage, Similarities
from wellkept.domain.results import Conflict, Record
from wellkept.extractors.local.judge import LocalJudge
from wellkept.indexes.vector_index import Vectors
from wellkept.policies import access, rewrites
from wellkept.records import listing
from wellkept.store.store import UNPURGED


class OperationCalls(Calls):
    def for_token(self, token: Token) -> Self:
        """The view that a token grants, as the server uses it. An admin's is this `Memory` itself.

        Args:
            token: One of `tokens`.
        """
        self.require_allowed(Restrict)
        return self._under(grant) if (grant := access.Grant.of(token)) else self

    def require_allowed(self, model: type[Request]) -> None:
        """Raise `Forbidden` if this view may not make a call, whatever its arguments.

        Args:
            model: The call's request model, as in `Memory.forget.model`.
        """
        access.require_open(self._core.grant, model)

    @call(ConflictsPage)
    def conflicts_page(self, request: ConflictsPage) -> Paged[Conflict]:
        viewer = Viewer(request.user, request.project)
        total, pairs = listing.some_conflicts(self._core, viewer, self._reach, request.part)
        return Paged[Conflict](total=total, offset=request.offset, limit=request.limit, items=pairs)

    @call(ReviewPage)
    def review_page(self, request: ReviewPage) -> Paged[Conflict | Record]:
        total, items = listing.awaiting_review(self._core, Viewer(request.user, request.project), request.part)
        return Paged[Conflict | Record](total=total, offset=request.offset, limit=request.limit, items=items)

    @call(GetBacklog)
    def backlog(self, request: GetBacklog) -> Backlog:
        with self._core.store.read() as tx:
            unfinished = bool(tx.meta().get(UNPURGED))
            return Backlog(
                unextracted=tx.count("unextracted"), waiting=tx.count("waiting"), unfinished_erasure=unfinished
            )

    @call(Similarities)
    def similarities(self, request: Similarities) -> dict[str, float]:
        [vector] = self.embed([request.query], query=True)
        with self._core.reading() as tx:
            ids = {stored.doc: id for id in request.ids if (stored := tx.records.get(id))}
            packed = tx.entries.vectors(list(ids))
        return {ids[doc]: float(np.frombuffer(each, np.float32) @ vector) for doc, each in packed.items()}

    def warm_up(self) -> None:
        """Load the models and bring the indexes up to date, so that no later call waits for that or fails at it."""
        from wellkept.extractors.llm.extractor import LLMExtractor

        self._core.indexes.ready()
        self._core.indexes.vectorizer.query("probe")
        self._core.reader.compare([(self._core.reader.describe("probe", "user").text, "probe")])
        if isinstance(self._core.judge, LocalJudge):
            self._core.judge.prepare()
        if isinstance(self._core.extractor, LLMExtractor):
            rewrites.prepare()

    def ping(self, *, indexes: bool = False) -> None:
        """Raise `StoreError` unless the store can be read.

        Args:
            indexes: Whether the indexes must be usable too, as a search needs them.
        """
        with self._core.reading() if indexes else self._core.store.read() as tx:
            tx.meta()

    def redact(self, value: Any, *, name: str = "value") -> Redacted:
        """A copy of some JSON without its credentials, the host's own patterns included.

        Args:
            value: Text, or any other JSON. A field's name can mark its value as a credential.
            name: What to call the value in an error.
        """
        return Redacted(*self._core.redactor.redact_json(validation.json_value(value, name)[0]))

    def embed(self, texts: Sequence[str], *, query: bool = False) -> list[Vectors]:
        """A unit vector for each text, from the store's embedder.

        Args:
            texts: What to embed.
            query: Whether they are queries, which are redacted first and which some models embed differently.
        """
        vectorizer = self._core.indexes.vectorizer
        if query:
            return [vectorizer.query(self._core.clean(text, "query")) for text in texts]
        vectors = vectorizer.prepare(texts)
        return [vectors[text] for text in texts]
