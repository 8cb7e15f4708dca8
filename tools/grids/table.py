"""A series as a table that other tools can read, short enough to keep in the run record."""

import numpy as np

from inquiro.base.text import counted
from inquiro.tools.attachments import unused_name
from inquiro.tools.grids.quantity import Unit
from inquiro.tools.grids.times import (
    DAY,
    DAY_SECONDS,
    MONTH,
    YEAR,
    Stamps,
    Times,
    is_real_date,
    iso,
)
from inquiro.tools.grids.values import Floats
from inquiro.tools.output import Table

MAX_ROWS = 40_000  # over a century of days
_MEANS = ((1, ""), (DAY, "daily"), (MONTH, "monthly"), (YEAR, "yearly"), (1000 * YEAR, "1000-year"))


def series_table(
    name: str, variable: str, unit: Unit, times: Times, steps: slice, values: Floats
) -> tuple[Table, str]:
    """The table, and a line that says what it holds."""
    stamps, values, means = _shortened(times.stamps[steps], values)
    dates = [iso(stamp, times.has_clock and not means) for stamp in stamps.tolist()]
    column = unused_name(variable, {"time": None, "date": None})
    cells = [None if np.isnan(value) else value for value in values.tolist()]
    units = {column: unit.name} if unit.name else {}
    # Other tools read real dates only, so 30 February needs another clock.
    if all(map(is_real_date, np.unique(stamps // DAY * DAY).tolist())):
        table = Table(name, {"time": dates, column: cells}, units=units)
        columns = f"time, {column}"
    else:
        years = _decimal_years(stamps, times.calendar).tolist()
        content = {
            "time": years,
            column: cells,
            "date": [f"{date} {times.calendar}" for date in dates],
        }
        table = Table(name, content, units={"time": "year"} | units)
        columns = f"time (a decimal year), {column}, date (text)"
    rows = f"{len(dates)} {means} means, for brevity" if means else counted(len(dates), "row")
    return table, f"Table {name} holds the series ({rows}): {columns}."


def _shortened(stamps: Stamps, values: Floats) -> tuple[Stamps, Floats, str]:
    """The steps, or their means over the shortest unit that fits, dated by the first in each."""
    for unit, means in _MEANS:  # noqa: B007
        starts = np.flatnonzero(np.diff(stamps // unit, prepend=stamps[0] // unit - 1))
        if len(starts) <= MAX_ROWS:
            break
    counts = np.add.reduceat(~np.isnan(values), starts, dtype=float)
    counts[counts == 0] = np.nan
    return stamps[starts], np.add.reduceat(np.nan_to_num(values), starts) / counts, means


def _decimal_years(stamps: Stamps, calendar: str) -> Floats:
    february = 29 if calendar in ("all_leap", "366_day") else 28
    lengths = [30] * 12 if calendar == "360_day" else [31, february, *[31, 30, 31, 30, 31] * 2]
    days = np.cumsum([0, *lengths])[stamps // MONTH % 100 - 1] + stamps // DAY % 100 - 1
    seconds = stamps // 10_000 % 100 * 3600 + stamps // 100 % 100 * 60 + stamps % 100
    return np.asarray(stamps // YEAR + (days + seconds / DAY_SECONDS) / sum(lengths), float)
