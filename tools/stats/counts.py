"""A table of counts, from rows of categories, from totals, or as the user wrote it."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.stats import dependence, labels
from inquiro.tools.stats.arguments import Given
from inquiro.tools.stats.rows import read_rows
from inquiro.tools.stats.samples import given_rows
from inquiro.tools.tables.columns import Wanted


@dataclass(frozen=True)
class Counts:
    cells: np.ndarray
    rows: list[str]
    columns: list[str]
    title: str = "the rows and columns"
    one_way: bool = False
    dropped: int = 0
    notes: tuple[str, ...] = ()
    inflation: float = 1.0  # of chi-squared, by autocorrelation

    @property
    def n(self) -> int:
        return int(self.cells.sum())

    def without_empty(self) -> "Counts":
        rows, columns = self.cells.sum(axis=1) > 0, self.cells.sum(axis=0) > 0
        if rows.all() and columns.all():
            return self
        return replace(
            self,
            cells=self.cells[rows][:, columns],
            rows=list(compress(self.rows, rows)),
            columns=list(compress(self.columns, columns)),
            notes=(*self.notes, "Rows and columns with no counts were left out."),
        )


def of_typed(context: Context, typed: list[Given]) -> Counts:
    try:
        rows = [given_rows(context, row).columns[0].values for row in typed]
    except ToolError:
        if not all(isinstance(row, list) for row in typed):
            raise
        # The user may have written the whole table as one list.
        context.require_known_list([x for row in typed if isinstance(row, list) for x in row])
        rows = [np.array(row, dtype=float) for row in typed]
    if len({len(row) for row in rows}) > 1 or max(len(rows), len(rows[0])) > labels.MAX_LEVELS:
        raise ToolError(f"Give up to {labels.MAX_LEVELS} rows of counts, all of one length.")
    row_names = [f"row {at + 1}" for at in range(len(rows))]
    column_names = [f"column {at + 1}" for at in range(len(rows[0]))]
    return Counts(_whole(np.array(rows)), row_names, column_names, one_way=len(rows) == 1)


def of_table(
    context: Context, table: str, factors: list[str], totals: list[str], where: str | None
) -> Counts:
    if table in context.lists:
        return of_typed(context, [context.lists[table].values])
    if not (len(factors) == 1 or (len(set(factors)) == len(factors) == 2 and len(totals) < 2)):
        raise ToolError(
            "Give one or two factors. If rows are totals, also give one of count_columns, "
            "or one factor and a count column for each outcome."
        )
    wanted: list[Wanted] = [(name, "label") for name in factors]
    rows = read_rows(context, table, wanted + [(name, "number") for name in totals], where).usable()
    if not len(rows):
        raise ToolError(f"The test cannot apply: {table} has {rows.counts}.")
    levels, places = zip(*map(labels.encode, rows.columns[: len(factors)]), strict=True)
    shape = [len(found) for found in levels]
    cell = np.ravel_multi_index(places, shape)
    weights = [_whole(column.values) for column in rows.columns[len(factors) :]]
    each = weights or [np.ones(len(rows))]
    sums = [np.bincount(cell, weight, math.prod(shape)).astype(np.int64) for weight in each]
    if len(factors) == 2:
        counts = Counts(sums[0].reshape(shape), levels[0], levels[1], " and ".join(factors))
    elif len(totals) > 1:
        counts = Counts(np.array(sums).T, levels[0], totals, f"{factors[0]} and the outcome")
    else:
        counts = Counts(np.array(sums), factors, levels[0], one_way=True)
    inflation = _inflation(places) if rows.series and not totals else 1.0
    return replace(counts, dropped=rows.dropped, notes=tuple(rows.notes), inflation=inflation)


def _inflation(places: tuple[np.ndarray, ...]) -> float:
    """Judged by the runs of each factor's most persistent category."""
    runs = [
        max(((found == at).astype(float) for at in np.unique(found)), key=dependence.lag_one)
        for found in places
    ]
    return dependence.inflation(runs[0]) if len(runs) == 1 else dependence.joint_inflation(*runs)


def _whole(values: np.ndarray) -> np.ndarray:
    if not ((values >= 0) & (values < 1e12) & (values == np.round(values))).all():
        raise ToolError("Counts must be whole numbers from zero up, not shares or percentages.")
    return values.astype(np.int64)
