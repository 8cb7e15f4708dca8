"""Columns of a table as NumPy arrays, for statistics and plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import duckdb
import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context

Wanted = tuple[str | None, Literal["number", "label", "any"]]


@dataclass(frozen=True)
class Column:
    name: str  # as the table spells it
    unit: str  # "" if unknown
    values: np.ndarray  # float64 with NaN, datetime64[us] with NaT, or objects: str or None
    notes: tuple[str, ...]  # what was left out and why


def read_columns(
    context: Context, table: str, wanted: Sequence[Wanted], where: str | None = None
) -> list[Column]:
    """The wanted columns of the rows that satisfy `where`, aligned and in file order."""
    db = duckdb.connect()
    made = {name.lower(): found for name, found in context.tables.items()}.get(table.lower())
    if made:
        parts = ", ".join(f'unnest(?) AS "{name}"' for name in made.columns)
        db.execute(f"CREATE TABLE t AS SELECT {parts}", list(made.columns.values()))
    elif (file := context.file(table)) and file.path:
        db.execute("CREATE TABLE t AS FROM read_csv(?, nullstr=['', 'NA'])", [str(file.path)])
    else:
        names = ", ".join([*context.tables, *(f.name for f in context.attached("table"))])
        raise ToolError(f"There is no table {table!r}. Tables: {names}.")
    rows = db.sql(f"FROM t WHERE {where or 'true'}")
    types = {name: str(kind) for name, kind in zip(rows.columns, rows.types, strict=True)}
    columns = []
    for asked, kind in wanted:
        name = {n.lower(): n for n in types}.get((asked or rows.columns[-1]).lower())
        if name is None:
            raise ToolError(f"{table} has no column {asked!r}. Columns: {', '.join(types)}.")
        if kind == "label" or (kind == "any" and types[name] == "VARCHAR"):
            cast, dtype = "VARCHAR", "O"
        elif kind == "any" and types[name] in ("DATE", "TIMESTAMP"):
            cast, dtype = "TIMESTAMP", "M8[us]"
        else:
            cast, dtype = "DOUBLE", "f8"
        values = np.array([row[0] for row in rows.select(f'"{name}"::{cast}').fetchall()], dtype)
        columns.append(Column(name, made.units.get(name, "") if made else "", values, ()))
    return columns
