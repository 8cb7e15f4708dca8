"""Whether a table's rows are a time series, and in what order."""

import re
from dataclasses import replace

import numpy as np

from inquiro.tools.output import number
from inquiro.tools.tables.columns import Column
from inquiro.tools.tables.engine import NUMBERS, TIMES
from inquiro.tools.tables.model import Field

DATES = "date"  # the unit of an axis of dates, which counts years from _ORIGIN
ORDER = "row"  # that of one whose times cannot be read, so that only the file's order is known
_ORIGIN = np.datetime64("2000-01-01")
_DAYS_A_YEAR = 365.2425
_MANY_DATES = 20
_CLOCKS = re.compile(
    r"\b(date|datetime|timestamp|year|yr|epoch|(m|b|h|bk)?jd|fecha|año|datum|jahr)\b"
)
_DURATIONS = re.compile(r"\b(time|years|(month|week|day|hour)s?|tiempo|zeit)\b")
_BIRTHS = re.compile(r"birth|\b(born|dob)\b")  # these order people by age, not readings by time
_CALENDAR = {
    "year": ("yr", "año", "jahr"),
    "quarter": ("qtr",),
    "month": ("mo", "mon", "mes", "monat"),
    "week": ("wk",),
    "day": ("dy", "día", "tag", "doy", "yday", "day of year", "julian day"),
    "hour": ("hr",),
}
_ORDINALS = {
    name: place
    for names in ("jan feb mar apr may jun jul aug sep oct nov dec", "q1 q2 q3 q4")
    for place, name in enumerate(names.split(), start=1)
}
_UNNAMED = re.compile(r"column[1-3]")


def may_hold_times(field: Field) -> bool:
    words = _words(field.name)
    named = _CLOCKS.search(words) or _DURATIONS.search(words) or calendar_part(words)
    return bool((named or TIMES.fullmatch(field.type)) and not _BIRTHS.search(words))


def may_hold_years(field: Field) -> bool:
    """A leading column of a file with no header, to be judged by its values."""
    return bool(_UNNAMED.fullmatch(field.name) and NUMBERS.fullmatch(field.type))


def calendar_part(name: str) -> str | None:
    words = _words(name)
    return next((part for part, others in _CALENDAR.items() if words in (part, *others)), None)


def as_axis(column: Column) -> Column:
    """The column as numbers that rise with time."""
    values = column.values
    if values.dtype == object:
        if calendar_part(column.name) in ("month", "quarter"):
            ordinals = [_ORDINALS.get(str(label)[:3].lower()) for label in values]
            if any(ordinals):
                return replace(column, values=np.array(ordinals, dtype=float))
        try:
            values = values.astype("datetime64[us]")
        except ValueError:
            first: dict[str, int] = {}
            places = [first.setdefault(label, len(first)) for label in values]
            return replace(column, unit=ORDER, values=np.array(places, dtype=float))
    elif values.dtype.kind == "f" and _CLOCKS.search(_words(column.name)):
        values = _unpacked(values)
    if values.dtype.kind == "M":
        days = (values - _ORIGIN) / np.timedelta64(1, "D")
        return replace(column, unit=DATES, values=days / _DAYS_A_YEAR)
    known = values[np.isfinite(values)]
    could_be = _UNNAMED.fullmatch(column.name) or re.search(
        r"\b(date|year|yr)\b", _words(column.name)
    )
    if could_be and len(known) and known.min() > 1600 and known.max() < 2400:
        return replace(column, unit="year")
    return column


def _unpacked(values: np.ndarray) -> np.ndarray:
    """Numbers such as 20100216 or 201002 as dates, since their steps are not those of time."""
    if not (values[:100] > 160_000).any():
        return values
    known = np.isfinite(values)
    digits = np.where(values < 1e6, values * 100 + 1, values)[known]
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    valid = (
        (abs(year - 2000) < 400) & (abs(month - 6.5) < 6) & (abs(day - 16) < 16) & (day % 1 == 0)
    )
    if not valid.all():
        return values
    dates = np.full(len(values), np.datetime64("NaT", "D"))
    months = (12 * (year - 1970) + month - 1).astype(int).astype("datetime64[M]")
    dates[known] = months + (day - 1).astype("timedelta64[D]")
    return dates


def axes(candidates: list[Column]) -> list[Column]:
    """The ways to place the rows in time, finest first."""
    found = [a for a in map(as_axis, candidates) if a.unit or not _UNNAMED.fullmatch(a.name)]
    parts = {calendar_part(a.name): a.values for a in found if a.unit not in (DATES, ORDER)}
    if "year" in parts and (share := _share_of_year(parts)) is not None:
        found.insert(0, Column("date", "year", parts["year"] + share, ()))
    return sorted(found, key=_fineness, reverse=True) if len(found) > 1 else found


def _share_of_year(parts: dict[str | None, np.ndarray]) -> np.ndarray | None:
    year, hours = parts["year"], parts.get("hour", 0)
    if "month" in parts:
        return np.asarray((parts["month"] - 1) / 12 + (parts.get("day", 1) - 1 + hours / 24) / 372)
    later = year > np.fmin.reduce(year, initial=np.inf)
    for part, count in (("day", 366), ("week", 53), ("quarter", 4)):
        # A count that runs on through New Year is that of a study's weeks, not of the calendar's.
        if part in parts and np.any(
            parts[part][later] <= np.fmax.reduce(parts[part][~later], initial=0)
        ):
            return np.asarray((parts[part] - 1) / count + hours / 24 / 366)
    return None


def _fineness(axis: Column) -> tuple[int, bool]:
    return len(np.unique(axis.values[:10_000])), axis.unit == DATES


def series_order(axis: Column) -> np.ndarray | slice | None:
    """What puts the rows in time order, or None if the axis does not make them a series.

    Many rows for each of a few times are a survey. A "time" in uneven steps is likelier to be a
    measured duration than a clock.
    """
    steps = np.diff(axis.values)
    if not (ordered := bool((steps >= 0).all())):
        steps = np.diff(np.sort(axis.values))
    moves = np.count_nonzero(steps > 0)
    if not moves or (moves < 0.8 * len(steps) and (axis.unit != DATES or moves < _MANY_DATES)):
        return None
    is_clock = axis.unit in (DATES, ORDER, "year") or _CLOCKS.search(_words(axis.name))
    if not is_clock and np.mean(abs(steps / np.nanmedian(steps) - 1) < 0.25) < 0.6:
        return None
    return slice(None) if ordered and moves == len(steps) else time_order(axis.values)


def time_order(times: np.ndarray) -> np.ndarray:
    """Rows that share a time are shuffled, in case the file has them sorted by value."""
    shuffled = np.random.default_rng(0).permutation(len(times))
    return shuffled[np.argsort(times[shuffled], kind="stable")]


def show(axis: Column, at: int) -> str:
    if axis.unit != DATES:
        return number(axis.values[at])
    seconds = np.timedelta64(round(axis.values[at] * _DAYS_A_YEAR * 86400), "s")
    return str(_ORIGIN + seconds).removesuffix("T00:00:00")


def _words(name: str) -> str:
    """In lower case, less any unit in brackets. A lone t is a time, and T a temperature."""
    bare = re.sub(r"\s*[(\[].*", "", name)
    return "time" if bare == "t" else re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", bare).lower()
