"""Parquet, JSON Lines and JSON."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb

from inquiro.base.errors import ToolError
from inquiro.tools.tables.engine import (
    Connection,
    cause,
    file_literal,
    identifier,
    literal,
    parquet,
)
from inquiro.tools.tables.model import Field, Raw
from inquiro.tools.tables.text import DIRECT_BYTES, open_text


def read_parquet(db: Connection, path: Path) -> Raw:
    rows = db.sql(f"FROM {parquet(path)}")
    fields = [Field(n, type=str(t)) for n, t in zip(rows.columns, rows.types, strict=True)]
    columns = ", ".join(f"{identifier(field.name)} AS c{i}" for i, field in enumerate(fields))
    return Raw(fields, lambda _: f"(SELECT {columns} FROM {parquet(path)})")


def read_json(db: Connection, path: Path, scratch: Path) -> Raw:
    """Records, one a line or in an array; or one object that holds the columns or the records."""
    with suppress(duckdb.InvalidInputException):  # a large file is seldom anything but regular
        if path.suffix.lower() in (".jsonl", ".ndjson") and path.stat().st_size >= DIRECT_BYTES:
            return _read_records(db, path)
    copy = scratch / "records.json"
    with open_text(path) as text, copy.open("w", encoding="utf-8", newline="") as file:
        file.writelines(line for line in text if not line.startswith(("//", "#", "```")))
    if (data := _whole_object(copy)) is not None:
        from inquiro.tools.tables.arrays import read_object

        return read_object(db, data)
    try:
        return _read_records(db, copy)
    except duckdb.InvalidInputException as error:
        raise ToolError(cause(error).replace(str(copy), path.name)) from None


def _read_records(db: Connection, path: Path) -> Raw:
    source = f"read_json_objects({file_literal(path)}, hive_partitioning = false)"
    shapes = db.execute(
        "SELECT json_type(json), json_keys(json) "
        f"FROM (SELECT json, row_number() OVER () AS place FROM {source}) "
        "GROUP BY ALL ORDER BY min(place)"
    ).fetchall()
    if {kind for kind, _ in shapes} != {"OBJECT"}:
        raise ToolError("each record must be a JSON object.")
    keys = list(dict.fromkeys(key for _, found in shapes for key in found))
    # As text, values meet the same checks as a CSV file's; DuckDB would guess at dates.
    pointers = ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
    columns = ", ".join(f"cells[{i + 1}] AS c{i}" for i in range(len(keys)))
    relation = f"(SELECT {columns} FROM (SELECT json ->> [{pointers}] AS cells FROM {source}))"
    return Raw([Field(key) for key in keys], lambda _: relation)


def _whole_object(path: Path) -> Any:
    """The table that a file of one JSON value holds, unless that is plainly records."""
    with path.open(encoding="utf-8") as file:
        start = file.read(1 << 16).lstrip()
        if not start:
            raise ToolError("it is empty.")
        if re.match(r"\[\s*\{", start) or "}\n{" in start:
            return None
        try:
            data = json.loads(start + file.read())
        except (ValueError, RecursionError):
            return None
    if isinstance(data, dict):
        nested = [value for value in data.values() if isinstance(value, list | dict)]
        if all(isinstance(data.get(key), list) for key in ("columns", "data")):  # pandas' "split"
            return dict(
                zip(map(str, data["columns"]), zip(*data["data"], strict=True), strict=True)
            )
        if nested and len(nested) == len(data) and all(isinstance(v, dict) for v in nested):
            index = dict.fromkeys(key for value in nested for key in value)  # pandas' default
            return {"index": list(index)} | {k: list(map(v.get, index)) for k, v in data.items()}
        lists = {key: value for key, value in data.items() if isinstance(value, list)}
        records = [value for value in lists.values() if value and isinstance(value[0], dict)]
        return max(records, key=len) if records else lists or [data]
    return data
