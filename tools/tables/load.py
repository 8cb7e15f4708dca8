"""Choosing the reader for a file or an object, and storing what it reads."""

import csv
import re
import tempfile
import zipfile
import zlib
from functools import partial
from pathlib import Path

import duckdb

from inquiro.base.errors import ToolError
from inquiro.tools.attachments import Attachment
from inquiro.tools.tables import records, text
from inquiro.tools.tables.engine import Connection, cause, connect
from inquiro.tools.tables.model import OPTIONS, Dataset, Options, Raw
from inquiro.tools.tables.sandbox import interrupted_at
from inquiro.tools.tables.store import store

MEMORY = 4 << 30
# Formats are known by their content, since `.dat`, `.txt` and even `.xls` say little.
_SIGNATURES = {
    "Parquet": rb"\APAR1",
    "workbook": rb"\A(PK\x03\x04|\xd0\xcf\x11\xe0)",
    "FITS": rb"\ASIMPLE  =",
    "VOTable": rb"(?s)\A(\W{0,9}<[?!].*|\W{0,9})<(\w+:)?VOTABLE",
    "ECSV": rb"\A\W{0,9}# %ECSV",
    "CDS": rb"(?im)^ *Byte-by-byte Description",
    "IPAC": rb"(?im)^\|.*\|\s*\n\|[ -]*(char|int\w*|long|doub\w*|float|real|date|[cildfr])[ -]*\|",
    "markup": rb"(?i)\A\W{0,9}<(\?xml|!doctype|html|table)",
}
_DAMAGED = (duckdb.Error, csv.Error, zlib.error, zipfile.BadZipFile, EOFError, ValueError)
_PEEK_BYTES = 1 << 17


def load(file: Attachment, options: Options, target: Path, deadline: float | None) -> Dataset:
    """Read an attachment into the Parquet file `target`."""
    try:
        with (
            tempfile.TemporaryDirectory(dir=target.parent) as folder,
            connect(MEMORY, Path(folder, "spill")) as db,
            interrupted_at(db, deadline),
        ):
            # These would run each cell's slow, careful conversion even where the quick one works.
            db.execute("SET disabled_optimizers = 'common_subexpressions,filter_pushdown'")
            kind = _kind(file)
            if options.part and kind not in ("workbook", "FITS", "VOTable"):
                raise ToolError(f"__{options.part} is not a way to read it. {OPTIONS}")
            keep = partial(store, db, options=options, path=target)
            if file.path and kind == "text":
                return text.read_text(file.path, options, Path(folder), keep)
            return keep(_read(db, file, kind, options, Path(folder)))
    except duckdb.InterruptException:
        raise ToolError(f"Reading {file.label} took longer than a tool call may.") from None
    except (ToolError, OSError, *_DAMAGED) as error:
        raise ToolError(f"Cannot read {file.label} as a table: {cause(error)}") from None


def _kind(file: Attachment) -> str:
    if file.path is None:
        return "object"
    with text.open_bytes(file.path) as opened:
        start = opened.read(_PEEK_BYTES)
    if not start:
        raise ToolError("it is empty.")
    for kind, signature in _SIGNATURES.items():
        if re.search(signature, start):
            return kind
    return "JSON" if file.suffix in (".json", ".jsonl", ".ndjson") else "text"


def _read(db: Connection, file: Attachment, kind: str, options: Options, scratch: Path) -> Raw:
    if file.path is None:
        from inquiro.tools.tables.arrays import read_object

        return read_object(db, file.data)
    if kind == "Parquet":
        return records.read_parquet(db, file.path)
    if kind == "JSON":
        return records.read_json(db, file.path, scratch)
    if kind == "markup":
        raise ToolError("it is HTML or XML, and not a VOTable. Save it as CSV.")
    if kind == "workbook":
        from inquiro.tools.tables.workbook import read_workbook

        return read_workbook(file.path, options, scratch)
    from inquiro.tools.tables.astro import read_astro

    return read_astro(db, file.path, kind, options)
