"""What each of a variable's axes means."""

from dataclasses import dataclass

from inquiro.tools.grids.cells import Rectangular
from inquiro.tools.grids.curvilinear import Curvilinear
from inquiro.tools.grids.dataset import Field
from inquiro.tools.grids.levels import Levels, other_axes
from inquiro.tools.grids.positions import find_positions
from inquiro.tools.grids.times import Times, read_times, time_coordinate


@dataclass(frozen=True)
class Layout:
    ground: Rectangular | Curvilinear | None
    across: tuple[str, ...]  # the horizontal axes
    levels: list[Levels]

    @classmethod
    def of(cls, field: Field) -> "Layout":
        positions = find_positions(field)
        across = positions.dims if positions else ()
        time = time_coordinate(field, across)
        levels = other_axes(field, {*across, *map(str, time[1].dims if time else ())})
        if positions is None:
            return cls(None, across, levels)
        return cls(
            (Rectangular if positions.rectangular else Curvilinear)(positions), across, levels
        )

    def times(self, field: Field) -> Times | None:
        """Ask once the levels are chosen, since a forecast's dates depend on its lead time."""
        time = time_coordinate(field, self.across)
        return read_times(field, *time) if time else None
