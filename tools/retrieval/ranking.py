"""The one way in which texts are ranked: by meaning and by keyword together."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from inquiro.tools.retrieval import embedding, keywords
from inquiro.tools.retrieval.keywords import Scores

MOST_EMBEDDED = 300  # texts in one call of `rank`, so that a book takes seconds, not minutes

_KEYWORD_WEIGHT = 0.2


@dataclass(frozen=True)
class Ranking:
    order: list[int]  # positions of the texts, best first; ties keep the order given
    scores: list[float]  # one for each text, in the order given; higher is better
    note: str = ""  # says so, and why, if the ranking is by keyword only


def rank(query: str, texts: Sequence[str]) -> Ranking:
    """Rank texts that are at hand. By keyword only, one that shares no word scores 0."""
    if not texts:
        return Ranking([], [])
    lengths = np.array([len(text) for text in texts])
    with closing(keywords.in_memory(texts)) as database:
        by_keyword = keywords.scores(database, query, np.arange(len(texts)), lengths)
    by_meaning = np.full(len(texts), np.nan)
    model, note = embedding.available()
    if model:
        likely = best_first(by_keyword)[:MOST_EMBEDDED]
        vectors = model.embed([query, *(texts[position] for position in likely)])
        by_meaning[likely] = embedding.cosines(vectors[1:], vectors[0])
    scores = blend(query, by_keyword, by_meaning)
    return Ranking(best_first(scores).tolist(), scores.tolist(), note)


def blend(query: str, by_keyword: Scores, by_meaning: Scores) -> Scores:
    """Keyword scores and cosines as one score. A text without a cosine (NaN) gets a middling one.

    Neither part is standardised over the texts: among a few, that would make a chance word in
    common count as much as the same meaning.
    """
    known = ~np.isnan(by_meaning)
    if not known.all():
        by_meaning = np.where(known, by_meaning, by_meaning[known].mean() if known.any() else 0)
    return _trust_in_meaning(query) * by_meaning + _KEYWORD_WEIGHT * by_keyword


def _trust_in_meaning(query: str) -> float:
    """The model learnt English; in other scripts its cosines are noise that can drown a match."""
    latin = [letter < "\u0250" for letter in query if letter.isalpha()]
    return max(sum(latin) / len(latin), 0.1) if latin else 1


def best_first(scores: Scores) -> keywords.Integers:
    return np.argsort(-scores, kind="stable")
