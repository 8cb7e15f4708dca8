"""Text cut into pieces that are small enough to rank and to show."""

import math
import re
from dataclasses import dataclass

LONGEST = 1000  # characters: about as much as the embedding model reads

# Where to cut, best first: a paragraph's end, a sentence's, a line's, a word's.
_BREAKS = (
    re.compile(r"\n[^\S\n]*\n"),
    re.compile(r"(?<!\bal)(?<!\bFig)(?<!\bEq)(?<!\b\w)[.!?][\"'”’)]?\s(?![a-z])|[。！？]"),
    re.compile(r"\n"),
    re.compile(r"\s"),
)


@dataclass(frozen=True)
class Passage:
    text: str
    place: str  # "page 13", "section 2.1 Data"


def split(text: str, place: str) -> list[Passage]:
    """The whole text, in order and unchanged but for the white space between passages."""
    pieces = (text[start:end].strip() for start, end in spans(text))
    return [Passage(piece, place) for piece in pieces if piece]


def spans(text: str) -> list[tuple[int, int]]:
    """Where each passage starts and ends."""
    found, start = [], 0
    while start < len(text):
        found.append((start, end := _end(text, start)))
        start = end
    return found


def well_formed(text: str) -> str:
    """The text without lone surrogates, which JSON and file names allow but UTF-8 does not."""
    return text.encode(errors="replace").decode()


def _end(text: str, start: int) -> int:
    left = len(text) - start
    if left <= LONGEST:
        return len(text)
    # Aiming at equal parts leaves no scrap at the end, which would rank without its context.
    aim = start + left // math.ceil(left / LONGEST)
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, start, start + LONGEST)]
        if ends := [end for end in ends if LONGEST // 3 <= end - start <= left - LONGEST // 5]:
            return min(ends, key=lambda end: abs(end - aim))
    return aim
