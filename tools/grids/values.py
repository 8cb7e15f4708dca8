"""From stored numbers to physical ones: packing, fill values and valid ranges, as CF has them."""

import math
from typing import Any

import numpy as np
import xarray as xr
from netCDF4 import default_fillvals
from numpy.typing import NDArray

from inquiro.base.errors import ToolError

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

_CODES = "-99.9 -99.99 -999 -999.9 -999.99 -9999 -9999.9 9999 -99999 99999 -32767 -32768 -9.99e8 "
_CODES += "1e20 -1e20 1e30 -1e30 -1e34 1e36"


def read(variable: xr.Variable) -> Floats:
    """The variable's values, with NaN for each that is missing."""
    stored = np.atleast_1d(variable.values)
    notes = variable.encoding | variable.attrs
    scale, offset = _numbers(notes, "scale_factor", 1)[0], _numbers(notes, "add_offset", 0)[0]
    kind = np.dtype(notes.get("dtype", stored.dtype))
    if {"scale_factor", "add_offset"} & variable.encoding.keys():  # xarray has unpacked it
        values = stored.astype(float)
        stored = (values - offset) / scale
        stored = stored if kind.kind == "f" else np.rint(stored)
    else:
        stored = _signed_as_declared(stored, notes)
        values = stored.astype(float)
        if (scale, offset) != (1, 0):
            values *= scale
            values += offset
    missing = ~np.isfinite(values)
    for code in _missing_codes(notes, kind):
        missing |= stored == code
    for limit, beyond in _limits(notes):
        # A limit is in stored units, but some archives give packed integers a physical one.
        physical = limit.dtype.kind == "f" and kind.kind != "f"
        limit = limit.astype(kind) if kind.kind == "f" else _signed_as_declared(limit, notes)
        missing |= beyond(values if physical else stored, limit)
    values[missing] = np.nan
    return values.reshape(variable.shape)


def read_axis(variable: xr.Variable) -> Floats:
    """A short coordinate, in which single precision's 36.099998 is the 36.1 that was meant."""
    values = np.atleast_1d(read(variable))
    if variable.dtype == np.float32:
        return values.astype(np.float32).astype(str).astype(float)
    return values


def is_code(value: float) -> bool:
    """Whether this is a number by which files conventionally mean "missing"."""
    return any(math.isclose(value, float(code), rel_tol=1e-7) for code in _CODES.split())


def _numbers(notes: dict[Any, Any], name: str, *default: Any) -> NDArray[Any]:
    given = notes.get(name)
    found = np.ravel(default if given is None else given)
    try:
        return found if found.dtype.kind in "iuf" else found.astype(float)
    except ValueError:
        raise ToolError(f"The attribute {name} should be a number, but is {given!r}.") from None


def _signed_as_declared(stored: NDArray[Any], notes: dict[Any, Any]) -> NDArray[Any]:
    """NetCDF 3 has no unsigned integers, so it stores them as signed ones and says so."""
    if stored.dtype.kind == "i" and str(notes.get("_Unsigned")).lower() == "true":
        return stored.astype(f"u{stored.itemsize}")
    return stored


def _missing_codes(notes: dict[Any, Any], kind: np.dtype[Any]) -> list[Any]:
    # A slot never written holds its type's default, which for a byte is too ordinary to exclude.
    default = [default_fillvals.get(kind.str[1:], np.nan)] if kind.itemsize > 1 else []
    codes = [*_numbers(notes, "_FillValue", *default), *_numbers(notes, "missing_value")]
    with np.errstate(over="ignore"):
        return [
            code.astype(kind) if kind.kind == "f" else _signed_as_declared(code, notes)
            for code in codes
            if np.isfinite(code)
        ]


def _limits(notes: dict[Any, Any]) -> list[tuple[Any, np.ufunc]]:
    both = _numbers(notes, "valid_range")
    lows = [*both[:1], *_numbers(notes, "valid_min")]
    highs = [*both[1:2], *_numbers(notes, "valid_max")]
    return [(low, np.less) for low in lows] + [(high, np.greater) for high in highs]
