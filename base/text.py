"""Text from outside, made safe to store and to show."""

import operator
import re
from itertools import compress, count

# Control characters, and the invisible marks that reorder the text around them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def well_formed(text: str) -> str:
    """The text with no lone surrogate, which UTF-8 cannot hold and providers reject."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """The text with escape codes spelled out, so that a terminal shows and does not obey them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int) -> str:
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width and len(text) <= width * 4 else f"{line[: width - 1]}…"


def counted(amount: float, noun: str) -> str:
    return f"{amount:.15g} {noun}{'s' * (amount != 1)}"


def shared_start(first: str, second: str) -> int:
    """How many characters the two begin with in common."""
    differences = compress(count(), map(operator.ne, first, second))
    return next(differences, min(len(first), len(second)))
