"""Axes other than time, latitude and longitude: levels, depths, ensemble members, versions."""

import re
from dataclasses import dataclass

import numpy as np
import xarray as xr

from inquiro.base.errors import ToolError
from inquiro.tools.grids.dataset import Field, attribute, listed
from inquiro.tools.grids.times import is_time
from inquiro.tools.grids.values import read_axis
from inquiro.tools.output import number

_VERTICAL = re.compile(r"lev|depth|height|pres|isobaric|^alt|^z$", re.IGNORECASE)


@dataclass(frozen=True)
class Levels:
    name: str
    dim: str | None  # None for the one level that a field declares
    labels: list[str]
    unit: str
    vertical: bool

    def __str__(self) -> str:
        return f"{self.name} ({self.unit})" * bool(self.unit) or self.name

    def index(self, wanted: str) -> int:
        wanted = wanted.removesuffix(self.unit).strip()
        found = [i for i, label in enumerate(self.labels) if _same(label, wanted)]
        if len(found) != 1:
            raise ToolError(f"{self} has no single value {wanted}. It has: {listed(self.labels)}.")
        return found[0]


def other_axes(field: Field, taken: set[str]) -> list[Levels]:
    axes = [_levels(field, str(dim)) for dim in field.variable.dims if dim not in taken]
    fixed = field.coordinates(lambda name, one: not one.ndim and name in field.declared)
    return axes + [
        _from(name, None, one)
        for name, one in fixed.items()
        if _is_vertical(name, one) and not is_time(name, one)
    ]


def choose_levels(axes: list[Levels], wanted: float | str | None) -> list[tuple[Levels, int]]:
    """One position on each axis. Nothing is averaged or picked unasked."""
    given: dict[str, str] = {}
    for part in filter(str.strip, re.split("[,;]", "" if wanted is None else str(wanted))):
        name, _, value = part.rpartition("=")
        given[_named(axes, name.strip()).name] = value.strip()
    if open_axes := [axis for axis in axes if axis.name not in given and len(axis.labels) != 1]:
        choices = "; ".join(f"{axis}: {listed(axis.labels)}" for axis in open_axes)
        example = ", ".join(
            f"{axis.name}={given.get(axis.name) or axis.labels[0]}" for axis in axes if axis.labels
        )
        raise ToolError(
            f'Choose one value on each of these axes, as in level="{example}". {choices}.'
        )
    return [(axis, axis.index(given[axis.name]) if axis.name in given else 0) for axis in axes]


def _named(axes: list[Levels], name: str) -> Levels:
    if not axes:
        raise ToolError("This variable has no levels or other axes; leave level out.")
    found = [axis for axis in axes if axis.name.lower() == name.lower()]
    if not found and name in ("", "level"):
        found = [axis for axis in axes if axis.vertical] or (axes if not name else [])
    if len(found) != 1:
        names = ", ".join(f"{axis.name}=..." for axis in axes)
        raise ToolError(f'Name the axis of each value, as in level="{names}".')
    return found[0]


def _levels(field: Field, dim: str) -> Levels:
    along = field.coordinates(lambda _, other: other.dims == (dim,))
    names = [dim] if dim in along else [name for name in along if name in field.declared]
    if len(names) == 1:
        return _from(names[0], dim, along[names[0]])
    return Levels(dim, dim, [str(i) for i in range(field.variable.sizes[dim])], "index", False)


def _from(name: str, dim: str | None, coordinate: xr.Variable) -> Levels:
    unit, values = attribute(coordinate, "units"), np.atleast_1d(coordinate.values)
    if values.dtype.kind == "m":
        labels, unit = [number(hours) for hours in values / np.timedelta64(1, "h")], "hours"
    elif values.dtype.kind in "iuf":
        labels = [number(value) for value in read_axis(coordinate)]
    else:
        labels = values.astype(str).tolist()
    return Levels(name, dim, labels, "" if unit == "1" else unit, _is_vertical(name, coordinate))


def _is_vertical(name: str, coordinate: xr.Variable) -> bool:
    declared = attribute(coordinate, "axis") == "Z" or attribute(coordinate, "positive")
    return bool(declared or _VERTICAL.search(name))


def _same(label: str, wanted: str) -> bool:
    try:
        return abs(float(label) - float(wanted)) <= 1e-6 * abs(float(label))
    except ValueError:
        return label.lower() == wanted.lower()
