"""What a search asks for, and the arXiv queries that ask for it."""

import calendar
import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime

from inquiro.base.errors import ToolError
from inquiro.tools.literature import categories, syntax
from inquiro.tools.literature.paper import Paper
from inquiro.tools.literature.syntax import Expression, Term, join

MAX_LENGTH = 1000
MAX_BRACKETS = 30
_DATE_RANGE = re.compile(r"submittedDate:\[(\d{4,8})\d*[ +]TO[ +](\d{4,8})\d*\]")


@dataclass(frozen=True)
class Query:
    text: str
    expression: Expression
    authors: tuple[tuple[str, ...], ...] = ()  # each a name's words, the family name last
    categories: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None

    @property
    def subject(self) -> str:
        """What to rank by: the words as given, less any syntax."""
        if not self.expression.deliberate:
            return self.text
        return " ".join(term.text for term in self.expression.terms if term.field != "cat")

    @property
    def keywords(self) -> list[str]:
        terms = (term for term in self.expression.terms if term.field not in ("au", "cat"))
        found = (
            syntax.keyword(word) if term.quoted else word
            for term in terms
            for word in term.text.split()
        )
        return list(dict.fromkeys(filter(None, found)))

    @property
    def family_names(self) -> list[str]:
        in_query = (term.text.split() for term in self.expression.terms if term.field == "au")
        return [name[-1] for name in (*self.authors, *in_query)]

    @property
    def title(self) -> str:
        """The title that this may be: its longest quoted phrase, or else all of it."""
        if not self.expression.deliberate:
            return " ".join(syntax.words(self.text))
        phrases = (t.text for t in self.expression.terms if t.quoted and t.field in ("ti", "all"))
        return max(phrases, key=len, default="")

    @property
    def may_be_a_title(self) -> bool:
        """A topic is usually given as lower-case keywords alone."""
        if self.expression.deliberate:
            return len(self.title.split()) > 2
        return self.title.split() != self.keywords or bool(re.match("[A-Z][a-z]", self.text))

    @property
    def year(self) -> int | None:
        """The first year among the words, unless dates were given properly or it is an end."""
        words = syntax.words(self.text)
        if self.since or self.until or {"before", "until", "prior"} & {*words}:
            return None
        return min((int(word[:4]) for word in words if syntax.YEAR.fullmatch(word)), default=None)

    def strict(self) -> str:
        """Every word is required. Plain words may also be a title, which arXiv then ranks high."""
        title = "" if self.expression.deliberate or not self.title else Term("ti", self.title)
        return self._limited(join("OR", [title, self.expression.text]))

    def by_title(self) -> str:
        return self._limited(str(Term("ti", self.title)))

    def wide(self) -> str:
        """Any word will do, and an author's family name. The other limits stay."""
        terms = self.expression.terms
        parts = [
            join("OR", (Term("all", word) for word in self.keywords)),
            join("OR", (Term("au", t.text.split()[-1]) for t in terms if t.field == "au")),
            join("OR", (t for t in terms if t.field == "cat")),
        ]
        wanted = syntax.without(join("AND", parts), self.expression.excluded)
        return self._limited(wanted, family_names=True)

    def admits(self, paper: Paper) -> bool:
        """Check the dates and the authors, which a catalogue may match loosely."""
        day = paper.date or None
        early = self.since and day and day < self.since.isoformat()[: len(day)]
        late = self.until and day and day > self.until.isoformat()
        names = [_name(author) for author in paper.authors]
        written = all(any(_same(wanted, name) for name in names) for wanted in self.authors)
        return written and not early and not late

    def is_titled(self, paper: Paper) -> bool:
        title, text = _letters(paper.title), _letters(self.text)
        # A long title may come with an author or a year beside it.
        within = len(paper.title.split()) > 3 and title in text and len(title) > len(text) / 2
        return bool(title) and (within or title in (text, _letters(self.title)))

    def _limited(self, wanted: str, family_names: bool = False) -> str:
        names = (name[-1] if family_names else " ".join(name) for name in self.authors)
        parts = [wanted, *(Term("au", name) for name in names)]
        parts.append(join("OR", (f"cat:{name}" for name in self.categories)))
        if any(parts) and (self.since or self.until):
            since = max(self.since or date.min, date(1980, 1, 1))
            until = max(self.until or date(2099, 12, 31), since)
            parts.append(f"submittedDate:[{since:%Y%m%d}0000 TO {until:%Y%m%d}2359]")
        return " AND ".join(filter(None, map(str, parts)))


def parse(
    text: str,
    since: str | None = None,
    until: str | None = None,
    author: str | None = None,
    category: str | None = None,
) -> Query:
    if len(text) + len(author or "") > MAX_LENGTH or text.count("(") > MAX_BRACKETS:
        raise ToolError(
            f"The query is too long: the limits are {MAX_LENGTH} characters and "
            f"{MAX_BRACKETS} brackets. A few topic words work best."
        )
    if dates := _DATE_RANGE.search(text):
        since, until, text = since or dates[1], until or dates[2], text.replace(dates[0], " ")
    first, last = _day("since", since, last=False), _day("until", until, last=True)
    if first and last and first > last:
        raise ToolError("since is later than until, so no paper could match.")
    text = unicodedata.normalize("NFC", text).strip()
    names = re.split(r"[,;&]|\band\b", syntax.ET_AL.sub("", author or ""))
    spelled = (
        [word for word in syntax.words(name.replace(".", " ")) if word[1:]] for name in names
    )
    authors = tuple(tuple(name) for name in spelled if name)
    subjects = tuple(categories.expand(category or ""))
    return Query(text, syntax.read(text), authors, subjects, first, last)


def _day(name: str, text: str | None, last: bool) -> date | None:
    """A year or a month stands for its first day, or its `last`."""
    if not text or not (text := text.strip()):
        return None
    try:
        if partial := re.fullmatch(r"(\d{4})(?:-?(\d\d))?", text):
            year, month = int(partial[1]), int(partial[2] or (12 if last else 1))
            return date(year, month, calendar.monthrange(year, month)[1] if last else 1)
        return datetime.fromisoformat(text).date()
    except ValueError:
        raise ToolError(f"{name} must be a real date, as YYYY-MM-DD, YYYY-MM or YYYY.") from None


def _letters(text: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _name(author: str) -> list[str]:
    return list(filter(None, map(_letters, re.split(r"[\s.-]+", author))))


def _same(wanted: tuple[str, ...], name: list[str]) -> bool:
    """Whether an author has the family name, and the given name or its initial."""
    given, *_ = words = _name(" ".join(wanted)) or [""]
    return words[-1] in name and (given in name or given[:1] in name)
