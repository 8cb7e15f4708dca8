"""Where an answer copies a source's wording around a number.

Among many abstracts, almost any small number turns up somewhere. But a sentence that follows a
source word for word is an account of that place in it, so its numbers must be found there.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from inquiro.agent.evidence.passage import Hit, Passage
from inquiro.base.text import shared_start

# All in characters of wording, which is the text with its numbers taken out.
_KEY = 12  # on one side of the number, to find candidates
_COPY = 32  # on both sides together, to call it a copy
_COMPARED = 80  # on each side, at most
_EACH_SIDE = 6  # with this much on both sides, it is a copy of one number's very place
_REACH = 150  # otherwise, how far from that place the number may stand
_STOCK_PHRASE = 12  # a key that is found more often than this points to no one place


class _Slot(NamedTuple):
    """A number's place in a passage."""

    passage: Passage
    part: int
    wording: str
    at: int

    def sides(self) -> tuple[str, str]:
        """The wording on each side, read outwards."""
        before = self.wording[max(0, self.at - _COMPARED) : self.at]
        return before[::-1], self.wording[self.at : self.at + _COMPARED]


def copied_places(answer: str, passages: list[Passage]) -> dict[int, list[Passage]]:
    """For the offset of each number in copied wording, the text in which it must be found."""
    own = Passage(answer, "", "unknown")
    wording, positions = _wording(own)
    claimed = [_Slot(own, 2 * n + 1, wording, at) for n, at in enumerate(positions)]
    keys = {key for slot in claimed for key in _keys(slot)}
    found: dict[str, dict[tuple[str, ...], _Slot]] = defaultdict(dict)
    for slot in _candidates(passages, keys):
        for key in keys.intersection(_keys(slot)):
            if len(found[key]) <= _STOCK_PHRASE:  # a text that is there twice counts once
                found[key][*slot.sides(), slot.passage.parts[slot.part]] = slot
    places = {}
    for slot in claimed:
        lists = [found[key].values() for key in _keys(slot) if len(found[key]) <= _STOCK_PHRASE]
        if best := _best_copies(slot, [other for others in lists for other in others]):
            places[own.offsets[slot.part]] = best
    return places


def _wording(passage: Passage) -> tuple[str, list[int]]:
    words = passage.parts[0::2]
    return "".join(words), list(accumulate(map(len, words[:-1])))


def _keys(slot: _Slot) -> tuple[str, str]:
    return slot.wording[slot.at - _KEY : slot.at], slot.wording[slot.at : slot.at + _KEY]


def _candidates(passages: list[Passage], keys: set[str]) -> Iterator[_Slot]:
    for passage in passages:
        if len(passage.text) > 8 * len(passage.parts):  # rows of figures have no wording to copy
            wording, positions = _wording(passage)
            for n, at in enumerate(positions):
                if wording[at - _KEY : at] in keys or wording[at : at + _KEY] in keys:
                    yield _Slot(passage, 2 * n + 1, wording, at)


def _best_copies(slot: _Slot, others: list[_Slot]) -> list[Passage]:
    before, after = slot.sides()
    scored = []
    for other in others:
        left, right = map(shared_start, (before, after), other.sides())
        if (
            left + right >= _COPY
            and sum(map(str.isalpha, before[:left] + after[:right])) > _COPY / 2
        ):
            # A side on which the sentence ends at once needs no more than that to agree.
            closed = right >= _EACH_SIDE or after[max(0, right - 2) : right].strip().endswith(".")
            scored.append((left + right, closed and left >= _EACH_SIDE, other))
    longest = max((length for length, _, _ in scored), default=0)
    return [_place(other, exact) for length, exact, other in scored if length > longest - _KEY]


def _place(slot: _Slot, exact: bool) -> Passage:
    passage = slot.passage
    text = Hit(passage, passage.offsets[slot.part]).words_around(_REACH, _REACH)
    kept = passage.parts[slot.part] if exact else text
    return Passage(kept, passage.where, passage.origin, passage.source, passage.call, context=text)
