"""From a request to its cells, level, steps and values."""

from dataclasses import dataclass, replace

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.grids.cells import Cells, Wanted, one_cell
from inquiro.tools.grids.dataset import Field, attribute, listed, open_grid
from inquiro.tools.grids.layout import Layout
from inquiro.tools.grids.levels import choose_levels
from inquiro.tools.grids.report import Extraction, report
from inquiro.tools.grids.series import Reader
from inquiro.tools.grids.times import Period, choose_period
from inquiro.tools.output import Output

MAX_VALUES = 10**9  # loaded for the comparison with the whole record


@dataclass(frozen=True)
class Request:
    lat: Wanted
    lon: Wanted
    start: str | None
    end: str | None
    level: float | str | None


def extract(context: Context, name: str, variable: str, request: Request) -> Output:
    if (attachment := context.file(name)) is None or "grid" not in attachment.kinds:
        names = listed([file.name for file in context.attached("grid")])
        raise ToolError(f"There is no grid {name!r}. The grids are: {names}.")
    with open_grid(attachment) as grid:
        found = _extract(grid.field(variable), request, context.deadline)
    return report(found, context.result_name)


def _extract(field: Field, request: Request, deadline: float | None) -> Extraction:
    if not field.variable.size:
        raise ToolError(f"{field.name} holds no values.")
    layout = Layout.of(field)
    cells = _cells(field, layout, request)
    levels = choose_levels(layout.levels, request.level)
    field = field.at({axis.dim: index for axis, index in levels if axis.dim})
    if times := layout.times(field):
        period, steps = choose_period(times, request.start, request.end), times.positions
    elif request.start or request.end:
        raise ToolError(f"The file gives {field.name} no dates; leave start and end out.")
    else:
        period, steps = Period(slice(0, 1), 0, 0, False), np.zeros(1, int)
    asked = period.steps
    if cells.count * (asked.stop - asked.start) > 1:
        _require_quantity(field)
    reader = Reader(field.variable, times.dim if times else None, cells, deadline)
    whole = reader.cost(steps) <= max(MAX_VALUES, reader.cost(steps[asked]))
    if whole:
        series = reader.series(steps, asked)
    else:
        series = reader.series(steps[asked], slice(0, asked.stop - asked.start))
        if times:
            times = replace(times, stamps=times.stamps[asked], days=times.days[asked])
        period = replace(period, steps=slice(0, asked.stop - asked.start))
    return Extraction(field, cells, bool(layout.ground), levels, times, period, series, whole)


def _cells(field: Field, layout: Layout, request: Request) -> Cells:
    if layout.ground:
        return layout.ground.cells(request.lat, request.lon)
    if request.lat is None and request.lon is None:
        return one_cell((), (), np.nan, np.nan)
    axes = listed([str(dim) for dim in field.variable.dims])
    raise ToolError(
        f"The file gives {field.name} no true latitudes and longitudes (its axes: {axes}), so a "
        "place cannot be found. Leave lat and lon out and choose values on its axes with level."
    )


def _require_quantity(field: Field) -> None:
    flags = {"flag_values", "flag_masks", "flag_meanings"} & field.variable.attrs.keys()
    angle = attribute(field.variable, "units").lower().startswith("degree")
    if flags or (angle and "direction" in field.title.lower()):
        raise ToolError(
            f"{field.name} holds {'category codes' if flags else 'compass directions'}, whose "
            "mean would mislead. Ask for one cell at one step."
        )
