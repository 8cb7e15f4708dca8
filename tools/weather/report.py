"""The weather as words for the model, as data for programs, and as a table."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import groupby
from statistics import fmean

from inquiro.tools.output import Json, Output, Source, Table, number
from inquiro.tools.weather.alerts import SKIES, assess
from inquiro.tools.weather.readings import PRESSURE, UNITS, Readings, Series, unit_of
from inquiro.tools.weather.service import Place, Weather

HOME_PAGE = "https://open-meteo.com/"
MAX_DAYS_SHOWN = 16
_STEADY = {3: 1.0, 24: 2.0}  # hPa in so many hours; the daily tide alone is about as large
_WORDS = {
    "temperature_2m": "temperature",
    "pressure_msl": "sea-level pressure",
    "wind_speed_10m": "wind",
    "wind_gusts_10m": "gusts",
}


def report(place: Place, others: list[Place], weather: Weather, table_name: str) -> Output:
    readings = weather.readings
    data: Json = {"place": str(place), "latitude": readings.latitude}
    data |= {"longitude": readings.longitude, "timezone": readings.timezone, "units": UNITS}
    verdict, alerts = assess(readings)
    lines = [
        *_place(place, others, weather),
        *_now(readings, data),
        *_period(weather, data),
        *_pressure_trend(readings, data),
        verdict,
        *_days(readings),
        "These are model values, not station readings, and the alert is no official warning.",
    ]
    table = _table(readings, table_name) if readings.series else None
    if table:
        lines.append(f"Table {table_name} holds the series: {', '.join(table.columns)}.")
    text = "\n".join(lines)
    source = Source(
        HOME_PAGE, "Weather data by Open-Meteo.com (CC BY 4.0)", HOME_PAGE, passage=text
    )
    finding = f"{str(place) or _position(readings)}: {verdict.splitlines()[0]}"
    text += f"\nSource: Open-Meteo ({HOME_PAGE}), CC BY 4.0."
    return Output(text, data | alerts, (source,), finding, evidence=text, table=table)


def _position(readings: Readings) -> str:
    lat, lon = readings.latitude, readings.longitude
    return f"{abs(lat):.2f}°{'NS'[lat < 0]} {abs(lon):.2f}°{'EW'[lon < 0]}"


def _place(place: Place, others: list[Place], weather: Weather) -> list[str]:
    kind = "reanalysis" if weather.archive else "forecast model"
    lines = [
        f"Weather for {f'{place}, at ' if place.name else ''}the {kind}'s grid point "
        f"{_position(weather.readings)}. Times are local ({weather.readings.timezone})."
    ]
    if names := [name for name in dict.fromkeys(map(str, others)) if name != str(place)]:
        lines.append(f"Other matches, chosen by adding the region: {'; '.join(names[:4])}.")
    return lines


def _now(readings: Readings, data: Json) -> list[str]:
    if not (readings.now and (current := readings.current)):
        return []
    data["current"] = {"time": readings.label(readings.now), **current}
    parts = [f"{word} {_amount(current[n], n)}" for n, word in _WORDS.items() if n in current]
    if "weather_code" in current:
        parts.append(_sky(current["weather_code"]))
    return [f"Now ({data['current']['time']}): {', '.join(parts)}."]


def _period(weather: Weather, data: Json) -> list[str]:
    readings = weather.readings
    if not (times := sorted({time for name in readings.series for time in readings.ahead(name)})):
        return []
    data["start"], data["end"] = readings.label(times[0]), readings.label(times[-1])
    steps = f"{len(times)} {'hours' if readings.hourly else 'days'}"
    lines = [f"From {data['start']} to {data['end']} ({steps}):"]
    if weather.dates and weather.dates != (times[0].date(), times[-1].date()):
        lines.insert(0, "Open-Meteo's values do not span exactly the dates asked for.")
    for name, word in _WORDS.items():
        if summary := _summary(readings, name):
            data[name] = summary
            parts = [
                f"{key} {_amount(item['value'], name)}"
                + f" on {item.get('time')}" * ("time" in item)
                for key, item in summary.items()
            ]
            lines.append(f"- {word}: {', '.join(parts)}{_gaps(readings, name, len(times))}")
    if rain := readings.ahead("precipitation", "precipitation_sum"):
        data["precipitation"] = {"total": round(sum(rain.values()), 2)}
        total = _amount(data["precipitation"]["total"], "precipitation")
        lines.append(
            f"- precipitation: {total} in all{_gaps(readings, 'precipitation', len(times))}"
        )
    return lines


def _summary(readings: Readings, name: str) -> Json:
    summary: Json = {}
    if values := readings.ahead(name, f"{name}_mean"):
        summary["mean"] = {"value": round(fmean(values.values()), 2)}
    ends: list[tuple[str, Callable[..., datetime]]] = [("min", min), ("max", max)]
    for end, worst in ends[1:] if name.startswith("wind") else ends:
        if values := readings.ahead(name, f"{name}_{end}", f"{name}_mean"):
            exact = readings.hourly or f"{name}_{end}" in readings.series
            time = worst(values, key=values.get)
            key = f"{end}imum" if exact else f"{end}imum daily mean"
            summary[key] = {"value": values[time], "time": readings.label(time)}
    return summary


def _gaps(readings: Readings, name: str, steps: int) -> str:
    known = len(readings.ahead(name, f"{name}_mean", f"{name}_max", f"{name}_sum"))
    return f" ({steps - known} of the {steps} values are missing)" if known < steps else ""


def _pressure_trend(readings: Readings, data: Json) -> list[str]:
    if not (pressure := readings.ahead(*PRESSURE)):
        return ["Open-Meteo gave no series of sea-level pressure, so its trend is unknown."]
    first, last = min(pressure), max(pressure)
    days = readings.pressure_changes(24)
    trends: list[tuple[str, float | None, int]] = []
    if readings.now:
        trends += [
            ("over the last 3 hours", readings.pressure_changes(3).get(first), 3),
            ("over the last 24 hours", days.get(first), 24),
            ("over the next 24 hours", days.get(first + timedelta(hours=24)), 24),
        ]
    if last > first:
        trends.append(("from the period's start to its end", pressure[last] - pressure[first], 24))
    parts, data["pressure_change"] = [], {}
    for when, change, hours in trends:
        if change is not None:
            data["pressure_change"][when] = change = round(change, 2)
            word = (
                "steady" if abs(change) < _STEADY[hours] else "rising" if change > 0 else "falling"
            )
            parts.append(f"{word} {when} ({change:+g} hPa)")
    if days and days[end := min(days, key=days.__getitem__)] < 0:
        data["sharpest_fall"] = {"change": days[end], "time": readings.label(end)}
        parts.append(
            f"sharpest 24-hour fall {number(-days[end])} hPa, ending {readings.label(end)}"
        )
    return [f"Sea-level pressure trend: {'; '.join(parts)}."] if parts else []


def _days(readings: Readings) -> list[str]:
    """A line for each calendar day, if there are few."""
    today = readings.now.date() if readings.now else None
    days = [(day, list(times)) for day, times in groupby(readings.times, datetime.date)]
    days = [(day, times) for day, times in days if not today or day >= today]
    lines = []
    for day, times in days if 1 < len(days) <= MAX_DAYS_SHOWN else ():
        on_day = {
            name: [series[time] for time in times if time in series]
            for name, series in readings.series.items()
        }
        parts = []
        for stem, word in _WORDS.items():
            values = [value for name in on_day if name.startswith(stem) for value in on_day[name]]
            low = "up" if stem.startswith("wind") else number(min(values, default=0))
            parts += [f"{word} {low} to {_amount(max(values), stem)}"] if values else []
        if rain := on_day.get("precipitation") or on_day.get("precipitation_sum"):
            parts.append(f"precipitation {_amount(round(sum(rain), 2), 'precipitation')}")
        if codes := on_day.get("weather_code"):
            usual, worst = _sky(Counter(codes).most_common(1)[0][0]), _sky(max(codes))
            parts.append(usual if usual == worst else f"{usual}, at times {worst}")
        lines.append(f"{day}: {', '.join(parts)}")
    return lines


def _table(readings: Readings, name: str) -> Table:
    times = readings.times
    labels = [time.isoformat() if readings.hourly else readings.label(time) for time in times]
    series: dict[str, Series] = readings.series
    columns = {key: [values.get(time) for time in times] for key, values in series.items()}
    return Table(
        name, {"time": labels, **columns}, units={key: unit_of(key) or "" for key in series}
    )


def _amount(value: float, name: str) -> str:
    return f"{number(value)} {UNITS[name]}"


def _sky(code: float) -> str:
    return SKIES.get(int(code), f"weather code {number(code)}")
