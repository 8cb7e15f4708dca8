"""The cells at a point or in a box, and the area of each."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from inquiro.base.errors import ToolError
from inquiro.base.text import counted
from inquiro.tools.grids.positions import Positions, east, in_degrees, north
from inquiro.tools.grids.values import Floats, Indexes, read_axis

Wanted = float | list[float] | None
LONE_CELL = 0.5  # degrees: the width assumed on an axis with one value
_ROUNDING = 1e-4  # degrees: above single precision's error at 360


@dataclass(frozen=True)
class Strip:
    """The rows, or the columns, that a request takes: south to north, or west to east."""

    dim: str | None
    indexes: Indexes
    degrees: Floats
    weights: Floats


@dataclass(frozen=True)
class Cells:
    rows: Strip
    columns: Strip
    notes: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return len(self.rows.indexes) * len(self.columns.indexes)

    def __str__(self) -> str:
        lat, lon = self.rows.degrees, self.columns.degrees
        if self.count == 1:
            return f"the cell {north(lat[0])} {east(lon[0])}"
        shape = f"{counted(len(lat), 'row')} × {counted(len(lon), 'column')}"
        return f"{self.count} cells ({shape}), {_extent(lat, lon)}"


def one_cell(dims: tuple[str, ...], at: tuple[int, ...], lat: float, lon: float) -> Cells:
    """A single cell, at position `at` on up to two axes."""
    row, column, *_ = [*zip(dims, at, strict=True), (None, 0), (None, 0)]
    return Cells(
        Strip(row[0], np.array([row[1]]), np.array([lat]), np.ones(1)),
        Strip(column[0], np.array([column[1]]), np.array([lon]), np.ones(1)),
    )


@dataclass(frozen=True)
class Axis:
    """Cell centres in rising order. Longitudes run east from the grid's western edge, unwrapped."""

    dim: str | None
    indexes: Indexes
    centres: Floats
    circular: bool

    @cached_property
    def reach(self) -> tuple[Floats, Floats]:
        """How far each cell extends below and above its centre: halfway to its neighbours."""
        centres = self.centres
        gaps = np.diff(centres) if len(centres) > 1 else np.array([LONE_CELL])
        first, last = gaps[0], gaps[-1]
        if not self.circular:
            # The outermost rows of a global Gaussian grid reach the poles.
            first = 2 * (centres[0] + 90) if centres[0] - first < -90 else first
            last = 2 * (90 - centres[-1]) if centres[-1] + last > 90 else last
        elif (seam := centres[0] + 360 - centres[-1]) < 1.5 * max(first, last):
            first = last = seam
        halves = np.concatenate([[first], np.diff(centres), [last]]) / 2
        below, above = halves[:-1].copy(), halves[1:].copy()
        # A gap far wider than those beside it is a hole in the grid, and belongs to no cell.
        holes = np.flatnonzero(halves[1:-1] > 2.5 * np.maximum(halves[:-2], halves[2:]))
        above[holes], below[holes + 1] = halves[holes], halves[holes + 2]
        return below, above

    @cached_property
    def widths(self) -> Floats:
        return self.reach[0] + self.reach[1]

    def choose(self, low: float, high: float) -> tuple[Strip, bool] | None:
        """The cells centred in the range, or else the one under its middle, and whether the range
        also reaches beyond the grid. None if all of it does."""
        slack = min(_ROUNDING, self.widths.min() / 10)
        starts = self.centres - self.reach[0] - slack
        offsets = self._past(self.centres, low - slack)
        inside = np.flatnonzero((offsets >= 0) & (offsets <= high - low + 2 * slack))
        if high - low < 360:
            inside = inside[np.argsort(offsets[inside])]
        if not len(inside):
            into = self._past((low + high) / 2, starts)
            inside = np.flatnonzero((into >= 0) & (into <= self.widths + 2 * slack))[:1]
        if not len(inside):
            return None
        span = self.centres[-1] + self.reach[1][-1] + slack - starts[0]
        whole = span >= 360 or 0 <= self._past(low, starts[0]) <= span - (high - low)
        weights = self.widths[inside]
        if not self.circular:
            weights *= np.cos(np.radians(self.centres[inside]))
        strip = Strip(self.dim, self.indexes[inside], self.centres[inside], weights / weights.max())
        return strip, not whole

    def _past(self, degrees: Floats | float, origin: Floats | float) -> Floats:
        return np.asarray((degrees - origin) % 360 if self.circular else degrees - origin)


