"""Where an answer copies a source's wording around a number.

Among many abstracts, almost any small number turns up somewhere. But a sentence that follows a
source word for word is an account of that place in it, so its numbers must be found there.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from inquiro.agent.evidence.passage import Hit, Passage

_RUN = 32  # characters shared on one side of the number, other numbers aside
_REACH = 200  # how far from that place the number may stand
_STOCK_PHRASE = 5  # wording found more often than this points to no one place


def copied_places(answer: str, passages: list[Passage]) -> dict[int, list[Passage]]:
    """For the offset of each number in copied wording, the places from which it was copied."""
    claimed: dict[str, list[int]] = defaultdict(list)
    own = Passage(answer, "", "unknown")
    for index, before, after in _surroundings(own):
        for run in (before, after):
            if sum(map(str.isalpha, run)) > _RUN * 0.7:
                claimed[run].append(own.offsets[index])
    hits: dict[str, list[Hit]] = defaultdict(list)
    for passage in passages if claimed else ():
        if len(passage.text) > 5 * len(passage.parts):  # a bare table has no wording to copy
            for index, before, after in _surroundings(passage):
                if before in claimed:
                    hits[before].append(Hit(passage, passage.offsets[index]))
                if after in claimed:
                    hits[after].append(Hit(passage, passage.offsets[index]))
    places: dict[int, dict[Hit, None]] = defaultdict(dict)
    for run, found in hits.items():
        distinct = {hit.around(_REACH, _REACH): hit for hit in found}
        for offset in claimed[run] if len(distinct) <= _STOCK_PHRASE else ():
            places[offset] |= dict.fromkeys(distinct.values())
    return {offset: [_place(hit) for hit in found] for offset, found in places.items()}


def _surroundings(passage: Passage) -> Iterator[tuple[int, str, str]]:
    """Each number's index in `parts`, with the words before it and after it."""
    words = passage.parts[0::2]
    text = " " * _RUN + "".join(words)
    for index, at in enumerate(accumulate(map(len, words[:-1]))):
        yield 2 * index + 1, text[at : at + _RUN], text[at + _RUN : at + 2 * _RUN]


def _place(hit: Hit) -> Passage:
    """The text around the hit, without the words at its ends, which may have been cut."""
    text = hit.around(_REACH, _REACH)
    if hit.position > _REACH:
        text = text.partition(" ")[2]
    if hit.position + _REACH < len(hit.passage.text):
        text = text.rpartition(" ")[0]
    return replace(hit.passage, text=text)
