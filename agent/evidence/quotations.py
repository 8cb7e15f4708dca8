"""Quotations, which must match letter for letter, whatever the spacing, case and punctuation."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass

from inquiro.agent.evidence.passage import Hit, Passage
from inquiro.agent.evidence.prose import Prose
from inquiro.agent.evidence.scope import Joined, Scope

_WRAP = r"\n(?=[a-z])"  # a line that breaks within a sentence
_QUOTED = re.compile(
    "|".join(rf"{a}((?:[^{a}{b}\n]|{_WRAP})++){b}" for a, b in ("“”", "„“", "«»", "「」"))
    + rf"|(?<!\w)\"((?:[^\"\n]|{_WRAP})++)\""
    # Inside a word, a single mark is an apostrophe.
    + r"|(?<![^\s(*_])['‘](?=[^\W\d])((?:[^'‘’\"“\n]|\b['’]\b)++)['’](?!\w)"
    # Models also indent their own conclusions, so a block must be introduced as someone's words.
    + r"|\b(?:says?|said|writes?|wrote|states?|reads|words|quote)[^\n:]{0,40}:\**\n+"
    + r"> ?([^\n\"“„«\0]++(?:\n> ?\w[^\n\"“„«\0]*+){0,30}+)(?![\"“„«])"
)
_OMISSION = re.compile(r"\.\.\.|…|\[[^\[\]]*\]")
_FEWEST_WORDS = 3  # fewer are a term or a name in scare quotes
_LONGEST_OMISSION = 2000
_ASCII_MARKS = (string.punctuation + string.whitespace).encode()
_OTHER_MARKS = "–—−‘’“”„«»\u00ad"


@dataclass(frozen=True)
class Quotation:
    start: int
    end: int
    pieces: tuple[str, ...]  # as `_letters`, between the omissions

    def find(self, scope: Scope) -> Hit | None:
        joined = scope.cached(Joined, _passage_letters)
        text, start = joined.text, joined.text.find(self.pieces[0])
        while start >= 0:
            end = start + len(self.pieces[0])
            for piece in self.pieces[1:]:
                found = text.find(piece, end, end + _LONGEST_OMISSION + len(piece))
                if found < 0 or "\0" in text[end:found]:
                    break
                end = found + len(piece)
            else:
                return joined.hit(start)
            start = text.find(self.pieces[0], start + 1)
        return None


def quotations(answer: str, prose: Prose) -> Iterator[Quotation]:
    for match in _QUOTED.finditer(prose.masked):
        start, end = match.span(match.lastindex or 0)
        pieces = tuple(filter(None, map(_letters, _OMISSION.split(answer[start:end].casefold()))))
        if pieces and len(answer[start:end].split()) >= _FEWEST_WORDS:
            yield Quotation(start, end, pieces)


def _passage_letters(passage: Passage) -> str:
    return _letters(passage.folded)


def _letters(folded: str) -> str:
    """Case folding has undone ligatures; dropping hyphens and spaces undoes broken lines."""
    if not folded.isascii():
        for mark in _OTHER_MARKS:
            folded = folded.replace(mark, "")
    # As bytes, because `str.translate` is ten times slower once a text has one non-ASCII letter.
    return folded.encode(errors="replace").translate(None, _ASCII_MARKS).decode("latin-1")
