"""ECSV, FITS, VOTable, IPAC and CDS tables, through astropy."""

from pathlib import Path
from typing import Any

from inquiro.base.errors import ToolError, require_extra
from inquiro.tools.tables.arrays import from_columns
from inquiro.tools.tables.engine import Connection, cause
from inquiro.tools.tables.model import Field, Options, Raw
from inquiro.tools.tables.parts import find_part, part_notes
from inquiro.tools.tables.text import open_bytes, open_text


def read_astro(db: Connection, path: Path, kind: str, options: Options) -> Raw:
    require_extra("astro", f"Reading {kind} tables")
    try:
        parts = _fits(path) if kind == "FITS" else _votable(path) if kind == "VOTable" else None
        titles = [title for title, _ in parts or []]
        if parts == []:
            raise ToolError(f"this {kind} file holds no table.")
        place = find_part(titles, options.part) if options.part else 0
        table = parts[place][1]() if parts else _ascii(path, kind)
    except (ToolError, MemoryError):
        raise
    except Exception as error:  # astropy's readers raise a dozen unrelated classes
        raise ToolError(f"it is not a valid {kind} table ({cause(error)}).") from None
    columns = [(_field(name, table[name]), table[name]) for name in table.colnames]
    raw = from_columns(db, columns)
    raw.comments = _comments(table.meta)
    raw.notes += part_notes(titles, place) if parts else []
    return raw


def _ascii(path: Path, kind: str) -> Any:
    from astropy.io import ascii

    lines = open_text(path).read().rstrip("\n").split("\n")
    return ascii.read(lines, format=kind.lower(), guess=False)


def _fits(path: Path) -> list[tuple[str, Any]]:
    from astropy.io import fits
    from astropy.table import Table

    def reader(index: int) -> Any:
        return lambda: Table.read(
            path, format="fits", hdu=index, memmap=False, unit_parse_strict="silent"
        )

    with fits.open(path) as units:
        tables = (fits.BinTableHDU, fits.TableHDU)
        return [(u.name, reader(i)) for i, u in enumerate(units) if isinstance(u, tables)]


def _votable(path: Path) -> list[tuple[str, Any]]:
    from astropy.io import votable
    from astropy.utils.xml.iterparser import get_xml_iterator

    # astropy would fetch whatever address or file a STREAM element names.
    with open_bytes(path) as file, get_xml_iterator(file.read) as elements:
        if any(start and tag == "STREAM" and "href" in data for start, tag, data, _ in elements):
            raise ToolError("its rows are kept in another file or at an address, and are not read.")
    tables = votable.parse(str(path), verify="ignore").iter_tables()
    return [(t.name or "", lambda t=t: t.to_table(use_names_over_ids=True)) for t in tables]


def _field(name: str, column: Any) -> Field:
    about = getattr(getattr(column, "info", None), "description", None)
    return Field(name, str(getattr(column, "unit", None) or ""), str(about or ""))


def _comments(meta: dict[str, Any]) -> list[str]:
    lines: list[str] = []
    for key, value in meta.items():
        if key.lower() in ("comments", "history") and isinstance(value, list):
            lines += map(str, value)
        elif key == "keywords" and isinstance(value, dict):  # IPAC
            lines += (f"{name} = {entry['value']}" for name, entry in value.items())
        elif isinstance(value, str | int | float | list | dict):  # not FITS's undefined value
            lines.append(f"{key} = {value}")
    return lines
