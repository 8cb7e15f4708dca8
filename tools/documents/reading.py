"""A document as passages, each with its page, or its section and lines."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import chardet

from inquiro.base.errors import ToolError
from inquiro.tools.attachments import suffix_of
from inquiro.tools.documents import markup
from inquiro.tools.retrieval import pdf
from inquiro.tools.retrieval.passages import Passage, spans, split

MAX_TEXT_BYTES = 10_000_000

# One legacy encoding for each script: two for Latin letters cannot be told apart by a few symbols.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "cp932", "cp949"),
)
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff]")  # colours first


def read(path: Path) -> tuple[list[Passage], str]:
    """The passages, and a sentence on any part that has none. Raises a `ToolError` if all do."""
    suffix = suffix_of(path)
    most = pdf.MAX_BYTES if suffix == ".pdf" else MAX_TEXT_BYTES
    content = _content(path, most)
    if suffix == ".pdf" or content.startswith(b"%PDF-"):
        return _from_pages(pdf.read_pdf(content))
    found = chardet.detect(content, max_bytes=most, include_encodings=_ENCODINGS)
    if not found["encoding"]:
        raise ToolError("It is not a PDF, Markdown, text or LaTeX file.")
    text = _tidy(content.decode(found["encoding"], "replace"))
    if suffix == ".tex":
        text = markup.plain_latex(text)
    # Plain text may be a table of numbers, in which there is nothing to find by words.
    passages = [p for p in _from_text(text, suffix) if any(map(str.isalpha, p.text))]
    if not passages:
        raise ToolError("It holds no words.")
    return passages, ""


def _content(path: Path, most: int) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(most + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ToolError("The gzip file is damaged.") from error
    if len(content) > most:
        raise ToolError(f"It is larger than {most // 10**6} MB.")
    return content


def _tidy(text: str) -> str:
    """The text without what nobody sees, or would type in a quotation. Lines keep their numbers."""
    text = _INVISIBLE.sub("", re.sub("[\xa0\f\v]", " ", unicodedata.normalize("NFC", text)))
    return "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text))


def _from_pages(pages: list[str]) -> tuple[list[Passage], str]:
    passages = [p for number, page in enumerate(pages, 1) for p in split(page, f"page {number}")]
    if not (blank := [str(number) for number, page in enumerate(pages, 1) if not page]):
        return passages, ""
    listed = ", ".join(blank[:10]) + f" and {len(blank) - 10} more" * (len(blank) > 10)
    return passages, f"Pages with no text, which are blank or scanned: {listed}."


def _from_text(text: str, suffix: str) -> Iterator[Passage]:
    line = 1
    for title, section in _sections(text, suffix):
        for piece in (section[start:end] for start, end in spans(section)):
            first = line + piece[: len(piece) - len(piece.lstrip())].count("\n")
            last = first + piece.strip().count("\n")
            line += piece.count("\n")
            lines = f"lines {first}-{last}" if last > first else f"line {first}"
            yield Passage(piece.strip(), f"section {title}, {lines}" if title else lines)


def _sections(text: str, suffix: str) -> Iterator[tuple[str, str]]:
    """Titles and texts. A heading with nothing under it joins the section that follows."""
    titles, start = {0: ""} | markup.headings(text, suffix), 0
    for heading, end in pairwise([*titles, len(text)]):
        if end == len(text) or not markup.is_bare_heading(text[heading:end], suffix):
            yield titles[heading], text[start:end]
            start = end
