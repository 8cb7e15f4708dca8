"""Columns of a table as NumPy arrays, for statistics and plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.tables import cells
from inquiro.tools.tables.catalog import Scope, find_field, listing, notes_on
from inquiro.tools.tables.engine import INTEGERS, NUMBERS, TIMES, identifier, literal
from inquiro.tools.tables.model import Field
from inquiro.tools.tables.syntax import Query

Kind = Literal["number", "label", "any"]
Wanted = tuple[str | None, Kind]


@dataclass(frozen=True)
class Column:
    name: str  # as the table spells it
    unit: str  # "" if unknown
    values: np.ndarray  # float64 with NaN, datetime64[us] with NaT, or objects: str or None
    notes: tuple[str, ...]  # what was left out and why


def read_columns(
    context: Context, table: str, wanted: Sequence[Wanted], where: str | None = None
) -> list[Column]:
    """The wanted columns of the rows that satisfy `where`, aligned and in file order.

    A column of None is the table's only column, or its only numeric one. "number" also parses
    numbers that are stored as text; "any" gives numbers, times or labels, as the column is.
    """
    scope = Scope(context)
    every = scope.fields(table)
    if not scope.datasets:
        raise ToolError(f"{table} holds only values that were typed into SQL. Name real data.")
    fields = [_pick(table, every, name) for name, _ in wanted]
    selected = [_select(field, kind) for field, (_, kind) in zip(fields, wanted, strict=True)]
    columns = ", ".join(f"{value} AS _{place}" for place, value in enumerate(selected))
    sql = f"SELECT {columns} FROM {identifier(table)}"
    condition = Query("")
    if where and where.strip():
        condition = _condition(scope, table, where)
        sql += f" WHERE (\n{where}\n)"
    arrays = scope.run(sql, None, tame=condition.tame).values
    if condition.sql and not len(arrays[0]):
        raise ToolError(
            f"No row of {table} satisfies {where}.{_hint(scope, table, every, condition)}"
        )
    shared = [*scope.notes, *notes_on([f for f in scope.used(condition) if f.left_out])]
    if scope.operands:
        shared.append(f"{table} was computed with typed numbers: {', '.join(scope.operands)}.")
    return [
        Column(field.name, field.unit, _filled(array), tuple(dict.fromkeys(_notes(field) + shared)))
        for field, array in zip(fields, arrays, strict=True)
    ]


def _pick(table: str, fields: list[Field], name: str | None) -> Field:
    if name is not None:
        return find_field(table, fields, name)
    numeric = [field for field in fields if NUMBERS.fullmatch(field.type)]
    if len(fields) > 1 and len(numeric) != 1:
        raise ToolError(f"Name a column of {table}: {listing([field.name for field in fields])}.")
    return (numeric or fields)[0]


def _select(field: Field, kind: Kind) -> str:
    column = identifier(field.name)
    numeric = NUMBERS.fullmatch(field.type)
    if field.problem:
        raise ToolError(f"{field.name}: {field.problem}")
    if kind == "any" and TIMES.fullmatch(field.type):
        return f"{column}::TIMESTAMP"
    if kind == "label" or (kind == "any" and not numeric):
        if numeric and not INTEGERS.fullmatch(field.type):
            return rf"regexp_replace({column}::VARCHAR, '\.0+$', '')"
        return f"{column}::VARCHAR"
    if numeric or field.type == "BOOLEAN":
        return f"coalesce({column}::DOUBLE, 'NaN'::DOUBLE)"
    if field.type != "VARCHAR":
        raise ToolError(f"{field.name} holds values of type {field.type}, not numbers.")
    before, after = f"{field.name} holds text such as '", f"', not numbers. {field.stray}"
    refusal = f"error({literal(before)} || left({column}, 40) || {literal(after)})"
    missing = f"regexp_full_match({column}, {literal(cells.MISSING)})"
    return f"coalesce(try_cast({column} AS DOUBLE), CASE WHEN NOT {missing} THEN {refusal} END)"


def _condition(scope: Scope, table: str, where: str) -> Query:
    """Check that `where` is one condition: without its brackets too, it must be valid SQL."""
    start = f"SELECT 1 FROM {identifier(table)} WHERE"
    scope.admit(f"{start} {where}")
    return scope.admit(f"{start} (\n{where}\n)")


def _hint(scope: Scope, table: str, fields: list[Field], condition: Query) -> str:
    """What the columns in a condition do hold."""
    hints = []
    for field in [field for field in fields if field.name.lower() in condition.columns][:3]:
        column = identifier(field.name)
        if field.type == "VARCHAR":
            sql = f"SELECT DISTINCT {column} FROM {identifier(table)} WHERE {column} IS NOT NULL"
            found = scope.run(f"{sql} ORDER BY 1 LIMIT 13", 13).values
            labels = ", ".join(repr(label[:40]) for (label,) in found[:12])
            hints.append(f" {field.name} holds {labels}{', and more' * (len(found) > 12)}.")
        else:
            sql = f"SELECT min({column}), max({column}) FROM {identifier(table)}"
            hints.append(" {} runs from {} to {}.".format(field.name, *scope.run(sql, 1).values[0]))
    return "".join(hints)


def _notes(field: Field) -> list[str]:
    return [f"{field.name}: {note}" for note in (*field.left_out, *field.notes)]


def _filled(array: np.ndarray) -> np.ndarray:
    if type(array) is np.ndarray:
        return array
    values, mask = np.array(array), np.ma.getmaskarray(array)
    values[mask] = {"f": np.nan, "M": np.datetime64("NaT")}.get(values.dtype.kind)
    return values
