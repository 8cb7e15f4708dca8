"""The one way in which texts are ranked: by meaning and by keyword together."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from inquiro.tools.retrieval import embedding, keywords


@dataclass(frozen=True)
class Ranking:
    order: list[int]  # positions of the texts, best first; ties keep the order given
    scores: list[float]  # one for each text, in the order given; higher is better
    note: str = ""  # says so, and why, if the ranking is by keyword only


def rank(query: str, texts: Sequence[str]) -> Ranking:
    """Rank texts that are at hand."""
    if not texts:
        return Ranking([], [])
    lengths = np.array([len(text) for text in texts])
    with closing(keywords.in_memory(texts)) as database:
        scores = keywords.scores(database, query, np.arange(len(texts)), lengths)
    model, note = embedding.available()
    if model:
        vectors = model.embed([query, *texts])
        scores = 0.6 * scores + embedding.cosines(vectors[1:], vectors[0])
    return Ranking(np.argsort(-scores, kind="stable").tolist(), scores.tolist(), note)
