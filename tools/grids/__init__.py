"""NetCDF files and xarray objects: what they hold, and a place and period taken from them."""

from inquiro.base.errors import require_extra
from inquiro.tools.attachments import Attachment
from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.tool import tool

__all__ = ["describe_grid", "extract_grid"]


@tool(read_only=True, replayable=True, applies=lambda context: bool(context.attached("grid")))
def extract_grid(
    context: Context,
    name: str,
    variable: str,
    lat: float | list[float] | None = None,
    lon: float | list[float] | None = None,
    start: str | None = None,
    end: str | None = None,
    level: float | str | None = None,
) -> Output:
    """Read a NetCDF grid at a point or over a box (area-weighted): mean, extremes with dates,
    sharpest change, and how unusual the period is against the whole record. The series becomes
    a table.

    Args:
        lat: Degrees north, or [south, north]. Default: all.
        lon: Degrees east (west is negative), or [west, east].
        start: ISO year, month or date.
        end: Inclusive.
        level: On any other axis: 500, or "level=500, member=3".
    """
    require_extra("netcdf", "Reading a grid")
    from inquiro.tools.grids.extract import Request, extract

    return extract(context, name, variable, Request(lat, lon, start, end, level))


def describe_grid(attachment: Attachment) -> Output:
    """A grid's variables, units, axes and coverage."""
    require_extra("netcdf", "Reading a grid")
    from inquiro.tools.grids.describe import describe

    return describe(attachment)
