"""Values and rows as the model sees them."""

from collections.abc import Sequence
from typing import Any

from inquiro.base.text import counted
from inquiro.tools.output import number

_CELL_WIDTH = 60


def shown(value: Any, width: int = _CELL_WIDTH) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # Times and other large values with small differences need all their digits.
        return f"{value:.15g}" if 1e5 <= abs(value) < 1e15 else number(value)
    text = "".join(c if c.isprintable() or c == "\u200d" else " " for c in str(value)[: width + 1])
    return text if len(text) <= width else f"{text[:width]}…"


def row_lines(rows: Sequence[Sequence[Any]], width: int = _CELL_WIDTH) -> list[str]:
    return [" | ".join(shown(value, width) for value in row) for row in rows]


def capped(notes: list[str], limit: int = 8) -> list[str]:
    more = len(notes) - limit
    rest = [f"{counted(more, 'more note')}; inspect_data shows those of the columns that you name."]
    return notes[:limit] + rest * (more > 0)
