"""The weather tool against a loopback Open-Meteo: synthetic replies, and real ones where shared."""

from datetime import UTC, datetime, timedelta

import pytest

from inquiro.tools import ToolError, run_tool
from tests.support import SHARED
from tests.support.server import Response, serve

GIBRALTAR = {"name": "Gibraltar", "latitude": 36.14, "longitude": -5.35, "country_code": "GI"}
CALM = {
    "temperature_2m": 16.5,
    "pressure_msl": 1018.0,
    "wind_speed_10m": 12.0,
    "wind_gusts_10m": 20.0,
    "precipitation": 0.0,
    "weather_code": 1,
}
NOW = 36  # the hour of the series in which `current` falls


def forecast(**changes):
    """Five days by the hour from 1 March 2025. A change is a function of the hour."""
    hours = range(120)
    hourly = {n: [changes[n](h) if n in changes else v for h in hours] for n, v in CALM.items()}
    current = {name: values[NOW] for name, values in hourly.items()}
    times = [f"{datetime(2025, 3, 1) + timedelta(hours=hour):%Y-%m-%dT%H:%M}" for hour in hours]
    return {
        "latitude": 36.125,
        "longitude": -5.375,
        "timezone": "Europe/Gibraltar",
        "current": {"time": "2025-03-02T12:15", "interval": 900, **current},
        "hourly": {"time": times, **hourly},
    }


def day(offset):
    return (datetime.now(UTC).date() + timedelta(days=offset)).isoformat()


@pytest.fixture
def meteo(monkeypatch):
    def respond(seen):
        body = server.places if seen.path == "/geocoding" else server.reply
        return body if isinstance(body, Response) else Response(body)

    with serve(respond) as server:
        server.places, server.reply = {"results": [GIBRALTAR]}, forecast()
        for service in ("geocoding", "forecast", "archive"):
            monkeypatch.setenv(f"INQUIRO_{service.upper()}_URL", f"{server.url}/{service}")
        yield server


def weather(place="Gibraltar", **dates):
    return run_tool("weather", {"place": place, **dates})


def test_a_coming_storm_at_gibraltar(meteo):
    meteo.reply = forecast(pressure_msl=lambda hour: 1030 - min(hour, 70) / 2)
    output = weather()
    assert "Now (2025-03-02T12:15): temperature 16.5 °C, sea-level pressure 1012 hPa" in output.text
    assert "falling over the last 3 hours (-1.5 hPa)" in output.text
    assert "falling over the next 24 hours (-12 hPa)" in output.text
    assert "ALERT: low pressure 995 hPa on 2025-03-03T22:00 (threshold 1000 hPa)" in output.finding
    assert "pressure_msl" in meteo.requests[1].query["hourly"].split(",")
    assert meteo.requests[1].query["latitude"] == "36.14"


def test_a_calm_spell_is_credited_and_becomes_a_table(meteo):
    output = weather()
    assert output.finding == "Gibraltar, GI: No alert."
    assert "steady over the last 24 hours" in output.text
    (source,) = output.sources
    assert "Open-Meteo" in source.title
    assert "1018 hPa" in source.passage
    assert source.passage in output.evidence
    assert output.table.columns["time"][1] == "2025-03-01T01:00:00"
    assert output.table.units["pressure_msl"] == "hPa"


@pytest.mark.parametrize(
    ("variable", "near", "at", "name"),
    [
        ("pressure_msl", 1014.5, 1014.4, "3-hour pressure change"),
        ("wind_speed_10m", 61.9, 62, "wind"),
        ("wind_gusts_10m", 74.9, 75, "gusts"),
        ("precipitation", 29.9, 30, "24-hour precipitation"),
        ("temperature_2m", 34.9, 35, "heat"),
        ("temperature_2m", -14.9, -15, "cold"),
        ("weather_code", 63, 95, "thunderstorm"),
    ],
)
def test_each_threshold(meteo, variable, near, at, name):
    def alerts(value, when):
        meteo.reply = forecast(**{variable: lambda h: value if h == when else CALM[variable]})
        return [alert["name"] for alert in weather().data["alerts"]]

    assert alerts(at, NOW + 5) == [name]
    assert alerts(near, NOW + 5) == []
    assert alerts(at, 5) == []  # yesterday's weather is no risk


def test_wind_in_another_unit_is_converted(meteo):
    meteo.reply = forecast(wind_speed_10m=lambda _: 20) | {
        "hourly_units": {"wind_speed_10m": "m/s"}
    }
    assert weather().data["alerts"][0]["value"] == 72


def test_missing_values_are_not_calm_weather(meteo):
    meteo.reply = forecast(
        pressure_msl=lambda _: None, temperature_2m=lambda hour: 10 if hour < 100 else None
    )
    output = weather()
    assert "trend is unknown" in output.text
    assert "low pressure" in output.data["not_assessed"]
    assert output.data["temperature_2m"]["mean"] == {"value": 10}
    assert "20 of the 84 values are missing" in output.text


