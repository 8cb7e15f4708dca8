"""Time axes in any calendar.

An instant is a stamp: the integer YYYYMMDDhhmmss. Stamps sort as time does in every calendar, can
hold 30 February, and move by whole years through addition.
"""

import calendar
import re
from dataclasses import dataclass
from functools import cached_property

import cftime
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from inquiro.base.errors import ToolError
from inquiro.base.text import counted
from inquiro.tools.grids.dataset import Field, attribute
from inquiro.tools.grids.values import Floats, Indexes, read

DAY, MONTH, YEAR = 10**6, 10**8, 10**10
DAY_SECONDS = 86_400
Stamps = NDArray[np.int64]

_EPOCH = "since 1970-01-01"
_LONGEST = 250_000 * 365 * DAY_SECONDS  # cftime counts microseconds in 64 bits
_ISO = re.compile(
    r"(\d{1,6})(?:-(\d\d?)(?:-(\d\d?)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(?:\.0+)?)?)?Z?)?)?)?"
)
_FIRST, _LAST = (1, 1, 0, 0, 0), (12, 31, 23, 59, 59)


@dataclass(frozen=True)
class Times:
    """A time axis in rising order, with each instant once."""

    name: str
    dim: str | None  # None for a field that has one date
    calendar: str
    stamps: Stamps
    days: Floats  # since the first step
    positions: Indexes  # on the file's axis
    repeated: Stamps
    note: str

    @cached_property
    def step(self) -> float:
        """The usual number of days between steps."""
        return float(np.median(np.diff(self.days))) if len(self.days) > 1 else 0

    @cached_property
    def has_clock(self) -> bool:
        """Whether dates need their times of day."""
        lone = len(self.stamps) == 1 and self.stamps[0] % DAY
        return bool(lone or (np.diff(self.stamps // DAY) == 0).any())

    def label(self, index: int | np.intp) -> str:
        return iso(int(self.stamps[index]), self.has_clock)

    def span(self, steps: slice = slice(None)) -> str:
        chosen = range(len(self.stamps))[steps]
        first, last = self.label(chosen[0]), self.label(chosen[-1])
        return f"{first} to {last}" if len(chosen) > 1 else first

    def spacing(self) -> str:
        if self.step >= 28 and (months := round(self.step / 30.4)):
            return counted(months, "month") if months % 12 else counted(months // 12, "year")
        size, unit = (self.step, "day") if self.step > 0.999 else (self.step * 24, "hour")
        return counted(float(f"{size:.3g}"), unit)

    @property
    def oddity(self) -> str:
        usual = self.calendar in ("standard", "proleptic_gregorian")
        return "" if usual else f", {self.calendar} calendar"

    def between(self, first: int, last: int) -> slice:
        return slice(*np.searchsorted(self.stamps, [first, last + 1]).tolist())

    def to_31st(self, stamp: int) -> int:
        """A month's last day as its 31st, so that it is the last in any year, leap or not."""
        year, month = divmod(stamp // MONTH, 100)
        days = cftime.datetime(year or 4, month, 1, calendar=self.calendar).daysinmonth
        day = stamp // DAY % 100
        return stamp + (31 - day) * DAY if day >= days else stamp


@dataclass(frozen=True)
class Period:
    steps: slice
    first: int  # the stamps that bound it, inside the record
    last: int
    clipped: bool


def iso(stamp: int, clock: bool = False) -> str:
    year, rest = divmod(stamp, YEAR)
    month, day, hour, minute, second = (rest // 100**place % 100 for place in range(4, -1, -1))
    date = f"{year:04}-{month:02}-{day:02}"
    return f"{date}T{hour:02}:{minute:02}:{second:02}" if clock else date


def is_real_date(stamp: int) -> bool:
    year, month, day = stamp // YEAR, stamp // MONTH % 100, stamp // DAY % 100
    return 1 <= year <= 9999 and day <= calendar.monthrange(year, month)[1]


def is_time(_: str, variable: xr.Variable) -> bool:
    if variable.dtype.kind == "O":
        return variable.size > 0 and isinstance(variable.values.flat[0], cftime.datetime)
    return variable.dtype.kind == "M" or " since " in attribute(variable, "units").lower()


def time_coordinate(field: Field, across: tuple[str, ...]) -> tuple[str, xr.Variable] | None:
    """The coordinate that dates the values: for a forecast, when it holds, not when it was made."""
    found = [
        (name, variable)
        for name, variable in field.coordinates(is_time).items()
        if variable.ndim <= 1 and not set(variable.dims) & set(across)
        if variable.ndim or name in field.declared or name.lower() == "time"
    ]

    def preference(item: tuple[str, xr.Variable]) -> tuple[bool, ...]:
        name, variable = item
        issued = attribute(variable, "standard_name") == "forecast_reference_time"
        return variable.size > 1, not issued, variable.dims == (name,), name in field.declared

    return max(found, key=preference, default=None)


def read_times(field: Field, name: str, variable: xr.Variable) -> Times:
    if not variable.size:
        raise ToolError(f"The time axis {name} is empty.")
    (seconds, kind), note = _seconds(name, variable, variable), ""
    bounds = field.others.get(attribute(variable, "bounds"))
    if bounds is not None and bounds.shape == (*variable.shape, 2):
        begins, ends = _seconds(name, bounds, variable)[0].reshape(-1, 2).T
        # Some models stamp January's mean with 1 February, the end of its interval.
        if ((ends == seconds) & (ends - begins >= DAY_SECONDS)).all():
            seconds = (begins + ends) // 2
            note = "The file stamps each interval with its end; dates here are the middles."
    written = np.flatnonzero(~np.isnan(seconds))
    if not len(written):
        raise ToolError(f"The time axis {name} holds no dates.")
    if undated := len(seconds) - len(written):
        note = f"Left out for want of a date: {undated} of the file's {len(seconds)} steps."
    seconds, first, counts = np.unique(seconds[written], return_index=True, return_counts=True)
    stamps, days = _stamps(name, seconds, kind), (seconds - seconds[0]) / DAY_SECONDS
    dim = str(variable.dims[0]) if variable.ndim else None
    return Times(name, dim, kind, stamps, days, written[first], stamps[counts > 1], note)


def choose_period(times: Times, start: str | None, end: str | None) -> Period:
    begins, ends = int(times.stamps[0]), int(times.stamps[-1])
    first = _parse(start, _FIRST) if start else begins
    last = _parse(end, _LAST) if end else ends
    if start and end and first > last:
        raise ToolError("The start is after the end.")
    steps = times.between(first, last)
    if steps.start >= steps.stop:
        if first > ends or last < begins:
            raise ToolError(f"That period is outside the file, which covers {times.span()}.")
        raise ToolError(
            f"No step falls in that period. The file covers {times.span()}; the steps on either "
            f"side are {times.label(steps.start - 1)} and {times.label(steps.start)}."
        )
    if len(twice := times.repeated[(times.repeated >= first) & (times.repeated <= last)]):
        raise ToolError(
            f"The time axis holds {iso(int(twice[0]), True)} more than once, so it is unclear "
            "which values are meant. Choose a period without it, or remove the repeats."
        )
    unit = YEAR if times.step >= 360 else MONTH if times.step >= 28 else DAY
    last = times.to_31st(last)
    early, late = first // unit < begins // unit, last // unit > times.to_31st(ends) // unit
    return Period(steps, begins if early else first, ends if late else last, early or late)


def _parse(text: str, rest: tuple[int, ...]) -> int:
    """The stamp of an ISO date, with the parts that it leaves out taken from `rest`."""
    if match := _ISO.fullmatch(text.strip()):
        stamp, *parts = (int(part) for part in match.groups() if part)
        parts += rest[len(parts) :]
        if all(low <= part <= high for low, part, high in zip(_FIRST, parts, _LAST, strict=True)):
            for part in parts:
                stamp = stamp * 100 + part
            return stamp
    raise ToolError(f"{text!r} is not an ISO date such as 2010, 2010-02 or 2010-02-16T12:00.")


def _seconds(name: str, variable: xr.Variable, axis: xr.Variable) -> tuple[Floats, str]:
    """Whole seconds from the epoch (NaN if never written), and the calendar. Bounds take their
    units from `axis`."""
    if variable.dtype.kind == "M":
        elapsed = variable.values.ravel() - np.datetime64("1970-01-01")
        return np.rint(elapsed / np.timedelta64(1, "s")), "proleptic_gregorian"
    if variable.dtype.kind == "O":
        dates = variable.values.ravel()
        return np.rint(cftime.date2num(dates, f"seconds {_EPOCH}").astype(float)), dates[0].calendar
    numbers, units = read(variable).ravel(), attribute(axis, "units")
    kind = attribute(axis, "calendar").lower() or "standard"
    unit, _, origin = units.partition(" ")
    if months := {"month": 1, "year": 12}.get(unit.lower().removesuffix("s")):
        # These are the calendar's own months, whatever their lengths.
        numbers, units, kind = numbers * months, f"months {origin}", "360_day"
    try:
        zero, one = cftime.num2date([0, 1], units, kind)
    except (ValueError, OverflowError, TypeError) as error:
        raise ToolError(f"Cannot read the dates in {name} ({units!r}, {kind}): {error}") from None
    start = cftime.date2num(zero, f"seconds {_EPOCH}")
    return np.rint(start + numbers * (one - zero).total_seconds()), zero.calendar


def _stamps(name: str, seconds: Floats, kind: str) -> Stamps:
    if np.abs(seconds).max() > _LONGEST:
        raise ToolError(f"The dates in {name} are over 250,000 years away; check its units.")
    days, clock = np.divmod(seconds.astype(np.int64), DAY_SECONDS)
    distinct, which = np.unique(days, return_inverse=True)  # date objects are slow and large
    dates = cftime.num2date(distinct, f"days {_EPOCH}", kind)
    midnights = np.array([d.year * YEAR + d.month * MONTH + d.day * DAY for d in dates], np.int64)
    hhmmss = clock // 3600 * 10_000 + clock // 60 % 60 * 100 + clock % 60
    return np.asarray(midnights[which] + hhmmss)
