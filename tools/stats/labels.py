"""A column of categories."""

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.tables.columns import Column

MAX_LEVELS = 60


def encode(column: Column, wanted: list[str] | None = None) -> tuple[list[str], np.ndarray]:
    """The categories, sorted or as `wanted`, and each row's place among them (-1 for none)."""
    found = sorted(set(column.values) - {None}, key=_order)
    levels = [_match(column.name, found, label) for label in wanted] if wanted else found
    if len(set(levels)) < len(levels):
        raise ToolError("Name each group once.")
    if len(levels) > MAX_LEVELS:
        raise ToolError(
            f"{column.name} has {len(levels)} different values, and the limit is {MAX_LEVELS}. "
            "Choose some of them, or bin them with query_data."
        )
    places = dict.fromkeys([*found, None], -1) | {level: at for at, level in enumerate(levels)}
    return levels, np.fromiter(map(places.get, column.values), np.int8, len(column.values))


def _match(column: str, found: list[str], label: str) -> str:
    alike = [label] if label in found else [x for x in found if _order(x) == _order(label)]
    if len(alike) != 1:
        raise ToolError(f"{column} has no value {label!r}. It has: {', '.join(found[:30])}.")
    return alike[0]


def _order(label: str) -> tuple[float, str]:
    """Numbers by value, then words in any letter case."""
    if label.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(label), ""
    return np.inf, label.casefold()