def test_the_choice_of_place_is_stated_and_can_be_narrowed(meteo):
    michigan = GIBRALTAR | {"latitude": 42.1, "admin1": "Michigan", "country": "United States"}
    meteo.places = {"results": [GIBRALTAR, michigan]}
    assert "the region: Gibraltar, Michigan, United States" in weather().text
    assert weather("Gibraltar, michigan").data["place"] == "Gibraltar, Michigan, United States"
    assert meteo.requests[-1].query["latitude"] == "42.1"


def test_a_name_stays_text_and_may_match_nothing(meteo):
    meteo.places = {"generationtime_ms": 0.5}
    with pytest.raises(ToolError, match="knows no place"):
        weather("Åre&count=1#")
    assert meteo.requests[0].query == {"name": "Åre&count=1#", "count": "10"}


@pytest.mark.parametrize("place", ["36.1, -5.3", "36.1N 5.3W", "36.1°N, 5.3°W", "36.1 354.7"])
def test_a_position_needs_no_lookup(meteo, place):
    assert "36.1," not in weather(place).evidence
    (request,) = meteo.requests
    assert (request.query["latitude"], request.query["longitude"]) == ("36.1", "-5.3")


@pytest.mark.parametrize(
    ("dates", "path", "span", "block"),
    [
        (("2010-02", None), "/archive", ("2010-02-01", "2010-02-28"), "hourly"),
        (("1930", "1950"), "/archive", ("1940-01-01", "1950-12-31"), "daily"),
        ((-2, None), "/forecast", (-2, -2), "hourly"),
        ((-200, 5), "/archive", (-200, -1), "hourly"),
        ((None, 40), "/forecast", (0, 15), "hourly"),
    ],
)
def test_dates_choose_the_service(meteo, dates, path, span, block):
    start, end, *span = (day(d) if isinstance(d, int) else d for d in (*dates, *span))
    weather(start=start, end=end)
    request = meteo.requests[1]
    assert (request.path, request.query["start_date"], request.query["end_date"]) == (path, *span)
    assert block in request.query


def test_daily_means_are_not_called_extremes(meteo):
    daily = {"time": ["2010-02-15", "2010-02-16"], "pressure_msl_mean": [1008, 996]}
    meteo.reply = {"latitude": 36.1, "longitude": -5.4, "daily": daily}
    text = weather(start="2009", end="2010").text
    assert "minimum daily mean 996 hPa on 2010-02-16" in text
    assert "sharpest 24-hour fall 12 hPa" in text
    assert "do not span exactly the dates asked for" in text


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ({"start": "1900"}, "covers 1940-01-01 to"),
        ({"start": "2999"}, "covers 1940-01-01 to"),
        ({"start": "2010-02-30"}, "not an ISO date"),
        ({"start": "tomorrow"}, "not an ISO date"),
        ({"start": "2011", "end": "2010"}, "after the end"),
    ],
)
def test_impossible_dates_cost_no_request(meteo, dates, message):
    with pytest.raises(ToolError, match=message):
        weather(**dates)
    assert not meteo.requests


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Response({"error": True, "reason": "Daily limit exceeded"}, 429), "429.*Daily limit"),
        (Response("<html>Bad gateway</html>", 502), "other than JSON"),
        ([], "not as documented"),
        ({"latitude": 0, "longitude": 0}, "no values"),
        (forecast() | {"hourly_units": {"temperature_2m": "°F"}}, "not one value in °C"),
        (forecast() | {"hourly": {"time": [], "pressure_msl": [1]}}, "for each time"),
    ],
)
def test_a_bad_reply_is_an_error_and_never_a_report(meteo, reply, message):
    meteo.reply = reply
    with pytest.raises(ToolError, match=message):
        weather()


@pytest.mark.shared
@pytest.mark.parametrize(
    ("recording", "expected"),
    [
        ("forecast_current", "temperature 2.6 °C, wind 10.7 km/h, overcast"),
        ("forecast_daily", "minimum 1.3 °C on 2024-12-22, maximum 6.4 °C on 2024-12-22"),
        ("forecast_all_blocks", "Now (2023-11-13T10:45): overcast"),
        ("archive_hourly", "maximum 35.1 °C on 2025-01-11T12:00"),
    ],
)
def test_real_replies(meteo, recording, expected):
    folder = SHARED / "recordings/open_meteo"
    meteo.places = (folder / "geocoding.json").read_bytes()
    meteo.reply = (folder / f"{recording}.json").read_bytes()
    text = weather("Hollywood").text
    assert text.startswith("Weather for Hollywood, Florida, United States")
    assert expected in text
    assert "trend is unknown" in text
