"""The weather at a named place, from Open-Meteo."""

from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.tool import tool

__all__ = ["weather"]


@tool(read_only=True)
def weather(
    context: Context, place: str, start: str | None = None, end: str | None = None
) -> Output:
    """Temperature, sea-level pressure trend, wind, rain and a bad-weather alert, from Open-Meteo.
    Without dates: now and three days ahead. The series becomes a table.

    Args:
        place: A town or country ("Paris, France"), or "lat, lon".
        start: ISO date, from 1940 to 15 days ahead.
        end: Inclusive.
    """
    from inquiro.tools.weather.report import report
    from inquiro.tools.weather.service import choose_dates, fetch, locate

    dates = choose_dates(start, end)
    chosen, others = locate(place)
    return report(chosen, others, fetch(chosen, dates), context.result_name)
