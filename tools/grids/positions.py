"""Which coordinates hold a variable's latitudes and longitudes, and how to word a position."""

import re
from dataclasses import dataclass

import numpy as np
import xarray as xr

from inquiro.base.errors import ToolError
from inquiro.tools.grids.dataset import Field, attribute
from inquiro.tools.grids.values import Floats

EARTH_RADIUS_KM = 6371.0


@dataclass(frozen=True)
class Positions:
    lat: xr.Variable
    lon: xr.Variable

    @property
    def dims(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(str, (*self.lat.dims, *self.lon.dims))))

    @property
    def rectangular(self) -> bool:
        """Whether rows follow parallels and columns meridians."""
        separate = not set(self.lat.dims) & set(self.lon.dims)
        return separate and self.lat.ndim <= 1 and self.lon.ndim <= 1


def find_positions(field: Field) -> Positions | None:
    lat, lon = _find(field, "latitude", "north"), _find(field, "longitude", "east")
    if lat is None or lon is None:
        return None
    found = Positions(lat, lon)
    mapping = field.others.get(attribute(field.variable, "grid_mapping"))
    rotated = mapping is not None and "rotated" in attribute(mapping, "grid_mapping_name")
    return None if rotated and found.rectangular and found.dims else found


def in_degrees(coordinate: xr.Variable, values: Floats) -> Floats:
    return np.degrees(values) if attribute(coordinate, "units").startswith("rad") else values


def distance_km(lat: Floats | float, lon: Floats | float, to_lat: float, to_lon: float) -> Floats:
    north, east = np.radians(lat - to_lat), np.radians(lon - to_lon)
    across = np.cos(np.radians(lat)) * np.cos(np.radians(to_lat)) * np.sin(east / 2) ** 2
    haversine = np.minimum(np.sin(north / 2) ** 2 + across, 1)
    return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine)))


def signed(lon: float) -> float:
    """A longitude from -180 to 180."""
    return round(float(lon if -180 <= lon <= 180 else (lon + 180) % 360 - 180), 9)


def north(lat: float) -> str:
    return f"{abs(lat):.7g}°{'S' if lat < 0 else 'N'}"


def east(lon: float) -> str:
    return f"{abs(signed(lon)):.7g}°{'W' if signed(lon) < 0 else 'E'}"


def _find(field: Field, word: str, direction: str) -> xr.Variable | None:
    def matches(name: str, variable: xr.Variable) -> bool:
        units, standard = attribute(variable, "units").lower(), attribute(variable, "standard_name")
        if variable.dtype.kind not in "iuf" or standard.startswith(("grid_", "projection_")):
            return False
        named = standard == word or name.lower() in {
            prefix + stem for prefix in ("", "x", "nav_") for stem in (word, word[:3], word[:4])
        }
        if re.fullmatch(rf"deg(rees?)?[ _]?({direction}|{direction[0]})", units):
            return named or variable.ndim > 0 or name in field.declared
        return named and bool(re.fullmatch(r"((decimal[ _])?deg(rees?)?|°|rad(ians?)?)?", units))

    found = field.coordinates(matches)
    # An ocean model's axes are nominal; its true positions are the coordinates that it declares.
    names = (
        [name for name in found if name in field.declared]
        or [name for name in found if found[name].dims == (name,)]
        or list(found)
    )
    most = max((found[name].ndim for name in names), default=0)
    names = [name for name in names if found[name].ndim == most]
    if any(not np.array_equal(found[name], found[names[0]]) for name in names[1:]):
        raise ToolError(f"The file does not say which of {', '.join(names)} places {field.name}.")
    return found[names[0]] if names else None
