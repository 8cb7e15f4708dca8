"""Whether a table's rows are a time series, and in what order."""

import re

import numpy as np

from inquiro.tools.tables.columns import Column

_NAME = re.compile(
    r"(?:^|[\W_])(?:date|datetime|time|timestamp|year|yr|month|week|day|hour|epoch|[bhm]?jd|bkjd"
    r"|fecha|año|datum|jahr|année)s?(?:$|[\W_])|^t$",
    re.IGNORECASE,
)
_CALENDAR = (("year", "yr"), ("month", "mo", "mon"), ("day", "dy"), ("hour", "hr"))
_DAYS_A_YEAR = 365.2425


def named_like_time(name: str) -> bool:
    return name != "T" and bool(_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def calendar_part(name: str) -> int | None:
    return next((at for at, names in enumerate(_CALENDAR) if name.lower() in names), None)


def as_numbers(column: Column) -> Column | None:
    """Dates become decimal years. None if the column holds neither dates nor numbers."""
    values = column.values
    if values.dtype == object:
        try:
            values = values.astype("datetime64[us]")
        except ValueError:
            return None
    if values.dtype.kind != "M":
        return column
    days = (values - np.datetime64("2000-01-01")) / np.timedelta64(1, "D")
    return Column(column.name, "date", days / _DAYS_A_YEAR, column.notes)


def axes(candidates: list[Column]) -> list[Column]:
    """The ways to place the rows in time, best first. Dates are in years since 2000."""
    found = [axis for axis in map(as_numbers, candidates) if axis]
    parts = {calendar_part(axis.name): axis for axis in found if axis.unit != "date"}
    if 0 in parts and 1 in parts:
        used = [parts[at] for at in range(len(_CALENDAR)) if at in parts]
        a_year = (1, 12, 12 * 31, 12 * 31 * 24)
        years = sum(parts[at].values / a_year[at] for at in range(len(_CALENDAR)) if at in parts)
        found.insert(0, Column(" and ".join(c.name for c in used), "year", np.asarray(years), ()))
    return sorted(found, key=lambda axis: axis.unit != "date")


def series_order(axis: Column) -> np.ndarray | slice | None:
    """What puts the rows in time order, or None if the axis does not make them one series.

    Many rows for one time are a survey. Numbers in uneven steps are likelier to be a measured
    duration than a clock.
    """
    times = axis.values
    steps = np.diff(times)
    if not (ordered := bool((steps >= 0).all())):
        steps = np.diff(np.sort(times))
    if not len(steps) or np.mean(steps > 0) < 0.9:
        return None
    if axis.unit != "date" and np.mean(abs(steps / np.nanmedian(steps) - 1) < 0.25) < 0.6:
        return None
    return slice(None) if ordered else np.argsort(times, kind="stable")
