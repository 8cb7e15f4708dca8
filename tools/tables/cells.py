"""How numbers, dates and missing values are spelled. Python and DuckDB share these patterns."""

import re
import unicodedata
from collections.abc import Collection

from inquiro.tools.tables.engine import literal

# In a column of labels, "None", "Na" and "-" may be labels, so fewer spellings mean missing.
MISSING_LABELS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
MISSING = (
    r"(?i:|n/?a|n\.a\.?|<na>|[-+]?nan|nat|null|none|missing|\\N|-+|—|\.+|\?+|\*+"
    r"|#(?:n/a|div/0!|value!|ref!|name\?|num!|null!|spill!|calc!))"
)
LIMIT = r"[<>]=?|≤|≥"
EXPONENT = r"(?:[eEdD][-+]?\d+)?"
UNIT = r"(?: ?[%‰°℃][A-Za-z]?| [A-Za-zµμΩÅ€$£][A-Za-z0-9µμΩÅ/²³^·. -]{0,14})"
CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
ISO_DATE = r"\d{4}-\d\d?-\d\d?"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}"

_BLANKS = " \t\r\n\x00\u00a0\ufeff"
_ODD, _USUAL = "０１２３４５６７８９．−–’\u00a0\u202f\u2009", "0123456789.--'   "
_TRANSLATION = str.maketrans(_ODD, _USUAL)
_MISSING = re.compile(MISSING)
_VALUE = re.compile(
    rf"(?:{LIMIT})? ?[-+(]?[$€£]?(?:[.,]?\d(?:[-+/:.,' \dTZ]*\d)?\.?{EXPONENT}|(?i:inf|infinity))"
    rf"[-)Z]?{UNIT}?|(?:\d\d?[ -]{MONTH}|{MONTH} \d\d?),?[ -]\d\d(?:\d\d)?(?: {CLOCK})?",
    re.ASCII,
)


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip(_BLANKS).replace("\u00a0", " "))


def tidy_sql(column: str) -> str:
    blanks = " || ".join(f"chr({ord(blank)})" for blank in _BLANKS)
    return f"nfc_normalize(replace(trim({column}, {blanks}), chr(160), ' '))"


def plain(cell: str) -> str:
    """The cell with ordinary digits, signs and spaces."""
    return cell.strip(_BLANKS).translate(_TRANSLATION)


def plain_sql(column: str) -> str:
    return f"translate({tidy_sql(column)}, {literal(_ODD)}, {literal(_USUAL)})"


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(plain(cell)))


def is_value(cell: str) -> bool:
    """Whether the cell looks like a number or a time in any spelling, rather than a name."""
    return len(cell) < 80 and bool(_VALUE.fullmatch(plain(cell)))


def are_codes(labels: Collection[str]) -> bool:
    """Whether the labels are mostly two capitals, among which NA is Namibia or North America."""
    others = set(labels) - {"", "NA"}
    codes = sum(bool(re.fullmatch("[A-Z]{2}", label)) for label in others)
    return codes >= 2 and 2 * codes >= len(others)


def is_word(cell: str) -> bool:
    return not is_value(cell) and not is_missing(cell)
