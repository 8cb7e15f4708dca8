"""Tables that are already in memory: DataFrames, arrays, dicts of lists and lists of records."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.tables.engine import Connection
from inquiro.tools.tables.model import Field, Raw


def read_object(db: Connection, data: Any) -> Raw:
    columns = _columns(data)
    return from_columns(db, [(Field(name, _unit(values)), values) for name, values in columns])


def from_columns(db: Connection, columns: list[tuple[Field, Any]]) -> Raw:
    fields: list[Field] = []
    arrays, selected, notes = {}, [], []
    for field, values in columns:
        array, mask = _array(values)
        if array.ndim != 1:
            notes.append(f"{field.name} does not hold one value a row, and is left out.")
            continue
        name = f"c{len(fields)}"
        arrays[name], value = array, f"{name}::VARCHAR" if array.dtype == object else name
        if mask.any():
            arrays[f"masked_{name}"] = mask
            value = f"CASE WHEN NOT masked_{name} THEN {value} END"
        fields.append(field)
        selected.append(f"{value} AS {name}")
    if not fields:
        raise ToolError("it has no column with one value a row.")
    if len(lengths := {len(array) for array in arrays.values()}) > 1:
        raise ToolError(f"its columns differ in length ({min(lengths)} to {max(lengths)}).")
    db.register("arrays", arrays)
    relation = f"(SELECT {', '.join(selected)} FROM arrays)"
    for field, kind in zip(fields, db.sql(f"FROM {relation}").types, strict=True):
        field.type = str(kind)
    return Raw(fields, lambda _: relation, notes=notes)


def _columns(data: Any) -> list[tuple[str, Any]]:
    if hasattr(data, "reset_index"):  # pandas
        labelled = any(data.index.names) or data.index.dtype.kind not in "iu"
        frame = data.to_frame(data.name or "value") if data.ndim == 1 else data
        frame = frame.reset_index(allow_duplicates=True) if labelled else frame
        return [(_label(name), values) for name, values in frame.items()]
    if isinstance(data, Mapping):
        return [(str(name), values) for name, values in data.items()]
    for listing in ("colnames", "column_names", "columns"):  # astropy, Arrow, Polars
        if hasattr(data, listing):
            return [(name, _listed(data[name])) for name in getattr(data, listing)]
    if isinstance(data, list | tuple) and data and all(isinstance(r, Mapping) for r in data):
        keys = dict.fromkeys(key for record in data for key in record)
        return [(str(key), [record.get(key) for record in data]) for key in keys]
    array = data if isinstance(data, np.ndarray) else np.array(data, object)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim not in (1, 2):
        raise ToolError(
            f"a {type(data).__name__} of {array.ndim} dimensions is not a table. Attach a "
            "DataFrame, a dict of lists, or an array of one or two dimensions."
        )
    return [("value", array)] if array.ndim == 1 else [("", column) for column in array.T]


def _label(name: Any) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _listed(column: Any) -> Any:
    """Arrow and Polars would turn integers with gaps into floats on the way to NumPy."""
    to_list = getattr(column, "to_pylist", None) or getattr(column, "to_list", None)
    return to_list() if to_list else column


def _unit(values: Any) -> str:
    return "" if hasattr(values, "iloc") else str(getattr(values, "unit", None) or "")


def _array(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """An array that DuckDB can scan, and where it is masked. What is not native becomes text."""
    if isinstance(values, list | tuple):
        return _texts(values), np.zeros(0, bool)
    if hasattr(values, "isot"):  # astropy's Time
        values = values.isot
    if hasattr(values, "iloc") and not isinstance(values.dtype, np.dtype):
        return _texts(values.astype(object)), values.isna().to_numpy()
    array = np.asarray(values)
    mask = np.asarray(False if hasattr(values, "iloc") else getattr(values, "mask", False))
    kind = array.dtype.kind
    if array.ndim != 1:
        return array, mask
    if kind == "M":
        array = array.astype("datetime64[us]")
    elif kind == "f":
        array = array.astype(np.float32 if array.itemsize <= 4 else np.float64, copy=False)
    elif kind not in "iub":
        array = _texts(array)
    return np.ascontiguousarray(array, array.dtype.newbyteorder("=")), np.ascontiguousarray(mask)


def _texts(values: Any) -> np.ndarray:
    return np.array([_text(value) for value in values], object)


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
