"""The area-weighted mean of some cells at each step, read a tile at a time in bounded memory."""

import itertools
import math
import time
from dataclasses import dataclass

import numpy as np
import xarray as xr

from inquiro.base.errors import ToolError
from inquiro.tools.grids.cells import Cells
from inquiro.tools.grids.values import Floats, Indexes, is_code, read

_TILE = 2**21  # values in memory at once
_TILE_CHUNKS = 2000  # HDF5 spends kilobytes on each chunk that one read touches


@dataclass(frozen=True, order=True)
class Extreme:
    value: float
    step: int
    row: int
    column: int


@dataclass(frozen=True)
class Series:
    means: Floats  # NaN where no cell has a value
    counts: Indexes  # of the cells that have one
    lowest: Extreme | None  # among single cells, within the period
    highest: Extreme | None
    low: float  # of all that was read
    high: float
    codes: tuple[float, ...]  # undeclared missing-value codes that were left out


class Reader:
    """Reads a variable that has no axes left but time, rows and columns, any of them absent."""

    def __init__(
        self, variable: xr.Variable, dim: str | None, cells: Cells, deadline: float | None
    ) -> None:
        self._variable, self._cells, self._deadline = variable, cells, deadline or math.inf
        self._dims = (dim, cells.rows.dim, cells.columns.dim)
        self._stored = variable.encoding.get("preferred_chunks", {})
        self._chunks = [int(self._stored.get(dim, 1)) for dim in self._dims]

    def cost(self, steps: Indexes) -> int:
        """How many values the library must load, given that it loads whole chunks."""
        wanted = (steps, self._cells.rows.indexes, self._cells.columns.indexes)
        spans = zip(wanted, self._chunks, strict=True)
        chunks = math.prod(len(np.unique(indexes // size)) for indexes, size in spans)
        return chunks * int(math.prod(self._stored.values()))

    def series(self, steps: Indexes, period: slice, codes: tuple[float, ...] = ()) -> Series:
        """The means at these positions on the time axis, of which `period` is the part asked for.

        A conventional missing-value code that the file does not declare is left out, if it lies
        far outside all the other values.
        """
        plain = self._pass(steps, period, codes)
        for end in (plain.low, plain.high):
            if is_code(end):
                rest = self.series(steps, period, (*codes, end))
                gap = max(rest.low - end, end - rest.high)  # infinite if nothing else is left
                if gap > max(rest.high - rest.low, abs(end) / 2):
                    return rest
        return plain

    def _pass(self, steps: Indexes, period: slice, codes: tuple[float, ...]) -> Series:
        rows, columns = self._cells.rows, self._cells.columns
        wanted = (steps, rows.indexes, columns.indexes)
        sums, areas, counts = np.zeros(len(steps)), np.zeros(len(steps)), np.zeros(len(steps), int)
        extremes: list[Extreme] = []
        low, high = math.inf, -math.inf
        for t, y, x in itertools.product(*map(_runs, wanted, self._tile_shape(wanted))):
            tile = self._tile((steps[t], rows.indexes[y], columns.indexes[x]))
            for code in codes:
                tile[tile == code] = np.nan
            missing = np.isnan(tile)
            if missing.all():
                continue
            low, high = min(low, np.nanmin(tile)), max(high, np.nanmax(tile))
            asked = (t >= period.start) & (t < period.stop)
            extremes += _extremes(tile if asked.all() else tile[asked], t[asked], y, x)
            if missing.any():
                tile[missing] = 0
                areas[t] += ~missing @ columns.weights[x] @ rows.weights[y]
                counts[t] += (~missing).sum(axis=(1, 2))
            else:
                areas[t] += columns.weights[x].sum() * rows.weights[y].sum()
                counts[t] += tile[0].size
            sums[t] += tile @ columns.weights[x] @ rows.weights[y]
        means = np.divide(sums, areas, out=np.full(len(steps), np.nan), where=counts > 0)
        lowest, highest = min(extremes, default=None), max(extremes, default=None)
        return Series(means, counts, lowest, highest, low, high, codes)

    def _tile_shape(self, wanted: tuple[Indexes, ...]) -> list[int]:
        """Whole chunks, so that none is decompressed twice, and as many of them as fit."""
        shape = list(self._chunks)
        used = [min(size, len(indexes)) for size, indexes in zip(shape, wanted, strict=True)]
        order = [*self._variable.dims, None]
        chunks = 1
        for axis in sorted(range(3), key=lambda axis: -order.index(self._dims[axis])):
            needed = int(wanted[axis].max()) // shape[axis] + 1
            room = _TILE * used[axis] // math.prod(used)
            fit = needed if len(wanted[axis]) <= room else room // shape[axis]
            touched = len(np.unique(wanted[axis] // shape[axis]))
            if self._stored and chunks * touched > _TILE_CHUNKS:
                fit = min(fit, _TILE_CHUNKS // chunks)
            shape[axis] *= max(1, fit)
            chunks *= min(max(1, fit), touched)
            used[axis] = min(shape[axis], len(wanted[axis]))
        return shape

    def _tile(self, indexes: tuple[Indexes, ...]) -> Floats:
        if time.monotonic() > self._deadline:
            raise ToolError("Reading took too long. Ask for a smaller box or a shorter period.")
        runs = zip(self._dims, indexes, strict=True)
        key = {dim: slice(run[0], run[-1] + 1) for dim, run in runs if dim}
        tile = self._variable.isel(key)
        values = read(tile).transpose([tile.dims.index(dim) for dim in key])
        return values.reshape([len(run) for run in indexes])


def _runs(indexes: Indexes, size: int) -> list[Indexes]:
    """The places in `indexes`, grouped so that each group is one slice of one tile in the file."""
    order = np.argsort(indexes)
    rising = indexes[order]
    return np.split(order, np.flatnonzero((np.diff(rising) > 1) | (rising[1:] % size == 0)) + 1)


def _extremes(tile: Floats, t: Indexes, y: Indexes, x: Indexes) -> list[Extreme]:
    if np.isnan(tile).all():
        return []
    places = (np.unravel_index(find(tile), tile.shape) for find in (np.nanargmin, np.nanargmax))
    return [Extreme(float(tile[i, j, k]), int(t[i]), int(y[j]), int(x[k])) for i, j, k in places]
