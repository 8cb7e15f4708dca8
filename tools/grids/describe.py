"""What a grid holds, without reading more than a little of it."""

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.base.text import counted
from inquiro.tools.attachments import Attachment
from inquiro.tools.grids.cells import Rectangular
from inquiro.tools.grids.dataset import MAX_LISTED, Field, attribute, listed, open_grid
from inquiro.tools.grids.layout import Layout
from inquiro.tools.grids.values import is_code, read
from inquiro.tools.output import Json, Output, number

MAX_VALUES = 10**7  # read for the summaries of all variables together
MAX_LAYOUTS = 8
_ABOUT = ("title", "summary", "source", "institution", "comment")


def describe(attachment: Attachment) -> Output:
    with open_grid(attachment) as grid:
        fields = sorted(grid.fields.values(), key=lambda field: -min(field.variable.ndim, 2))
        alike: dict[object, list[Field]] = {}
        for field in fields[:MAX_LISTED]:
            alike.setdefault((*field.variable.sizes.items(), field.declared), []).append(field)
        lines = [f"{grid.name} is a grid with {counted(len(fields), 'variable')}."]
        lines += [
            f"{key}: {' '.join(str(grid.attributes[key]).split())[:300]}"
            for key in _ABOUT
            if key in grid.attributes
        ]
        variables: Json = {}
        for group in list(alike.values())[:MAX_LAYOUTS]:
            axes_lines, axes = _axes(group[0])
            for field in group:
                summarise = field.variable.size * min(len(fields), MAX_LISTED) <= MAX_VALUES
                line, entry = _variable(field, summarise)
                lines.append(line)
                variables[field.name] = entry | axes
            lines += [f"  {line}" for line in axes_lines]
        if rest := [field.name for field in fields if field.name not in variables]:
            lines.append(f"Other variables: {listed(rest)}.")
    lines.append("extract_grid reads a point or box of a variable.")
    text = "\n".join(lines)
    finding = f"{grid.name}: a grid of {listed([field.name for field in fields])}."
    return Output(text, {"name": grid.name, "variables": variables}, finding=finding, evidence=text)


def _variable(field: Field, summarise: bool) -> tuple[str, Json]:
    units = attribute(field.variable, "units")
    entry: Json = {"title": field.title, "units": units, "sizes": dict(field.variable.sizes)}
    line = f"- {field.name}: {field.title[:100] or 'untitled'} [{units[:50] or 'no units'}]"
    if summarise:
        values = read(field.variable)
        known = values[~np.isnan(values)]
        summary = {"values": len(known), "missing": values.size - len(known)}
        if len(known):
            summary |= {"minimum": known.min(), "maximum": known.max()}
            # extract_grid weights by area, and deals with undeclared missing-value codes.
            if not (_spans_latitudes(field) or is_code(known.min()) or is_code(known.max())):
                summary["mean"] = known.mean()
        line += "; " + ", ".join(f"{key} {number(value)}" for key, value in summary.items())
        entry |= summary
    return line, entry


def _spans_latitudes(field: Field) -> bool:
    """Whether it may, which any variable with two long axes does."""
    long = [str(dim).lower() for dim, size in field.variable.sizes.items() if size > 1]
    rows = field.coordinates(lambda _, other: "north" in attribute(other, "units"))
    return len(long) > 1 or "lat" in "".join(long) or any(row.size > 1 for row in rows.values())


def _axes(field: Field) -> tuple[list[str], Json]:
    sizes = " × ".join(f"{dim} {size}" for dim, size in field.variable.sizes.items())
    lines, data = [f"axes: {sizes or 'none'}"], {}
    try:
        layout = Layout.of(field)
        if layout.ground:
            data["coverage"] = str(layout.ground)
            spacing = layout.ground.spacing() if isinstance(layout.ground, Rectangular) else ""
            lines.append(f"covers: {data['coverage']}{spacing}")
        lines += [f"{axis}: {listed(axis.labels)}" for axis in layout.levels]
        if times := layout.times(field):
            step = f", steps of {times.spacing()}{times.oddity}" if times.step else ""
            lines.append(f"{times.name}: {times.span()}{step}")
            data |= {"start": times.label(0), "end": times.label(-1), "calendar": times.calendar}
    except ToolError as error:
        lines.append(f"cannot be extracted: {error}")
    return lines, data
