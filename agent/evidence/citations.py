"""Citations: arXiv ids, DOIs, URLs, and authors with a year."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from inquiro.agent.evidence.dates import is_month
from inquiro.agent.evidence.passage import Hit, Passage
from inquiro.agent.evidence.scope import Joined, Scope

_ARXIV_ID = r"(?:\d{4}\.\d{4,5}|[a-z-]{4,10}(?:\.[A-Z]{2})?/\d{7})(?!\d)"
# Brackets belong to an address only in pairs, as in doi:10.1016/S0140-6736(97)11096-0.
_TAIL = r"(?:[^\s<>\"'`()\[\]{}|\\*“”«»\0]|\([^\s()]*+\))+(?<![.,;:!?_])"
IDENTIFIER = re.compile(
    r"(?<![\w.-])(?=[hHwWaAdD\d]|[a-z.-]{4,40}/)(?:"
    r"(?i:(?:https?://)?(?:www\.|export\.)?arxiv\.org/(?:abs|pdf|html)/|arxiv(?: id)?:? ?"
    r"|(?:(?:https?://)?doi\.org/|doi: ?)?10\.48550/arxiv\.)"
    rf"(?P<arxiv>{_ARXIV_ID})(?:v\d+)?(?:\.pdf)?"
    # Bare, an id must be told from a number such as 1011.5534.
    r"|(?P<bare>(?:1[5-9]|2\d)(?:0[1-9]|1[0-2])\.\d{5}|[a-z-]{4,10}/\d{7})(?:v\d+)?(?!\w)"
    rf"|(?i:(?:https?://)?(?:dx\.)?doi\.org/|doi:? ?)?(?P<doi>10\.\d{{4,9}}/{_TAIL})"
    r"|(?i:https?://(?:www\.)?|www\.|(?=[a-z.-]{1,36}\.(?:com|org|net|edu|gov|io)/\w))"
    rf"(?P<url>{_TAIL}))"
)
_SURNAME = r"[A-ZÀ-ÖØ-ÞĀ-Ž](?:['’][A-Z])?[^\W\d_A-Z][^\W\d_]*+(?:-[^\W\d_]++)?"
_YEAR = r"(?:1[89]|20)\d\d"
_INITIALS = r"(?:,(?:[ -]?[A-Z]\.){1,3})?"
_AUTHORS = re.compile(
    rf"\b(?P<first>{_SURNAME}|[A-Z]{{3,6}}\b){_INITIALS}"
    rf"(?:,? (?P<joint>and|&|y) (?P<second>{_SURNAME}){_INITIALS})?"
    rf"(?P<others>,? \*?(?:et\.? al\b\.?|and colleagues|y col\.)\*?|\+(?= ?\(?{_YEAR}))?"
    rf"(?:['’]s)?(?: ?[(\[](?P<year>{_YEAR})[a-z]?(?:[)\]]|(?=, pp?\.))"
    rf"|(?:,? |(?<=\+))(?P<loose>{_YEAR})[a-z]?\b(?![-–.,]\d))?"
)
_WORK_AFTER = re.compile(r"(?<=['’]s \d{4}) (?:study|paper|article|review|survey|analysis)")
_NOT_NAMES = "In Since From After Before Until Between During By Of The Published Updated Year En"
_AUTHOR_TO_YEAR = 600  # characters; a long list of authors can stand between them


@dataclass(frozen=True)
class Identifier:
    start: int = field(compare=False)
    end: int = field(compare=False)
    key: str  # the part that every spelling shares, in lower case
    kind: str

    def find_all(self, scope: Scope) -> Iterator[Hit]:
        # What stands beside the key must not make it part of a longer one.
        if self.kind in ("arxiv", "bare"):
            return scope.folded.find(self.key, before=r"[\d-]", after=r"\d")
        longer = r"[\w%=&~+-]|[/.?:;,]+[\w%(]|\(\w"
        before = r"[\w-]|[^w]\." if self.kind == "url" else r"\d"
        spellings = dict.fromkeys((self.key, unquote(self.key).casefold()))
        return (hit for key in spellings for hit in scope.folded.find(key, before, longer))


@dataclass(frozen=True)
class AuthorYear:
    start: int = field(compare=False)
    end: int = field(compare=False)
    surnames: tuple[str, ...]
    year: str

    def find_all(self, scope: Scope) -> Iterator[Hit]:
        for hit in scope.cached(_mentions, self.surnames[0]):
            nearby = _unaccented(hit.around(_AUTHOR_TO_YEAR, _AUTHOR_TO_YEAR).casefold())
            dated = re.search(rf"(?<![\d.]){self.year}(?!\.?\d)", nearby) or not self.year
            if dated and all(name in nearby for name in self.surnames):
                yield hit


Citation = Identifier | AuthorYear


def identifiers(text: str) -> Iterator[Identifier]:
    for match in IDENTIFIER.finditer(text):
        kind = match.lastgroup or ""
        key = match[kind].casefold().partition("#")[0].rstrip("/")
        yield Identifier(*match.span(), key or match[0], kind)


def citations(answer: str) -> list[Citation]:
    found: list[Citation] = list(identifiers(answer))
    rest = IDENTIFIER.sub(lambda match: "\0" * len(match[0]), answer)
    for match in _AUTHORS.finditer(rest):
        before, after = (
            rest[max(0, match.start() - 80) : match.start()],
            rest[match.end() : match.end() + 1],
        )
        in_brackets = before.rfind("(") > before.rfind(")") or before.rfind("[") > before.rfind("]")
        closed = match["loose"] and in_brackets and after in ")];,"
        ordinary = match["first"] in _NOT_NAMES.split() or is_month(
            match["second"] or match["first"]
        )
        joint = match["loose"] and match["joint"] == "&"
        dated = match["year"] or closed or joint or _WORK_AFTER.match(rest, match.end())
        if match["others"] or (dated and not ordinary):
            names = filter(None, match.group("first", "second"))
            surnames = tuple(_unaccented(name.casefold()) for name in names)
            found.append(AuthorYear(*match.span(), surnames, match["year"] or match["loose"] or ""))
    return found


def _mentions(scope: Scope, surname: str) -> list[Hit]:
    return list(scope.cached(Joined, _names_in).find(surname))


def _names_in(passage: Passage) -> str:
    return _unaccented(passage.folded)


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).replace("’", "'")
