"""One piece of evidence, and where in it something was found."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from inquiro.agent.evidence.quantities import TOKEN
from inquiro.base.text import one_line

BRIEF = 300  # characters; a text of unknown origin this short is taken for a tool's result
_LOOKALIKES = dict.fromkeys("\u00a0\u2007\u2009\u200a\u202f", " ") | dict.fromkeys("‐‑‒", "-")


def plainly(text: str) -> str:
    """The text, at the same length, without the typographic spaces and hyphens that models love."""
    if not text.isascii():
        for mark, plain in _LOOKALIKES.items():
            text = text.replace(mark, plain)
    return text


@dataclass(frozen=True, eq=False)
class Passage:
    text: str
    where: str
    origin: Literal["user", "tool", "source", "unknown"]
    source: str = ""  # the id shared by all the passages of one source
    call: str = ""
    is_metadata: bool = False
    context: str = ""  # what to show, if the text is a mere fragment
    in_percent: bool = False  # it was computed with a factor of 100

    @property
    def is_result(self) -> bool:
        return self.origin == "tool" or (self.origin == "unknown" and len(self.text) <= BRIEF)

    @cached_property
    def parts(self) -> list[str]:
        """The text in pieces: words, a number, words, a number, ..., words."""
        return TOKEN.split(plainly(self.text))

    @cached_property
    def offsets(self) -> list[int]:
        return [0, *accumulate(map(len, self.parts))]

    @cached_property
    def tokens(self) -> dict[str, int]:
        """Each number as it is spelled, with the index in `parts` at which it first stands."""
        return dict(zip(self.parts[-2::-2], range(len(self.parts) - 2, 0, -2), strict=True))

    @cached_property
    def folded(self) -> str:
        return plainly(self.text).casefold()


class Hit(NamedTuple):
    passage: Passage
    position: int

    def around(self, before: int, after: int) -> str:
        return plainly(self.passage.text[max(0, self.position - before) : self.position + after])

    def words_around(self, before: int, after: int) -> str:
        """Like `around`, without a word at either end that may have been cut."""
        text = self.around(before, after)
        if self.position > before and " " in text[:before]:
            text = "… " + text.partition(" ")[2]
        if self.position + after < len(self.passage.text) and " " in text[-after:]:
            text = text.rpartition(" ")[0] + " …"
        return text

    @property
    def excerpt(self) -> str:
        return one_line(self.passage.context or self.words_around(120, 180), 310)
