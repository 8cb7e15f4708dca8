"""An answer as the check reads it: in sentences, with what is no claim masked out."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field

MASK = "\0"
_NOT_CLAIMS = re.compile(
    r"^```(?:python|py|sql|r|bash|sh|shell|mermaid|julia)\n(?s:.*?)(?:^```|\Z)"  # code
    r"|^[ \t>]*+(?:#+ +)?[*_]{0,2}\(?\d{1,3}[.)](?=[*_]{0,2}[ \t]+\S)"  # a list marker
    r"|^#+ +[*_]*\d{1,2}(?:\.\d{1,2})*\.?(?= +[A-Z])"  # a heading's number
    r"|(?<![\w.-])[\w-]++(?:\.[\d_][\w-]*+)*+\.[a-z]{2,7}\b"  # a file's name
    r"|(?<![=:] )(?<![=:])\[\^?\d{1,2}(?:[,–-]\d{1,2})*\]"  # a footnote mark
    r"|(?:(?<=[:;,] )|(?<=and ))\(\d\)(?= \w)",  # a list marker within a sentence
    re.MULTILINE,
)
_SENTENCE_END = re.compile(
    r"\n|[.!?。](?<!vs\.)(?<!\bp\.)(?<!al\.)(?<!Fig\.)(?<!\.[a-z]\.)[\"”)*]*+"
    r"(?: ?[(\[]\0[^)\]\n]{0,300}+[)\]])?"  # a citation after the full stop belongs to it
    r" ++(?=[^a-z])"
)
_DECIMAL_COMMAS = re.compile(
    r"(?<![\d,(\[])\d++,(?:\d{1,2}|\d{4,})(?![\d,])"
    r"|\b(?:el|los|las|que|una|les|est|une|und|ist|uma|não|che|della)\b"
)


@dataclass(eq=False)
class Sentence:
    text: str
    _says: dict[re.Pattern[str], bool] = field(default_factory=dict)

    def says(self, pattern: re.Pattern[str]) -> bool:
        if pattern not in self._says:
            self._says[pattern] = bool(pattern.search(self.text))
        return self._says[pattern]


class Prose:
    """`masked` keeps every offset of the answer."""

    def __init__(self, answer: str, citations: Iterable[tuple[int, int]]) -> None:
        self.masked = answer
        self.mask(citations)
        self.mask(match.span() for match in _NOT_CLAIMS.finditer(self.masked))
        self.decimal_commas = bool(_DECIMAL_COMMAS.search(self.masked))
        self._starts = [0, *(match.end() for match in _SENTENCE_END.finditer(self.masked))]
        ends = [*self._starts[1:], None]
        self._sentences = [
            Sentence(self.masked[a:b]) for a, b in zip(self._starts, ends, strict=True)
        ]

    def mask(self, spans: Iterable[tuple[int, int]]) -> None:
        characters = list(self.masked)
        for start, end in spans:
            characters[start:end] = MASK * (end - start)
        self.masked = "".join(characters)

    def sentence(self, position: int) -> Sentence:
        return self._sentences[bisect_right(self._starts, position) - 1]
