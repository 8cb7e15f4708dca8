"""Aligned columns for a test, with whatever places their rows in time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.stats import time_axis
from inquiro.tools.tables.catalog import Scope
from inquiro.tools.tables.columns import Column, Wanted, read_columns
from inquiro.tools.tables.engine import NUMBERS

_MAX_AXES = 5


@dataclass(frozen=True)
class Rows:
    columns: list[Column]
    axes: list[Column]
    dropped: int = 0
    series: bool = False  # one row for each time, in order

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def notes(self) -> list[str]:
        return [note for column in self.columns for note in column.notes]

    @property
    def counts(self) -> str:
        return f"n = {len(self)} ({self.dropped} dropped as missing or infinite)"

    def take(self, rows: np.ndarray | slice) -> "Rows":
        columns, axes = (
            [replace(column, values=column.values[rows]) for column in group]
            for group in (self.columns, self.axes)
        )
        return replace(self, columns=columns, axes=axes)

    def only(self, *positions: int) -> "Rows":
        return replace(self, columns=[self.columns[at] for at in positions])

    def usable(self) -> "Rows":
        """The complete rows; in time order, if they are a series."""
        complete = np.logical_and.reduce([_present(column.values) for column in self.columns])
        rows = self if complete.all() else self.take(complete)
        rows = replace(rows, dropped=len(self) - len(rows))
        for axis in rows.axes:
            if (order := time_axis.series_order(axis)) is not None:
                return replace(rows.take(order), series=True)
        return rows


def _present(values: np.ndarray) -> np.ndarray:
    return values.astype(bool) if values.dtype == object else np.asarray(np.isfinite(values))


def read_rows(context: Context, table: str, wanted: Sequence[Wanted], where: str | None) -> Rows:
    """A column of None is the only numeric one beside the table's times."""
    fields = Scope(context).fields(table)
    rest = [f.name for f in fields if NUMBERS.fullmatch(f.type) and not time_axis.may_hold_times(f)]
    if len(rest) == 1:
        is_list = table in context.lists  # whose one column a model may call anything
        wanted = [(rest[0] if is_list else name or rest[0], kind) for name, kind in wanted]
    # A duration that is itself the outcome would look like a perfect trend once put in order.
    times = [
        field
        for field in fields
        if field.name.lower() != (wanted[0][0] or field.name).lower()
        and (time_axis.may_hold_times(field) or time_axis.may_hold_years(field))
    ][:_MAX_AXES]
    extra: list[Wanted] = [(field.name, "any") for field in times if not field.problem]
    columns = read_columns(context, table, [*wanted, *extra], where)
    axes = time_axis.axes(columns[len(wanted) :])
    if unread := [field for field in times if field.problem]:
        order = np.arange(float(len(columns[0].values)))
        axes.append(Column(unread[0].name, time_axis.ORDER, order, ()))
    return Rows(columns[: len(wanted)], axes)


def read_named(context: Context, table: str | None, names: list[str], where: str | None) -> Rows:
    """Numeric columns of one table or, with no table, one-series tables side by side."""
    if table is None and not all(name in context.tables or context.file(name) for name in names):
        if len(attached := context.attached("table")) != 1:
            raise ToolError(f"Name the table that holds {', '.join(names)}.")
        table = attached[0].name
    if table:
        return read_rows(context, table, [(name, "number") for name in names], where)
    each = [read_rows(context, name, [(None, "number")], where) for name in names]
    return side_by_side(each, names, filtered=bool(where))


def side_by_side(each: list[Rows], names: list[str], *, filtered: bool) -> Rows:
    """Single columns from different places, paired by position where that cannot be wrong."""
    if len({len(rows) for rows in each}) > 1:
        sizes = ", ".join(f"{name} has {len(r)}" for name, r in zip(names, each, strict=True))
        raise ToolError(f"The values do not pair up: {sizes}.")
    times = [rows.axes[0].values for rows in each if rows.axes]
    if filtered or not all(np.array_equal(t, times[0], equal_nan=True) for t in times):
        raise ToolError(
            "These values come from different rows, so their pairing is unknown. "
            "Join them into two columns of one table with query_data."
        )
    columns = [replace(r.columns[0], name=name) for name, r in zip(names, each, strict=True)]
    return Rows(columns, max((rows.axes for rows in each), key=len))
