"""Files that hold several tables: a workbook's sheets, the extensions of a FITS file."""

import re
from collections.abc import Sequence

from inquiro.base.errors import ToolError
from inquiro.tools.tables.model import Options


def suffixes(titles: Sequence[str]) -> list[str]:
    """What to put after the table's name and two underscores to reach each part."""
    made: list[str] = []
    for place, title in enumerate(titles, 1):
        suffix = re.sub(r"[\W_]+", "_", title).strip("_")
        clashes = (
            not suffix or suffix.lower() in map(str.lower, made) or not Options.parse([suffix]).part
        )
        made.append(f"{suffix}_{place}".lstrip("_") if clashes else suffix)
    return made


def find_part(titles: Sequence[str], wanted: str) -> int:
    for place, suffix in enumerate(suffixes(titles)):
        if suffix.lower() == re.sub(r"[\W_]+", "_", wanted).strip("_"):
            return place
    raise ToolError(f"it has no part {wanted!r}. It has: {_listing(titles)}.")


def part_notes(titles: Sequence[str], chosen: int) -> list[str]:
    if len(titles) == 1:
        return []
    return [
        f"This is {titles[chosen]!r}, one of {len(titles)} sheets or tables in the file. To choose "
        f"one, add to the table's name: {_listing(titles)}."
    ]


def _listing(titles: Sequence[str]) -> str:
    return ", ".join(f"__{suffix}" for suffix in suffixes(titles))
