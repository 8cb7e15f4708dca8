"""The thresholds that raise an alert. The docs list them, with their reasons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from inquiro.tools.output import Json, number
from inquiro.tools.weather.readings import PRESSURE, Readings, Series

SKIES = {
    code: words
    for words, codes in {
        "clear": (0, 1),
        "partly cloudy": (2,),
        "overcast": (3,),
        "fog": (45, 48),
        "drizzle": (51, 53, 55),
        "freezing drizzle": (56, 57),
        "rain": (61, 63),
        "heavy rain": (65,),
        "freezing rain": (66, 67),
        "snow": (71, 73, 77),
        "heavy snow": (75, 86),
        "rain showers": (80, 81),
        "violent showers": (82,),
        "snow showers": (85,),
        "thunderstorm": (95,),
        "thunderstorm with hail": (96, 99),
    }.items()
    for code in codes
}
_SEVERE_SKIES = {65, 66, 67, 75, 82, 86, 95, 96, 99}


@dataclass(frozen=True)
class Threshold:
    name: str
    limit: float
    unit: str
    worst: Callable[..., Any]  # min or max
    measure: Callable[[Readings], Series]


def _values(*names: str) -> Callable[[Readings], Series]:
    def measure(readings: Readings) -> Series:
        series = readings.ahead(*names)
        if readings.now and names[0] in readings.current:
            return series | {readings.now: readings.current[names[0]]}
        return series

    return measure


THRESHOLDS = (
    Threshold("low pressure", 1000, "hPa", min, _values(*PRESSURE)),
    Threshold("3-hour pressure change", -3.6, "hPa", min, lambda r: r.pressure_changes(3)),
    Threshold("24-hour pressure change", -10, "hPa", min, lambda r: r.pressure_changes(24)),
    Threshold("wind", 62, "km/h", max, _values("wind_speed_10m", "wind_speed_10m_max")),
    Threshold("gusts", 75, "km/h", max, _values("wind_gusts_10m", "wind_gusts_10m_max")),
    Threshold("24-hour precipitation", 30, "mm", max, Readings.rain_in_a_day),
    Threshold("heat", 35, "°C", max, _values("temperature_2m", "temperature_2m_max")),
    Threshold("cold", -15, "°C", min, _values("temperature_2m", "temperature_2m_min")),
)


def assess(readings: Readings) -> tuple[str, Json]:
    """The verdict in words and as data. A threshold with no values is unknown, not passed."""
    crossed: list[Json] = []
    words, passed, unknown = [], [], []
    for rule in THRESHOLDS:
        limit = f"{number(rule.limit)} {rule.unit}"
        if not (series := rule.measure(readings)):
            unknown.append(rule.name)
            continue
        time = rule.worst(series, key=series.get)
        value, when = series[time], readings.label(time)
        if rule.worst(value, rule.limit) == value:
            crossed.append({"name": rule.name, "value": value, "unit": rule.unit, "time": when})
            words.append(f"{rule.name} {number(value)} {rule.unit} on {when} (threshold {limit})")
        else:
            passed.append(f"{rule.name} {limit}")
    skies = _values("weather_code")(readings)
    if severe := sorted(time for time, code in skies.items() if code in _SEVERE_SKIES):
        firsts = {SKIES[int(skies[time])]: readings.label(time) for time in reversed(severe)}
        crossed += [{"name": sky, "time": when} for sky, when in firsts.items()]
        words += [f"{sky}, first on {when}" for sky, when in firsts.items()]
    else:
        (passed if skies else unknown).append("severe weather types")
    if crossed:
        text = f"ALERT: {'; '.join(words)}."
    else:
        text = "No alert from the values available." if unknown else "No alert."
    text += f"\nThresholds not reached: {', '.join(passed)}." if passed else ""
    text += f"\nNot assessed, for lack of values: {', '.join(unknown)}." if unknown else ""
    return text, {"alert": bool(crossed), "alerts": crossed, "not_assessed": unknown}