class Rectangular:
    """A grid whose rows follow parallels and whose columns follow meridians."""

    def __init__(self, positions: Positions) -> None:
        self.rows, self.columns = _axis(positions.lat, False), _axis(positions.lon, True)

    def __str__(self) -> str:
        return _extent(self.rows.centres, self.columns.centres)

    def spacing(self) -> str:
        lat, lon = (np.median(axis.widths) for axis in (self.rows, self.columns))
        several = len(self.rows.centres) > 1 and len(self.columns.centres) > 1
        return f", cells of {lat:.4g}° × {lon:.4g}°" if several else ""

    def cells(self, lat: Wanted, lon: Wanted) -> Cells:
        rows = self.rows.choose(*latitudes(lat))
        columns = self.columns.choose(*longitudes(lon))
        if rows is None or columns is None:
            raise ToolError(f"That place is outside the grid, which covers {self}.")
        clipped = (rows[1] and lat is not None) or (columns[1] and lon is not None)
        note = f"Part of the box is outside the grid, which covers {self}, and is left out."
        return Cells(rows[0], columns[0], (note,) if clipped else ())


def latitudes(wanted: Wanted) -> tuple[float, float]:
    low, high = sorted(_pair("lat", wanted, 90))
    return low, high


def longitudes(wanted: Wanted) -> tuple[float, float]:
    """The western and eastern limits, the second never below the first."""
    first, second = (-180, 180) if wanted is None else _pair("lon", wanted, 360)
    if first <= second:
        return first, second
    if 0 < (eastward := (second - first) % 360) <= 180:  # across the date line or Greenwich
        return first, first + eastward
    if first - second <= 90 or eastward == 0:  # the limits were given east first
        return second, first
    raise ToolError(
        f"lon [{first:g}, {second:g}] could run either way round. Give [{second:g}, {first:g}], "
        f"or, going east from {east(first)}, "
        + (f"[{first:g}, {second + 360:g}]." if second < 0 else f"[{first - 360:g}, {second:g}].")
    )


def _pair(name: str, wanted: Wanted, limit: float) -> tuple[float, float]:
    given = [-limit, limit] if wanted is None else wanted if isinstance(wanted, list) else [wanted]
    if len(given) not in (1, 2) or not all(math.fabs(value) <= limit for value in given):
        raise ToolError(f"{name} must be a number or [low, high], from {-limit} to {limit}.")
    return given[0], given[-1]


def _axis(coordinate: xr.Variable, circular: bool) -> Axis:
    degrees = in_degrees(coordinate, read_axis(coordinate))
    word, limit = ("longitudes", 720) if circular else ("latitudes", 90 + _ROUNDING)
    if not len(degrees) or not (np.abs(degrees) <= limit).all():
        raise ToolError(f"The grid's {word} are missing, or are not in degrees.")
    if circular:
        # A column repeated at 0 and 360 counts once. The widest gap is the outside of the grid.
        centres, indexes = np.unique(np.round(degrees % 360, 6) % 360, return_index=True)
        gaps = np.diff(centres, append=centres[0] + 360)
        regional = gaps.max() > 1.5 * gaps.min()
        west = (gaps.argmax() + 1) % len(gaps) if regional else degrees[indexes].argmin()
        centres = np.concatenate([centres[west:], centres[:west] + 360])
        indexes = np.roll(indexes, -west)
    else:
        centres, indexes = np.unique(degrees.clip(-90, 90), return_index=True)
        if len(centres) < len(degrees):
            raise ToolError("The grid's latitudes repeat, so its rows cannot be told apart.")
    return Axis(str(coordinate.dims[0]) if coordinate.ndim else None, indexes, centres, circular)


def _extent(lat: Floats, lon: Floats) -> str:
    rows = north(lat[0]) + (f" to {north(lat[-1])}" if len(lat) > 1 else "")
    columns = east(lon[0]) + (f" eastward to {east(lon[-1])}" if len(lon) > 1 else "")
    return f"{rows}, {columns}"
