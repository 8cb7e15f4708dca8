"""A reply's parallel arrays as series of values by time, in one set of units."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel, FiniteFloat, NaiveDatetime

from inquiro.base.errors import ToolError

Series = dict[datetime, float]  # without the times that have no value

UNITS = {
    "temperature_2m": "°C",
    "pressure_msl": "hPa",
    "wind_speed_10m": "km/h",
    "wind_gusts_10m": "km/h",
    "precipitation": "mm",
    "weather_code": "wmo code",
}
PRESSURE = "pressure_msl", "pressure_msl_mean"
_FACTORS = {("m/s", "km/h"): 3.6, ("kn", "km/h"): 1.852, ("mp/h", "km/h"): 1.609344}


class _Now(BaseModel, extra="allow"):
    __pydantic_extra__: dict[str, FiniteFloat | None]
    time: NaiveDatetime


class _Block(BaseModel, extra="allow"):
    __pydantic_extra__: dict[str, list[FiniteFloat | None]]
    time: list[NaiveDatetime]


class Reply(BaseModel):
    latitude: float
    longitude: float
    timezone: str = "GMT"
    current: _Now | None = None
    current_units: dict[str, str] = {}
    hourly: _Block | None = None
    hourly_units: dict[str, str] = {}
    daily: _Block | None = None
    daily_units: dict[str, str] = {}


@dataclass(frozen=True)
class Readings:
    """Series are by Open-Meteo's names, which for a day end in _min, _max, _mean or _sum."""

    latitude: float
    longitude: float
    timezone: str
    now: datetime | None
    current: dict[str, float]
    series: dict[str, Series]
    hourly: bool

    @classmethod
    def of(cls, reply: Reply) -> Self:
        hourly = _series(reply.hourly, reply.hourly_units)
        series = hourly or _series(reply.daily, reply.daily_units)
        now, current = None, {}
        if reply.current:
            now, values = reply.current.time, reply.current.model_extra or {}
            block = _Block.model_validate({"time": [now]} | {k: [v] for k, v in values.items()})
            current = {name: one[now] for name, one in _series(block, reply.current_units).items()}
        if not (series or current):
            raise ToolError("Open-Meteo has no values for that place and time.")
        return cls(
            reply.latitude, reply.longitude, reply.timezone, now, current, series, bool(hourly)
        )

    @property
    def times(self) -> list[datetime]:
        return sorted(set().union(*self.series.values()))

    def whole(self, *names: str) -> Series:
        """The first of these series that there is."""
        return next((self.series[name] for name in names if name in self.series), {})

    def ahead(self, *names: str) -> Series:
        """The same, from the present hour or day on, if the reply says when that is."""
        series = self.whole(*names)
        if self.now is None:
            return series
        begun = self.now - timedelta(hours=1 if self.hourly else 24)
        return {time: value for time, value in series.items() if time > begun}

    def pressure_changes(self, hours: int) -> Series:
        """The change over so many hours, by the time at which it ends."""
        pressure = self.whole(*PRESSURE)
        return {
            time: round(value - pressure[time - timedelta(hours=hours)], 2)
            for time, value in self.ahead(*PRESSURE).items()
            if time - timedelta(hours=hours) in pressure
        }

    def rain_in_a_day(self) -> Series:
        """The total over 24 hours, by the time at which it ends."""
        if not self.hourly:
            return self.ahead("precipitation_sum")
        rain, hours = self.series.get("precipitation", {}), [timedelta(hours=h) for h in range(24)]
        return {
            time: round(sum(rain.get(time - ago, 0) for ago in hours), 2)
            for time in self.ahead("precipitation")
        }

    def label(self, time: datetime) -> str:
        timed = self.hourly or time == self.now
        return time.isoformat(timespec="minutes") if timed else time.date().isoformat()


def unit_of(name: str) -> str | None:
    stem, _, statistic = name.rpartition("_")
    return UNITS.get(stem if statistic in ("min", "max", "mean", "sum") else name)


def _series(block: _Block | None, units: dict[str, str]) -> dict[str, Series]:
    if block is None:
        return {}
    found = {}
    for name, values in (block.model_extra or {}).items():
        if (unit := unit_of(name)) is None or values.count(None) == len(values):
            continue
        given = units.get(name, unit)
        factor = 1 if given == unit else _FACTORS.get((given, unit))
        if factor is None or len(values) != len(block.time):
            raise ToolError(f"Open-Meteo's {name} is not one value in {unit} for each time.")
        pairs = zip(block.time, values, strict=True)
        found[name] = {time: round(value * factor, 2) for time, value in pairs if value is not None}
    return found
