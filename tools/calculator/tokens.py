"""An expression's text as tokens."""

import re
from itertools import pairwise
from typing import NamedTuple

from inquiro.base.errors import ToolError

MAX_LENGTH = 10_000
_SPELLINGS = str.maketrans("−–×·⋅÷", "--***/")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_TOKEN = re.compile(
    r"""(?P<space>\s*)(?:
        (?P<number>(?:\d+(?:_\d{3})*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)
      | (?:(?:math|np|numpy|statistics)\.)?(?P<name>(?:Δ?°)?[^\W\d]\w*|°)
      | (?P<sign>\*\*|//|->|\S)
    )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str  # "number", "name", "sign" or "end"
    text: str
    spaced: bool = False  # whether a space comes before it


def tokens(expression: str) -> list[Token]:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is longer than {MAX_LENGTH:,} characters.")
    text = expression.translate(_SPELLINGS).rstrip("=? \t\r\n").rstrip()
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+", lambda raised: "^" + raised[0].translate(_RAISED), text)
    found = [
        Token(kind, match[kind], bool(match["space"]))
        for match in _TOKEN.finditer(text)
        if (kind := match.lastgroup)
    ]
    return [*found, Token("end", "")]


def check_commas(around: list[tuple[Token, Token]], *, pair_is_usual: bool) -> None:
    """Refuse a list whose commas, given by the tokens around each, may be inside its numbers."""
    for before, after in around:
        if after.spaced or before.kind != "number" or after.kind != "number":
            continue
        thousands = re.fullmatch(r"\d{1,3},\d{3}(\.\d*)?", f"{before.text},{after.text}")
        mixed = any(a.spaced != b.spaced for (_, a), (_, b) in pairwise(around))
        padded = re.match(r"0\d", after.text)
        if padded or (mixed and before.text.isdigit()) or (thousands and not pair_is_usual):
            raise ambiguous_comma(before, after)


def ambiguous_comma(before: Token, after: Token) -> ToolError:
    return ToolError(
        f"The comma in {before.text},{after.text} is ambiguous. Write numbers with a decimal "
        "point and no thousands separator, and put a space after each comma in a list."
    )
