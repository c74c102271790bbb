"""Embedded Chroma, opened only on files that are known to be sound. For the worker alone: it imports chromadb."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import chromadb
from chromadb.config import Settings

from wellkept.indexes.chroma import contents
from wellkept.indexes.chroma.folder import IndexFolder
from wellkept.store.store import Store, Transaction


class Stale(Exception):
    """These files must not be used again."""


class Embedded:
    """The index of one generation. The caller holds the folder's lock.

    A clean stop seals the files: their checksum goes into the store. Opening breaks the seal. So files that were
    damaged, left by a kill, or copied from another time than the store, never match, and are never opened.
    """

    def __init__(self, store: Store, folder: IndexFolder) -> None:
        self._store, self._folder = store, folder
        self.generation = self._unseal()
        folder.remove(but=self.generation)
        folder.create(self.generation)
        settings = Settings(anonymized_telemetry=False)
        client: Any = chromadb.PersistentClient(folder.root / self.generation, settings)
        self._client = client
        # The other cores are the host's.
        configuration = {"hnsw": contents.HNSW | {"num_threads": max(1, (os.cpu_count() or 1) // 2)}}
        self._collections: contents.Collections = {
            kind: client.get_or_create_collection(name, configuration=configuration, embedding_function=None)
            for kind, name in contents.KINDS.items()
        }
        self._outline = folder.outline(self.generation)
        self._audit()

    @contextmanager
    def use(self) -> Iterator[contents.Collections]:
        """Chroma writes only while it is called, so a change to its files between two calls is damage."""
        self.require_untouched()
        yield self._collections
        self._outline = self._folder.outline(self.generation)

    def require_untouched(self) -> None:
        if self._folder.outline(self.generation) != self._outline:
            raise Stale("its files were changed by another program")

    def require_current(self, tx: Transaction) -> None:
        if contents.generation(tx) != self.generation:
            raise Stale("the store has started a new index")

    def seal(self) -> None:
        self._audit()
        self._client.close()
        checksum = self._folder.checksum(self.generation)
        with self._store.write() as tx:
            self.require_current(tx)
            tx.set_meta(index_seal=checksum)

    def _unseal(self) -> str:
        with self._store.read() as tx:
            generation, seal = contents.generation(tx), tx.meta().get("index_seal")
        on_disk = generation in self._folder.generations()
        sound = on_disk and bool(seal) and self._folder.checksum(generation) == seal
        with self._store.write() as tx:
            if not sound or contents.generation(tx) != generation:
                return contents.start_generation(tx)
            tx.set_meta(index_seal="")
        return generation

    def _audit(self) -> None:
        with self._store.read() as tx:
            self.require_current(tx)
            sample = contents.witnesses(tx, 32)
        with self.use() as collections:
            if not contents.holds(collections, sample):
                raise Stale("it has lost vectors")
