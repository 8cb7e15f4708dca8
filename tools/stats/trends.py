"""The `trend` tool's work."""

from dataclasses import replace

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Json, Output
from inquiro.tools.stats import dependence, least_squares, time_axis
from inquiro.tools.stats.arguments import Reference
from inquiro.tools.stats.regression import coefficient_test, require_fittable
from inquiro.tools.stats.rows import Rows, read_rows
from inquiro.tools.stats.samples import dependence_note, names_of
from inquiro.tools.stats.verdict import describe, report
from inquiro.tools.tables.catalog import Scope
from inquiro.tools.tables.columns import Column, Wanted


def run(context: Context, source: Reference, time: str | None) -> Output:
    rows, notes = _one_row_a_time(_read(context, source, time))
    require_fittable(rows, rows.columns)
    values, times = rows.columns
    [name], alpha = names_of(context, [source], [values]), context.alpha
    fit = least_squares.fit(times.values, values.values, series=True)
    step = _step(times)
    per = f"{values.unit} per {step}".strip()
    result = coefficient_test(fit, 1, f"Linear trend ({per})", alpha)
    slope = result.statistic
    direction = f"{name} {'rises' if slope > 0 else 'falls'} over time"
    finding = result.verdict(alpha, direction, f"{name} has a trend")
    span = float(np.ptp(times.values))
    figures: Json = {"slope": slope} | result.figures
    changes = {
        "slope_per_decade": 10 * slope if step == "year" else None,
        "fitted_change_over_the_period": slope * span,
        "last_minus_first": values.values[-1] - values.values[0],
        "mean": values.values.mean(),
        "r_squared": fit.r_squared,
    }
    lag_one = 0.0 if fit.exact else dependence.lag_one(fit.residuals)
    if fit.inflation[1] > 1:
        notes.append(dependence_note("the residuals", fit.residuals, fit.inflation[1]))
    elif len(rows) < dependence.MIN_LENGTH:
        notes.append("The series is too short to show autocorrelation; none is assumed.")
    else:
        notes.append("The residuals show no clear autocorrelation.")
    start, end = (time_axis.show(times, at) for at in (0, -1))
    lines = [
        f"{describe(figures, alpha)}.",
        f"{name}, {times.name} from {start} to {end}: {rows.counts}, {describe(changes, alpha)}.",
    ]
    data = result.data(alpha) | figures | changes | {"unit": per, "start": start, "end": end}
    data |= {"n": len(rows), "dropped": rows.dropped, "effective_n": len(rows) / fit.inflation[1]}
    data["lag1_autocorrelation"] = lag_one
    return report(finding, [*lines, *notes, *rows.notes], data, [result], alpha)


def _read(context: Context, source: Reference, time: str | None) -> Rows:
    """The complete rows, as values and times."""
    wanted: list[Wanted] = [(source.column, "number")]
    if time and source.table not in context.lists:
        wanted.append((time, "any"))
    rows = read_rows(context, source.table, wanted, source.where)
    axis: Column | None
    if len(wanted) == 2:
        axis = time_axis.as_axis(rows.columns[1])
    elif len(Scope(context).fields(source.table)) == 1:
        positions = np.arange(1.0, len(rows) + 1)
        axis = Column("position", "step", positions, ())
    else:
        axis = next((axis for axis in rows.axes if axis.unit != time_axis.ORDER), None)
    if axis is None or axis.unit == time_axis.ORDER:
        raise ToolError(f"Give time: a column of {source.table} that holds dates or numbers.")
    return Rows([rows.columns[0], axis], []).usable()


def _one_row_a_time(rows: Rows) -> tuple[Rows, list[str]]:
    """In time order. Rows that share a time share its chance ups and downs, so they count once."""
    values, times = rows.columns
    moments, which, sizes = np.unique(times.values, return_inverse=True, return_counts=True)
    means = np.bincount(which, values.values) / sizes
    merged = replace(rows, columns=[replace(values, values=means), replace(times, values=moments)])
    note = f"The {len(rows)} rows were averaged for each of {len(moments)} values of {times.name}."
    return merged, [note] if len(moments) < len(rows) else []


def _step(times: Column) -> str:
    if times.unit == time_axis.DATES or time_axis.calendar_part(times.name) == "year":
        return "year"
    return times.unit or f"unit of {times.name}"
