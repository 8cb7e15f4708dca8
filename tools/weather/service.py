"""Open-Meteo's geocoding, forecast and archive services."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from inquiro.base import settings
from inquiro.base.errors import ToolError
from inquiro.tools.http import download
from inquiro.tools.schema import explain
from inquiro.tools.weather.readings import Readings, Reply

Dates = tuple[date, date] | None
Body = TypeVar("Body", bound=BaseModel)

FIRST_DAY = date(1940, 1, 1)
DAYS_AHEAD = 15
MAX_HOURLY_DAYS = 366
_ARCHIVE_LAG = timedelta(days=6)
_FORECAST_MEMORY = timedelta(days=30)
_URLS = {
    "GEOCODING": "https://geocoding-api.open-meteo.com/v1/search",
    "FORECAST": "https://api.open-meteo.com/v1/forecast",
    "ARCHIVE": "https://archive-api.open-meteo.com/v1/archive",
}
_CURRENT = "temperature_2m,pressure_msl,wind_speed_10m,wind_gusts_10m,weather_code"
_HOURLY = f"{_CURRENT},precipitation"
_DAILY = (
    "temperature_2m_mean,temperature_2m_min,temperature_2m_max,pressure_msl_mean,"
    "wind_speed_10m_max,wind_gusts_10m_max,weather_code,precipitation_sum"
)
_POSITION = re.compile(
    r"([-+]?\d+(?:\.\d+)?)\s*°?\s*([NS])?[\s,;]+([-+]?\d+(?:\.\d+)?)\s*°?\s*([EW])?", re.IGNORECASE
)


class Place(BaseModel):
    latitude: float
    longitude: float
    name: str = ""  # none for a bare position
    admin1: str = ""
    country: str = ""
    country_code: str = ""

    def __str__(self) -> str:
        parts = (self.name, self.admin1, self.country or self.country_code)
        return ", ".join(dict.fromkeys(filter(None, parts)))


class _Places(BaseModel):
    results: list[Place] = []


@dataclass(frozen=True)
class Weather:
    readings: Readings
    archive: bool
    dates: Dates  # those asked for


def choose_dates(start: str | None, end: str | None) -> Dates:
    if not (start or end):
        return None
    latest = _today() + timedelta(days=DAYS_AHEAD)
    last = _span(end or start or "")[1]
    first = _span(start)[0] if start else min(_today(), _span(end or "")[0])
    if first > last:
        raise ToolError("The start is after the end.")
    if last < FIRST_DAY or first > latest:
        raise ToolError(f"Open-Meteo covers {FIRST_DAY} to {latest}; those dates are outside it.")
    return first, last


def locate(text: str) -> tuple[Place, list[Place]]:
    """The place meant, and the others that match."""
    text = text.strip().replace("−", "-")
    if match := _POSITION.fullmatch(text):
        lat = -abs(float(match[1])) if match[2] in ("S", "s") else float(match[1])
        lon = -abs(float(match[3])) if match[4] in ("W", "w") else float(match[3])
        if abs(lat) > 90 or abs(lon) > 360:
            raise ToolError("A position is a latitude from -90 to 90, then a longitude.")
        return Place(latitude=lat, longitude=(lon + 180) % 360 - 180), []
    if not 2 <= len(text) <= 200:
        raise ToolError('Give a place as a name of 2 to 200 characters, or as "lat, lon".')
    places = _ask("GEOCODING", _Places, name=text, count=10).results
    if not places:
        raise ToolError(
            f"Open-Meteo knows no place called {text!r}. Try a nearby town, a name without its "
            'region, or "lat, lon".'
        )
    region = {part.strip().casefold() for part in text.split(",")[1:]}
    places.sort(key=lambda place: -len(region & set(str(place).casefold().split(", ")[1:])))
    return places[0], places[1:]


def fetch(place: Place, dates: Dates) -> Weather:
    query: dict[str, Any] = {"timezone": "auto"}
    query |= {"latitude": round(place.latitude, 5), "longitude": round(place.longitude, 5)}
    today, archive = _today(), False
    if dates is None:  # yesterday gives the pressure's trend
        query |= {"current": _CURRENT, "hourly": _HOURLY, "past_days": 1, "forecast_days": 4}
    else:
        archive = dates[1] < today - _ARCHIVE_LAG or dates[0] < today - _FORECAST_MEMORY
        first = max(dates[0], FIRST_DAY)
        last = min(dates[1], today + timedelta(days=-1 if archive else DAYS_AHEAD))
        query |= {"start_date": first.isoformat(), "end_date": last.isoformat()}
        query |= {"hourly": _HOURLY} if (last - first).days < MAX_HOURLY_DAYS else {"daily": _DAILY}
    reply = _ask("ARCHIVE" if archive else "FORECAST", Reply, **query)
    return Weather(Readings.of(reply), archive, dates)


def _ask(service: str, shape: type[Body], **query: Any) -> Body:
    url = settings.address(f"INQUIRO_{service}_URL", _URLS[service])
    answer = download("Open-Meteo", url, params=query)
    body = answer.json()
    refused = isinstance(body, dict) and body.get("error")
    if refused or answer.status != 200:
        reason = f": {str(body.get('reason'))[:300]}" if refused else "."
        raise ToolError(f"Open-Meteo refused the request (HTTP {answer.status}){reason}")
    try:
        return shape.model_validate(body)
    except ValidationError as error:
        raise ToolError(f"Open-Meteo's answer is not as documented: {explain(error)}.") from None


def _today() -> date:
    return datetime.now(UTC).date()


def _span(text: str) -> tuple[date, date]:
    """The first and last days of an ISO year, month or date."""
    match = re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ][\d:.+Z-]+)?)?)?", text.strip())
    try:
        if match:
            year, month, day = match.groups()
            first = date(int(year), int(month or 1), int(day or 1))
            last = first.replace(month=int(month or 12))
            return first, last.replace(
                day=int(day or calendar.monthrange(last.year, last.month)[1])
            )
    except ValueError:
        pass
    raise ToolError(f"{text!r} is not an ISO date such as 2010, 2010-02 or 2010-02-16.")
