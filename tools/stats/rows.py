"""Aligned columns for a test, with whatever places their rows in time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.stats import dependence, time_axis
from inquiro.tools.tables.catalog import Scope
from inquiro.tools.tables.columns import Column, Wanted, read_columns
from inquiro.tools.tables.engine import NUMBERS

_MAX_AXES = 5
_SCREENED = 100_000


@dataclass(frozen=True)
class Rows:
    columns: list[Column]
    axes: list[Column]
    dropped: int = 0
    series: bool = False  # a time series, in order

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
            if rows._may_depend(axis) and (order := time_axis.series_order(axis)) is not None:
                return replace(rows.take(order), series=True)
        return rows

    def _may_depend(self, axis: Column) -> bool:
        """Ordering millions of rows is slow, so first see whether the earliest show any memory."""
        if len(self) < 4 * _SCREENED or any(c.values.dtype == object for c in self.columns):
            return True
        early = np.flatnonzero(axis.values < np.partition(axis.values, _SCREENED)[_SCREENED])
        early = early[time_axis.time_order(axis.values[early])]
        return not len(early) or any(
            dependence.inflation(c.values[early]) > 1 for c in self.columns
        )


def _present(values: np.ndarray) -> np.ndarray:
    return values.astype(bool) if values.dtype == object else np.asarray(np.isfinite(values))


def read_rows(context: Context, table: str, wanted: Sequence[Wanted], where: str | None) -> Rows:
    """A column of None is the only numeric one, or the only one beside the table's times."""
    fields = Scope(context).fields(table)
    numeric = [field for field in fields if NUMBERS.fullmatch(field.type)]
    values = (
        [field for field in numeric if not time_axis.may_hold_times(field)] or numeric or fields
    )
    if len(values) == 1:
        only = values[0].name
        is_list = table in context.lists  # whose one column a model may call anything
        wanted = [(only if is_list else name or only, kind) for name, kind in wanted]
    # A duration that is itself the sample would look like a perfect trend once put in order.
    measured = [str(name).lower() for name, kind in wanted if kind == "number"]
    times = [
        field
        for field in fields
        if [field.name.lower()] != measured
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
    rows = side_by_side(each, filtered=bool(where))
    renamed = [replace(c, name=name) for c, name in zip(rows.columns, names, strict=True)]
    return replace(rows, columns=renamed)


def side_by_side(each: list[Rows], *, filtered: bool) -> Rows:
    """Single columns from different places, paired by position where that cannot be wrong."""
    if len({len(rows) for rows in each}) > 1:
        sizes = " and ".join(str(len(rows)) for rows in each)
        raise ToolError(f"Samples of {sizes} values do not pair up.")
    times = [rows.axes[0].values for rows in each if rows.axes]
    if filtered or not all(np.array_equal(t, times[0], equal_nan=True) for t in times):
        raise ToolError(
            "These values come from different rows, so their pairing is unknown. "
            "Join them into two columns of one table with query_data."
        )
    return Rows([rows.columns[0] for rows in each], max((rows.axes for rows in each), key=len))
