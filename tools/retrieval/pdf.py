"""The text of a PDF, page by page, as a reader would type it."""

import ctypes
import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from inquiro.base.errors import ToolError

MAX_BYTES = 200_000_000
MAX_PAGES = 3_000

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_LINE_END_HYPHEN = "\ufffe"  # PDFium's mark for a hyphen at which it joined two lines
_BROKEN_WORD = re.compile(rf"\b(\w+){_LINE_END_HYPHEN}(?=(\w+))")
# A break beside the small word in "signal-to-noise" or "state-of-the-art".
_IN_COMPOUND = re.compile(
    rf"(?:(?<=-of)|(?<=-to)|(?<=-the)){_LINE_END_HYPHEN}|{_LINE_END_HYPHEN}(?=(?:of|to|the)-)"
)
# Not NFKC, which would also turn 10² into 102.
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\xad]")
# TeX draws an accent as a character of its own, before its letter.
_ACCENTS = dict(zip("¨´ˆ˜ˇ˚", "\u0308\u0301\u0302\u0303\u030c\u030a", strict=True))
_LOOSE_ACCENT = re.compile(rf"([{''.join(_ACCENTS)}])([A-Za-zı])")
_AFTER_A_NUMBER = re.compile(r"(?<=\d)[-−–+]?\d|(?<=\d\.)\d")


def read_pdf(source: bytes | Path) -> list[str]:
    """One string for each page; it is empty where a page has no text.

    Raises:
        ToolError: The file is scanned, damaged, encrypted, or past `MAX_BYTES` or `MAX_PAGES`.
    """
    try:
        if (len(source) if isinstance(source, bytes) else source.stat().st_size) > MAX_BYTES:
            raise ToolError(f"The PDF is larger than {MAX_BYTES // 10**6} MB.")
        pages = _extract(source if isinstance(source, bytes) else source.read_bytes())
    except OSError as error:
        raise ToolError(f"The PDF cannot be read: {error.strerror}.") from error
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ToolError("The PDF is encrypted; save a copy without a password.") from error
        raise ToolError("The file is damaged, or is not a PDF.") from error
    pages = _join_broken_words([_clean(page) for page in pages])
    if not any(character.isalpha() for page in pages for character in page):
        raise ToolError("The PDF holds no text, so it is probably scanned; run OCR on it first.")
    return pages


def _extract(content: bytes) -> list[str]:
    with _PDFIUM, closing(pdfium.PdfDocument(content)) as document:
        if len(document) > MAX_PAGES:
            raise ToolError(f"The PDF has more than {MAX_PAGES:,} pages.")
        pages = []
        for page in document:
            with closing(page), closing(page.get_textpage()) as characters:
                pages.append(_mark_exponents(characters))
        return pages


def _mark_exponents(characters: pdfium.PdfTextPage) -> str:
    """The page's text, with ^ before raised digits: 10⁵ would otherwise read as 105."""

    def baseline(position: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(characters, index(position), x, y)
        return y.value

    def size(position: int) -> float:
        return float(raw.FPDFText_GetFontSize(characters, index(position)))

    def index(position: int) -> int:
        return int(raw.FPDFText_GetCharIndexFromTextIndex(characters, position))

    def mark(found: re.Match[str]) -> str:
        here = found.start()
        raised = size(here) < 0.9 * size(here - 1) and baseline(here) > baseline(here - 1) + 1
        return f"^{found[0]}" if raised else found[0]

    return _AFTER_A_NUMBER.sub(mark, characters.get_text_range())


def _clean(page: str) -> str:
    page = _IN_COMPOUND.sub("-", _CONTROLS.sub("", page).translate(_LIGATURES))
    page = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], page)
    return unicodedata.normalize("NFC", page).strip()


def _join_broken_words(pages: list[str]) -> list[str]:
    """Undo hyphenation. The rest of the document shows which hyphens belong to their word."""
    whole = re.sub(rf"\b\w+{_LINE_END_HYPHEN}\w+", " ", "\n".join(pages).lower())
    seen = Counter(re.findall(r"\w+", whole))
    seen.update("-".join(pair) for pair in re.findall(r"\b(\w+)-(?=(\w+))", whole))

    def join(found: re.Match[str]) -> str:
        left, right = found[1].lower(), found[2].lower()
        joined, hyphenated = seen[left + right], seen[f"{left}-{right}"]
        if not (left[-1] + right[0]).isalpha():  # never make one number out of a range
            keep = True
        elif joined or hyphenated:
            keep = hyphenated > joined
        else:
            two_words = all(len(part) > 3 and seen[part] for part in (left, right))
            new_case = found[1][-1].isupper() != found[2][0].isupper()
            keep = two_words or new_case
        return found[1] + "-" * keep

    return [_BROKEN_WORD.sub(join, page).replace(_LINE_END_HYPHEN, "-") for page in pages]
