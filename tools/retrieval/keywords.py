"""Keyword scores: BM25 over an SQLite FTS5 index.

FTS5 splits, stems and stores the words; the sum is done here. Its own bm25() gives no weight to a
word found in half of the texts, which is usual among a few notes or one search's results. And as no
MATCH is ever run, a query cannot be taken for FTS5's syntax.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from functools import cache

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Scores = NDArray[np.float64]

SCHEMA = (
    "CREATE VIRTUAL TABLE words USING fts5(text, columnsize=0, "
    "tokenize=\"porter unicode61 remove_diacritics 2 categories 'L* N* Co Mc Mn'\")",
    "CREATE VIRTUAL TABLE occurrences USING fts5vocab(words, instance)",
)
MAX_QUERY_WORDS = 200

_K1, _B = 1.2, 0.75  # BM25's customary constants
# Thai, Lao, Myanmar, Khmer, kana, ideographs and Hangul: no space marks where a word ends.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
)
_COMMON = (
    "a about an and are as at be been but by can could did do does for from had has have how i "
    "if in into is it its me my of on or our so than that the their them there these they this "
    "those to was we were what when where which who why will with would you your"
)


def in_memory(texts: Iterable[str]) -> sqlite3.Connection:
    """An index of texts, numbered from 0."""
    database = sqlite3.connect(":memory:")
    for statement in SCHEMA:
        database.execute(statement)
    add(database, enumerate(texts))
    return database


def add(database: sqlite3.Connection, texts: Iterable[tuple[int, str]]) -> None:
    rows = ((number, _searchable(text)) for number, text in texts)
    database.executemany("INSERT INTO words(rowid, text) VALUES (?, ?)", rows)


def scores(database: sqlite3.Connection, query: str, ids: Integers, lengths: Integers) -> Scores:
    """A score for each of the ascending `ids`: about 1 for a text with all the query's words."""
    total, most = np.zeros(len(ids)), 0.0
    saturation = _K1 * (1 - _B + _B * lengths / max(lengths.mean(), 1))
    stems = _stems(query)[:MAX_QUERY_WORDS]
    for stem in dict.fromkeys([stem for stem in stems if stem not in _common()] or stems):
        (listed,) = database.execute(
            "SELECT group_concat(doc) FROM occurrences WHERE term = ?", (stem,)
        ).fetchone()
        found = np.fromstring(listed or "", np.int64, sep=",")
        counts = np.bincount(found, minlength=ids[-1] + 1)[ids]
        holders = np.count_nonzero(counts)
        rarity = np.log(1 + (len(ids) - holders + 0.5) / (holders + 0.5))
        total += rarity * counts * (_K1 + 1) / (counts + saturation)
        most += rarity
    return total / (most or 1)


def _searchable(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).casefold())


def _stems(text: str) -> list[str]:
    with closing(in_memory([text])) as database:
        return [
            stem for (stem,) in database.execute("SELECT term FROM occurrences ORDER BY offset")
        ]


@cache
def _common() -> frozenset[str]:
    return frozenset(_stems(_COMMON))
