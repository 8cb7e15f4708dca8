"""Keyword scores: BM25 over an SQLite FTS5 index.

FTS5 splits, stems and stores the words; the sum is done here. Its own bm25() gives no weight to a
word found in half of the texts, which is usual among a few notes or one search's results. And as no
MATCH is ever run, a query cannot be taken for FTS5's syntax.
"""

import math
import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from inquiro.tools.retrieval.passages import well_formed

Integers = NDArray[np.int64]
Scores = NDArray[np.float64]

SCHEMA = (
    "CREATE VIRTUAL TABLE words USING fts5(text, columnsize=0, "
    "tokenize=\"porter unicode61 remove_diacritics 2 categories 'L* N* Co Mc Mn'\")",
    "CREATE VIRTUAL TABLE occurrences USING fts5vocab(words, instance)",
)
MAX_QUERY_WORDS = 200

_K1, _B = 1.2, 0.75  # BM25's customary constants
_PAIR_WEIGHT = 0.2
_OFFSET_BITS = 24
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
    """A score for each of the ascending `ids`, on a scale that does not depend on their number.

    A text that holds each of the query's n words once scores about the square root of n.
    """
    saturation = _K1 * (1 - _B + _B * lengths / max(lengths.mean(), 1))

    def bm25(occurrences: Integers) -> tuple[Scores, float]:
        counts = np.bincount(occurrences >> _OFFSET_BITS, minlength=ids[-1] + 1)[ids]
        holders = np.count_nonzero(counts)
        rarity = math.log(1 + (len(ids) - holders + 0.5) / (holders + 0.5))
        return rarity * counts * (_K1 + 1) / (counts + saturation), rarity

    words = _telling_words(query)
    found = {stem: _occurrences(database, stem) for stem in dict.fromkeys(words.values())}
    total, rarities = np.zeros(len(ids)), []
    for occurrences in found.values():
        score, rarity = bm25(occurrences)
        total += score
        rarities.append(rarity)
    # Words that stand together as they do in the query make a phrase, a title or, in a script
    # without spaces, a word.
    for first, second in pairwise(words):
        shifted = found[words[first]] + (second - first)
        together = np.intersect1d(shifted, found[words[second]], assume_unique=True)
        total += _PAIR_WEIGHT * bm25(together)[0]
    return total / (math.hypot(*rarities) or 1)


def _telling_words(query: str) -> dict[int, str]:
    """The query's stems by position, less the commonest words unless it has no others."""
    words = dict(enumerate(_stems(query)[:MAX_QUERY_WORDS]))
    return {at: stem for at, stem in words.items() if stem not in _common()} or words


def _occurrences(database: sqlite3.Connection, stem: str) -> Integers:
    """Each occurrence as one number: the text's id, and in the low bits the word's position."""
    # One string crosses into Python several times faster than a row for each occurrence.
    (listed,) = database.execute(
        "SELECT group_concat(doc << ? | offset) FROM occurrences WHERE term = ?",
        (_OFFSET_BITS, stem),
    ).fetchone()
    return np.fromstring(listed or "", np.int64, sep=",")


def _searchable(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", well_formed(text)).casefold())


def _stems(text: str) -> list[str]:
    with closing(in_memory([text])) as database:
        return [
            stem for (stem,) in database.execute("SELECT term FROM occurrences ORDER BY offset")
        ]


@cache
def _common() -> frozenset[str]:
    return frozenset(_stems(_COMMON))
