"""Vectors alone: one Chroma collection for each history, with Chroma's default index."""

from typing import Any

from wellkept.evals.datasets.history import History, Question
from wellkept.evals.systems.contract import Found, Setup, indexable, unit


class Chroma:
    def __init__(self, setup: Setup) -> None:
        import chromadb.config

        self._model = setup.model
        settings = chromadb.config.Settings(anonymized_telemetry=False)
        self._client: Any = chromadb.PersistentClient(setup.folder / "chroma", settings)
        self._collection: Any = None

    def load(self, history: History) -> None:
        if self._collection is not None:
            self._client.delete_collection(self._collection.name)
        self._collection = self._client.create_collection("history", embedding_function=None)
        turns, size = indexable(history), self._client.get_max_batch_size()
        for start in range(0, len(turns), size):
            batch = turns[start : start + size]
            texts = [turn.text for turn in batch]
            self._collection.add([turn.id for turn in batch], unit(self._model.embed(texts)), documents=texts)

    def search(self, question: Question, limit: int) -> list[Found]:
        vector = unit(self._model.embed_query(question.question))
        found = self._collection.query([vector], n_results=limit, include=["documents"])
        return [Found(text, [id]) for id, text in zip(found["ids"][0], found["documents"][0], strict=True)]

    def close(self) -> None:
        self._client.close()
