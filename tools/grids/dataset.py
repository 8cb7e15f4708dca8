"""Opening a grid lazily, and finding its variables and their coordinates."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import xarray as xr

from inquiro.base.errors import ToolError
from inquiro.tools.attachments import Attachment

_LOCK = threading.Lock()  # the NetCDF and HDF5 libraries crash if two threads enter them
MAX_LISTED = 40


@dataclass(frozen=True)
class Field:
    """A data variable, still unread, with the variables that may be its coordinates."""

    name: str
    variable: xr.Variable
    others: Mapping[str, xr.Variable]
    declared: frozenset[str]  # the coordinates that the file names for it

    @property
    def title(self) -> str:
        return attribute(self.variable, "long_name") or attribute(self.variable, "standard_name")

    def coordinates(self, test: Callable[[str, xr.Variable], bool]) -> dict[str, xr.Variable]:
        """The variables that pass the test and lie along this one's axes."""
        sizes = self.variable.sizes
        return {
            name: other
            for name, other in self.others.items()
            if other.sizes.items() <= sizes.items() and test(name, other)
        }

    def at(self, positions: Mapping[str, int]) -> Self:
        """The field without these axes, taken at one position on each."""
        others = {n: v.isel(positions, missing_dims="ignore") for n, v in self.others.items()}
        return replace(self, variable=self.variable.isel(positions), others=others)


@dataclass(frozen=True)
class Grid:
    name: str
    fields: dict[str, Field]
    attributes: Mapping[Any, Any]

    def field(self, wanted: str) -> Field:
        """The variable with that name, or else the only one with that name or title in any case."""
        if wanted in self.fields:
            return self.fields[wanted]
        alike = [field for field in self.fields.values() if wanted.lower() in _aliases(field)]
        if len(alike) != 1:
            names = listed([field.name for field in alike] or list(self.fields))
            raise ToolError(f"{self.name} has no variable {wanted!r}. Its variables: {names}.")
        return alike[0]


@contextmanager
def open_grid(attachment: Attachment) -> Iterator[Grid]:
    with _LOCK, ExitStack() as stack:
        try:
            if attachment.path:
                groups = _open_file(attachment.path, stack)
            elif isinstance(data := attachment.data, xr.DataArray):
                groups = {"/": data.to_dataset(name=data.name or attachment.name)}
            elif isinstance(data, xr.Dataset | xr.DataTree):
                groups = data.to_dict() if isinstance(data, xr.DataTree) else {"/": data}
            else:
                raise ToolError(f"{attachment.name} is not an xarray Dataset or DataArray.")
            yield Grid(attachment.name, dict(_fields(groups)), groups["/"].attrs)
        except (OSError, RuntimeError, ValueError) as error:  # damage can show at any read
            cause = getattr(error, "strerror", None) or error
            raise ToolError(f"Cannot read {attachment.label} as NetCDF 3 or 4: {cause}.") from None


def attribute(variable: xr.Variable, name: str) -> str:
    """A text attribute, which xarray moves to `encoding` once it has acted on it."""
    return " ".join(str(variable.attrs.get(name, variable.encoding.get(name, ""))).split())


def listed(items: list[str]) -> str:
    rest = f" and {len(items) - MAX_LISTED} more" if len(items) > MAX_LISTED else ""
    return (", ".join(items[:MAX_LISTED]) or "none") + rest


def _open_file(path: Path, stack: ExitStack) -> dict[str, xr.Dataset]:
    # xarray's decoding ignores valid ranges and default fill values, so `values` decodes instead.
    # The decoders are named one by one because open_groups does not act on decode_cf=False.
    groups = xr.open_groups(
        path,
        engine="netcdf4",
        cache=False,
        create_default_indexes=False,
        mask_and_scale=False,
        decode_times=False,
        decode_timedelta=False,
        decode_coords=False,
    )
    for group in groups.values():
        stack.enter_context(group)
    with path.open("rb") as file:
        classic = file.read(3) == b"CDF"
    if classic and path.stat().st_size < groups["/"].nbytes:  # the library would read zeros
        raise OSError("the file is shorter than its header says, as after a broken download")
    return groups


def _fields(groups: Mapping[str, xr.Dataset]) -> Iterator[tuple[str, Field]]:
    for path, group in groups.items():
        visible = {
            str(name): variable
            for parent in sorted(groups, key=len)
            if f"{path}/".startswith(f"{parent.rstrip('/')}/")
            for name, variable in groups[parent].variables.items()
        }
        auxiliary = {
            name
            for variable in visible.values()
            for role in ("coordinates", "bounds", "climatology", "grid_mapping")
            for name in attribute(variable, role).split()
        }
        for name, array in group.data_vars.items():
            if name not in auxiliary and array.dtype.kind in "biuf":
                named = attribute(array.variable, "coordinates").split()
                declared = named + [
                    str(key)
                    for key, other in array.coords.items()
                    if key not in array.dims and not (named and other.ndim)
                ]
                others = {key: other for key, other in visible.items() if key != name}
                full = f"{path}/{name}".lstrip("/")
                yield full, Field(full, array.variable, others, frozenset(declared))


def _aliases(field: Field) -> set[str]:
    names = field.name, field.name.rpartition("/")[2], field.title
    return {name.lower() for name in (*names, attribute(field.variable, "standard_name"))}
