"""Ranking over stored passages, whose words and vectors are worked out once."""

import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.retrieval import embedding, keywords, ranking
from inquiro.tools.retrieval.embedding import DIMENSIONS, Vectors
from inquiro.tools.retrieval.keywords import Integers, Scores
from inquiro.tools.retrieval.store import Keys, Record, Store, transaction

T = TypeVar("T")

_BATCH = 64  # passages embedded between saves, and so the most that an interruption loses


@dataclass(frozen=True)
class Found:
    hits: list[tuple[Record, float]]  # best first: with their scores
    note: str  # says so, and why, if any of the ranking was by keyword only


@dataclass(frozen=True)
class _Loaded:
    """What a search needs of every passage, kept between searches."""

    version: object
    ids: Integers
    lengths: Integers
    vectors: Vectors  # zeros where there is none yet
    unembedded: Integers  # positions


class Index:
    """Searches one store. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._loaded: _Loaded | None = None

    def transaction(self, *, write: bool = False) -> AbstractContextManager[Store]:
        return transaction(self.path, write=write)

    @staticmethod
    def vectors_for(records: Iterable[Record]) -> dict[str, bytes]:
        """What `Store.put` takes, made before the file is locked. Empty without the model."""
        if not (model := embedding.available()[0]):
            return {}
        texts = list({passage.text for record in records for passage in record.passages})
        return dict(zip(texts, map(bytes, model.embed(texts)), strict=True))

    def search(
        self,
        query: str,
        n: int,
        *,
        keys: Keys = None,
        whole: bool = False,
        deadline: float | None = None,
    ) -> Found:
        """The `n` best passages, after embedding any that have no vector yet.

        Args:
            keys: The records to search. Others have no effect on the scores.
            whole: Give the `n` best records instead, each scored by its best passage.
            deadline: When the result is due, by time.monotonic().
        """
        if n < 1:
            raise ToolError(f"The number of results must be at least 1, not {n}.")
        with self.transaction() as store:
            if not query.strip() or store.is_empty():
                return Found([], "")
        model, note = embedding.available()
        if model:
            self._embed(keys, model, deadline)
        meaning = model.embed([query])[0] if model else None
        with self.transaction() as store:
            loaded = self._load(store, keys)
            if not len(loaded.ids):
                return Found([], "")
            by_keyword = keywords.scores(store.database, query, loaded.ids, loaded.lengths)
            by_meaning = np.full(len(loaded.ids), np.nan)
            if meaning is not None:
                by_meaning[:] = embedding.cosines(loaded.vectors, meaning)
                by_meaning[loaded.unembedded] = np.nan
            scores = ranking.blend(query, by_keyword, by_meaning)
            order = ranking.best_first(scores)
            order = order[((by_keyword > 0) | ~np.isnan(by_meaning))[order]]
            hits = list(islice(_hits(store, loaded.ids[order], scores[order], whole), n))
        if model and len(loaded.unembedded):
            note = (
                "Some passages were ranked by keyword only; the next search goes on indexing them."
            )
        return Found(hits, note)

    def _embed(self, keys: Keys, model: embedding.Embedder, deadline: float | None) -> None:
        with self.transaction() as store:
            waiting = store.unembedded(keys)
        passages = in_time(waiting, "Indexing", "passage", deadline)
        while batch := list(islice(passages, _BATCH)):
            vectors = model.embed([text for _, text in batch])
            with self.transaction(write=True) as store:
                for (id, text), vector in zip(batch, vectors, strict=True):
                    store.set_vector(id, text, bytes(vector))

    def _load(self, store: Store, keys: Keys) -> _Loaded:
        version = (store.edition(), None if keys is None else frozenset(keys))
        if (old := self._loaded) is None or old.version != version:
            none = np.empty(0, np.int64)
            old = _Loaded(version, none, none, np.empty((0, DIMENSIONS), np.int8), none)
        if not (rows := store.vectors(keys, after=int(old.ids.max(initial=0)))):
            return old
        blank = bytes(DIMENSIONS)
        vectors = np.frombuffer(b"".join([row[2] or blank for row in rows]), np.int8)
        unembedded = [at for at, row in enumerate(rows, len(old.ids)) if row[2] is None]
        self._loaded = loaded = _Loaded(
            version,
            np.append(old.ids, [row[0] for row in rows]),
            np.append(old.lengths, [row[1] for row in rows]),
            np.vstack([old.vectors, vectors.reshape(-1, DIMENSIONS)]),
            np.append(old.unembedded, np.array(unembedded, np.int64)),
        )
        return loaded


def _hits(
    store: Store, ids: Integers, scores: Scores, whole: bool
) -> Iterator[tuple[Record, float]]:
    seen = set()
    for id, score in zip(ids, scores, strict=True):
        record = store.passage(int(id))
        if not whole:
            yield record, float(score)
        elif record.key not in seen:
            seen.add(record.key)
            yield store.get(record.key) or record, float(score)


def in_time(work: Sequence[T], doing: str, unit: str, deadline: float | None) -> Iterator[T]:
    """The work that fits in most of the time left, with a progress bar if stderr is a terminal."""
    if not work:
        return
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # or tqdm leaves a thread behind
        _lock = threading.RLock()  # or it makes a semaphore, which on macOS starts a process

    start = time.monotonic()
    allowed = math.inf if deadline is None else 0.8 * (deadline - start)
    with Bar(work, desc=doing, unit=unit, disable=None, leave=False) as bar:
        for item in bar:
            if time.monotonic() - start > allowed:
                return
            yield item
