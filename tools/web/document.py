"""A downloaded page or paper, as text in sections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message

from inquiro.base.errors import ToolError
from inquiro.tools.http import Download

_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)\.? +[A-Z][^\n]{1,70}(?<![.,;-])")
_NAMED = re.compile(
    r"(?:[IVX]{1,4}\. +[A-Z][A-Z ,:-]{3,70})|(?:[A-Z] )?(?:Appendix|APPENDIX)\b[^\n.]{0,60}|"
    r"(?=[A-Z])(?i:abstract|introduction|(?:materials and )?methods|results|discussion|"
    r"conclusions?|acknowledge?ments?|references|bibliography)"
)


@dataclass(frozen=True)
class Stretch:
    """Text that lies in one section and, in a PDF, on one page."""

    text: str
    headings: tuple[str, ...] = ()  # from the outermost section to its own
    page: int | None = None

    @property
    def place(self) -> str:
        if self.page:
            return f"page {self.page}"
        return f"section {self.headings[-1]}" if self.headings else "opening"


@dataclass(frozen=True)
class Document:
    stretches: list[Stretch]
    title: str = ""
    meta: dict[str, list[str]] = field(default_factory=dict)  # a page's <meta> tags, by name


def parse(reply: Download) -> Document:
    """A PDF, an HTML page or plain text."""
    header = Message()
    header["content-type"] = reply.headers.get("content-type", "text/html")
    kind, charset = header.get_content_type(), header.get_content_charset()
    try:
        if reply.body.startswith(b"%PDF-") or kind == "application/pdf":
            from inquiro.tools.retrieval.pdf import read_pdf

            document = Document(list(_sections_of(read_pdf(reply.body))))
        elif kind in ("text/html", "application/xhtml+xml"):
            from inquiro.tools.web.markup import read_html

            document = read_html(reply.body, charset)
        elif kind.startswith("text/") or kind.endswith(("json", "xml")):
            document = Document([Stretch(reply.body.decode(charset or "utf-8-sig", "replace"))])
        else:
            raise ToolError(f"It is {kind[:50]}; only web pages, PDFs and text can be read.")
    except LookupError:
        raise ToolError("The page names a character encoding that is not known.") from None
    if not any(stretch.text.strip() for stretch in document.stretches):
        raise ToolError("The page has no text; it may need a browser to run its scripts.")
    return document


def _sections_of(pages: list[str]) -> Iterator[Stretch]:
    """A PDF marks no headings, so take usual names, and numbered lines that come in order."""
    headings: tuple[str, ...] = ()
    last: tuple[int, ...] = (0,)
    for page, text in enumerate(pages, 1):
        lines: list[str] = []
        for line in map(str.strip, text.splitlines()):
            numbered = _NUMBERED.fullmatch(line)
            number = tuple(map(int, numbered[1].split("."))) if numbered else ()
            in_order = _follows(number, last)
            if in_order or _NAMED.fullmatch(line):
                if lines:
                    yield Stretch("\n".join(lines), headings, page)
                depth, last = (len(number), number) if in_order else (1, last)
                headings, lines = (*headings[: depth - 1], line), []
            lines.append(line)
        if lines:
            yield Stretch("\n".join(lines), headings, page)


def _follows(number: tuple[int, ...], last: tuple[int, ...]) -> bool:
    """After 2.1 can come 2.1.1, 2.2 or 3."""
    siblings = ((*last[:depth], last[depth] + 1) for depth in range(len(last)))
    return number == (*last, 1) or number in siblings
