"""A table on its way in (`Raw`), once stored (`Dataset`), and the choices that steer reading."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from inquiro.tools.tables.engine import identifier, literal, parquet

MAX_COLUMNS = 5000
_WORDS = re.compile(r"raw|numbers|negatives|dmy|mdy|ymd|decimal_comma|decimal_point|header_\d+")
OPTIONS = (
    "A name may end in __raw, __numbers, __negatives, __dmy, __mdy, __ymd, __decimal_comma, "
    "__decimal_point or __header_N."
)


@dataclass(frozen=True)
class Options:
    """What follows a table's name, each part after two underscores: `book__Sheet2__dmy`."""

    words: tuple[str, ...] = ()
    part: str = ""  # a sheet, or one table of a FITS or VOTable file

    @classmethod
    def parse(cls, parts: Iterable[str]) -> Self:
        lowered = [part.lower() for part in parts]
        words = {part for part in lowered if _WORDS.fullmatch(part)}
        return cls(tuple(sorted(words)), "_".join(p for p in lowered if p not in words))

    @property
    def header(self) -> int | None:
        """The line that holds the columns' names; 0 if none does."""
        lines = [word.removeprefix("header_") for word in self.words if word.startswith("header_")]
        return int(lines[0]) if lines else None


@dataclass
class Field:
    name: str  # "" until `Dataset` is made, if the file gives none
    unit: str = ""
    about: str = ""  # the file's own description
    type: str = "VARCHAR"
    stored: str = ""  # its column in the Parquet file
    plain: str = ""  # SQL for the values as written, over the stored columns
    screened: str = ""  # the same without missing-value codes and limits, if there are any
    left_out: list[str] = field(default_factory=list)  # sentences on what `screened` drops
    notes: list[str] = field(default_factory=list)
    problem: str = ""  # why the column cannot be used until the user settles how to read it
    stray: str = ""  # why a column that is mostly numbers or dates is text

    @property
    def sql(self) -> str:
        if self.problem:  # DuckDB raises this only for a query that uses the column
            return f"error({literal(f'{self.name}: {self.problem}')})::VARCHAR"
        return self.screened or self.plain


@dataclass
class Raw:
    """What a reader found. Text is not yet interpreted.

    Attributes:
        relation: SQL for the rows, as columns c0, c1, ... It may deliver the text columns whose
            indices it is given as DOUBLE instead, failing on any cell that is no plain number.
        sample: Some values of each column, if the reader has them at hand.
        semicolons: The delimiter is the one that goes with decimal commas.
    """

    fields: list[Field]
    relation: Callable[[Collection[int]], str]
    comments: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sample: list[list[str]] | None = None
    semicolons: bool = False


@dataclass(frozen=True)
class Dataset:
    path: Path  # a Parquet file
    fields: list[Field]
    comments: list[str]
    notes: list[str]

    @property
    def select(self) -> str:
        """The SQL of the table as tools see it."""
        columns = (f"{field.sql} AS {identifier(field.name)}" for field in self.fields)
        return f"SELECT {', '.join(columns)} FROM {parquet(self.path)}"
