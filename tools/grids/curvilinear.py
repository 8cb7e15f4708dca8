"""Grids that list a position for every cell: projected, rotated and ocean grids, and stations."""

import math
from collections.abc import Iterator

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.grids.cells import Cells, Wanted, latitudes, longitudes, one_cell
from inquiro.tools.grids.positions import Positions, distance_km, east, in_degrees, north, signed
from inquiro.tools.grids.values import Floats, read

_BLOCK = 2**19
_STATION_KM = 1  # a list of points says nothing about the ground between them


class Curvilinear:
    def __init__(self, positions: Positions) -> None:
        if len(positions.dims) > 2 or set(positions.lat.dims) != set(positions.lon.dims):
            raise ToolError(
                f"The positions vary along {', '.join(positions.dims)}; only grids whose "
                "latitudes and longitudes share one or two axes can be read."
            )
        self._dims, self._lat = positions.dims, positions.lat
        self._lon = positions.lon.transpose(*positions.lat.dims)

    def __str__(self) -> str:
        parts = [
            (lat[known].min(), lat[known].max(), lon[known].min(), lon[known].max())
            for _, lat, lon in self._blocks()
            if (known := np.isfinite(lat + lon)).any()
        ]
        if not parts:
            return "no known position"
        lows, highs = np.min(parts, axis=0), np.max(parts, axis=0)
        shape = "a curvilinear grid" if self._lat.ndim == 2 else "separate points"
        around = "all longitudes" if highs[3] - lows[2] > 350 else ""
        return (
            f"{shape} within {north(lows[0])} to {north(highs[1])}, "
            f"{around or f'{east(lows[2])} eastward to {east(highs[3])}'}"
        )

    def cells(self, lat: Wanted, lon: Wanted) -> Cells:
        (south, top), (west, right) = latitudes(lat), longitudes(lon)
        if (south, west) != (top, right):
            raise ToolError(
                f"The file holds {self}, whose cells' areas are not known, so a box cannot be "
                "averaged. Give one lat and one lon."
            )
        away, at = self._nearest(south, west)
        found = [float(value) for value in self._read(at)]
        if away > self._reach(at, *found):
            raise ToolError(
                f"That place is outside the file's coverage: {self}. The nearest position is "
                f"lat {found[0]:.4f}, lon {signed(found[1]):.4f}, {away:.0f} km away."
            )
        return one_cell(self._dims, at, *found)

    def _read(self, key: slice | tuple[int, ...]) -> tuple[Floats, Floats]:
        lat, lon = (in_degrees(each, read(each[key])) for each in (self._lat, self._lon))
        return np.where(np.abs(lat) <= 90, lat, np.nan), lon

    def _blocks(self) -> Iterator[tuple[int, Floats, Floats]]:
        rows = max(1, _BLOCK * self._lat.shape[0] // max(1, self._lat.size))
        for row in range(0, self._lat.shape[0], rows):
            yield row, *self._read(slice(row, row + rows))

    def _nearest(self, to_lat: float, to_lon: float) -> tuple[float, tuple[int, ...]]:
        best: list[tuple[float, tuple[int, ...]]] = []
        for row, lat, lon in self._blocks():
            if not np.isnan(away := distance_km(lat, lon, to_lat, to_lon)).all():
                first, *rest = map(int, np.unravel_index(np.nanargmin(away), away.shape))
                best.append((float(np.nanmin(away)), (row + first, *rest)))
        if not best:
            raise ToolError("The grid's latitudes and longitudes are missing, or not in degrees.")
        return min(best)

    def _reach(self, at: tuple[int, ...], lat: float, lon: float) -> float:
        """How far the cell extends: a little over half its diagonal."""
        if len(at) == 1:
            return _STATION_KM
        sides = []
        for axis, size in enumerate(self._lat.shape):
            beside = [i for i in (at[axis] - 1, at[axis] + 1) if 0 <= i < size]
            keys = [(*at[:axis], i, *at[axis + 1 :]) for i in beside]
            gaps = [float(distance_km(*self._read(key), lat, lon)) for key in keys]
            sides.append(min((gap for gap in gaps if gap > 0), default=0))
        return max(_STATION_KM, 0.55 * math.hypot(*sides))
