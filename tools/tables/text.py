"""Text files: CSV and its relatives, and columns separated by spaces.

DuckDB's sniffer misreads ordinary files, so the layout is worked out here. DuckDB then reads a
large, regular file directly. Any other goes through Python's `csv` module into a regular one first.
"""

import csv
import gzip
import io
import re
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeVar

import duckdb

from inquiro.base.errors import ToolError
from inquiro.tools.attachments import suffix_of
from inquiro.tools.tables import aligned
from inquiro.tools.tables.cells import are_codes, is_value, is_word
from inquiro.tools.tables.engine import file_literal, literal
from inquiro.tools.tables.layout import (
    FOOTER_ROWS,
    Layout,
    Row,
    data_rows,
    find_layout,
    footer_start,
    is_comment,
    take_head,
)
from inquiro.tools.tables.model import Options, Raw

T = TypeVar("T")

DIRECT_BYTES = 1 << 20
MAX_BYTES = 2 << 30  # of text that has to be held in memory to be decoded
_END_BYTES = 1 << 18
_SAMPLE_ROWS = 300
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SPACES = " "

csv.field_size_limit(max(csv.field_size_limit(), 1 << 21))


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: Path) -> io.TextIOWrapper:
    """The file's text, with line ends of any kind as \\n."""
    import chardet

    with open_bytes(path) as file:
        file.seek(MAX_BYTES)
        if file.read(1):
            raise ToolError("text over 2 GB is read only as regular, uncompressed CSV in UTF-8.")
        file.seek(0)
        content = file.read()
    found = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS)
    return io.TextIOWrapper(io.BytesIO(content), found["encoding"] or "utf-8")


def read_text(path: Path, options: Options, scratch: Path, store: Callable[[Raw], T]) -> T:
    """What `store` makes of the file, read in the quickest way that meets no irregular line."""
    with suppress(duckdb.InvalidInputException):
        if raw := _read_direct(path, options):
            return store(raw)
    # A large file may be regular but for its encoding, its line ends or its compression.
    copy = scratch / f"copy{suffix_of(path)}"
    with open_text(path) as text, copy.open("w", encoding="utf-8", newline="") as file:
        shutil.copyfileobj(text, file)
    with suppress(duckdb.InvalidInputException):
        if raw := _read_direct(copy, options):
            return store(raw)
    with copy.open(encoding="utf-8") as lines:
        return store(_read_lines(lines, copy, options, scratch))


def _read_direct(path: Path, options: Options) -> Raw | None:
    """A large file for DuckDB to read in place, if both its ends are regular UTF-8."""
    if path.stat().st_size < DIRECT_BYTES or path.suffix.lower() == ".gz":
        return None
    with path.open("rb") as file:
        start = file.read(_END_BYTES).rpartition(b"\n")[0]
        file.seek(-_END_BYTES, io.SEEK_END)
        end = file.read().partition(b"\n")[2]
    try:
        head = take_head(io.StringIO(start.decode("utf-8-sig"), newline=None), str)
        tail = list(io.StringIO(end.decode(), newline=None))[-_SAMPLE_ROWS:]
        if (delimiter := _delimiter(head, path)) == _SPACES:
            layout, found = aligned.read_aligned(head, options.header)
            rows = list(found)
            last = [Row(n, line.split()) for n, line in enumerate(tail) if line.strip()]
            if any(row.cells != head[row.line - 1].split() for row in rows):
                return None
        else:
            rows, last = list(_rows(head, delimiter)), list(_rows(tail, delimiter))
            layout = find_layout(rows, options.header)
    except (UnicodeError, ToolError):
        return None
    first = [row for row in rows if row.line >= layout.first_line]
    width = len(layout.fields)
    if not (first and last) or any(len(r.cells) != width for r in first + last):
        return None
    if footer_start(last[-FOOTER_ROWS:], first, complete=False) < len(last[-FOOTER_ROWS:]):
        return None
    if any('"' in line for line in head[: layout.first_line - 1] if line.count('"') % 2):
        return None  # DuckDB may count such lines otherwise
    sample = [row.cells for row in first[:_SAMPLE_ROWS] + last]
    return _raw(path, layout, sample, delimiter, layout.first_line - 1)


def _read_lines(lines: Iterator[str], path: Path, options: Options, scratch: Path) -> Raw:
    head = take_head(lines, str)
    if len(re.findall("[\x01-\x08\x0e-\x19]", "".join(head[:20]))) > 5:
        raise ToolError("it is not text, nor of a kind that its name announces.")
    delimiter = _delimiter(head, path)
    if delimiter == _SPACES:
        layout, rows = aligned.read_aligned(chain(head, lines), options.header)
        return from_rows(layout, rows, scratch)
    raw = read_rows(_rows(chain(head, lines), delimiter), options, scratch)
    raw.semicolons = delimiter == ";"
    return raw


def read_rows(rows: Iterator[Row], options: Options, scratch: Path) -> Raw:
    """The table among rows of cells, none of them blank."""
    head = take_head(rows, lambda row: row.cells[0])
    return from_rows(find_layout(head, options.header), chain(head, rows), scratch)


def from_rows(layout: Layout, rows: Iterable[Row], scratch: Path) -> Raw:
    cells = data_rows(rows, layout)
    sample = list(islice(cells, _SAMPLE_ROWS))
    path = scratch / "rows.csv"
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write("rows\n")  # DuckDB takes the kind of line end from the first that it meets
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows(chain(sample, cells))
    return _raw(path, layout, sample, ",", 1)


def _raw(path: Path, layout: Layout, sample: list[list[str]], delimiter: str, skip: int) -> Raw:
    names = [field.name for field in layout.fields]
    if any(map(is_word, names)):  # files that were joined repeat their header
        sample = [cells for cells in sample if [cell.strip() for cell in cells] != names]
    columns = [[cells[i] for cells in sample] for i in range(len(names))]
    file = _File(path, names, delimiter, skip, keeps_na=any(map(are_codes, columns)))
    return Raw(
        layout.fields, file.relation, layout.comments, layout.notes, columns, delimiter == ";"
    )


@dataclass(frozen=True)
class _File:
    """A regular text file, with nothing left for DuckDB to guess."""

    path: Path
    names: list[str]
    delimiter: str
    skip: int
    keeps_na: bool  # NA is a label in some column

    def relation(self, numbers: Collection[int]) -> str:
        every = range(len(self.names))
        if self.delimiter == _SPACES:
            source, numbers = self._split_at_spaces(), ()
        else:
            types = {f"c{i}": "DOUBLE" if i in numbers else "VARCHAR" for i in every}
            nulls = ["", "NA"] if numbers and not self.keeps_na else [""]
            source = self._read_csv(types, self.delimiter, '"', nulls)
        filled = [f"c{i} IS NOT NULL" for i in numbers]
        filled += [f"trim(c{i}) <> ''" for i in every if i not in numbers]
        kept = " OR ".join(filled)
        if numbers:  # an empty row cannot be told from a row of NA here, so leave that to text
            kept = f"CASE WHEN {kept} THEN true ELSE error('misfit') END"
        elif len(self.names) > 1 and any(map(is_word, self.names)):
            header = (literal(name.replace("\0", "")) for name in self.names)
            same = (f"coalesce(trim(c{i}), '') = {name}" for i, name in enumerate(header))
            kept = f"({kept}) AND NOT ({' AND '.join(same)})"
        return f"(FROM {source} WHERE {kept})"

    def _read_csv(self, types: dict[str, str], delimiter: str, quote: str, nulls: list[str]) -> str:
        return (
            f"read_csv({file_literal(self.path)}, auto_detect = false, header = false, "
            f"skip = {self.skip}, delim = {literal(delimiter)}, quote = '{quote}', "
            f"escape = '{quote}', columns = {types}, nullstr = {nulls}, compression = 'none', "
            "hive_partitioning = false)"
        )

    def _split_at_spaces(self) -> str:
        lines = self._read_csv({"line": "VARCHAR"}, "\x01", "", [""])
        words = "list_filter(string_split(replace(line, chr(9), ' '), ' '), lambda x: x <> '')"
        regular = f"len(words) = {len(self.names)} AND NOT regexp_matches(line, '[\"#%;!]|//')"
        columns = ", ".join(f"words[{i + 1}] AS c{i}" for i in range(len(self.names)))
        return (
            f"(SELECT {columns} FROM (SELECT line, {words} AS words FROM {lines}) "
            f"WHERE CASE WHEN {regular} THEN true WHEN len(words) > 0 THEN error('irregular') END)"
        )


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not blank."""
    record: list[str] = []

    def feed() -> Iterator[str]:
        for line in lines:
            # A lone quote in a comment must not swallow the lines below it.
            stray = not record and line.count('"') % 2 and is_comment(line)
            record.append(line.replace('"', "'") if stray else line)
            yield record[-1]

    number = 1
    blank = " \t\n\0\x1a\u00a0" + "-:" * (delimiter == "|")  # Markdown has a rule under its header
    try:
        for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
            if len(record) > 1:  # either a line break inside a cell, or a quote that never ends
                list(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True))
            if "".join(cells).strip(blank):
                yield Row(number, cells)
            number += len(record)
            record.clear()
    except csv.Error as error:
        raise ToolError(f"a quote on line {number} is never closed ({error}).") from None


def _delimiter(head: list[str], path: Path) -> str:
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):
        return declared[1]
    lines = [line for line in head if line.strip() and not is_comment(line)]
    lines = lines[:100] + lines[100:][-30:]
    if not lines:
        return ","
    alone = not re.search(r"[,;\t|]", lines[0]) and is_word(lines[0])
    spreadsheet = path.suffix.lower() in (".csv", ".tsv")
    if alone and len(lines) > 1 and all(re.fullmatch(r"-?\d+(,\d+)?\s*", x) for x in lines[1:]):
        return ";"  # one column, perhaps with decimal commas
    scores = {mark: _score(lines, mark) for mark in ("\t", ";", "|", ",", _SPACES)}
    best = max(scores, key=scores.__getitem__)
    if spreadsheet and best == _SPACES:
        numbers = [sum(map(is_value, line.split())) for line in lines if not is_value(line)]
        if not any(count > 1 for count in numbers) and not re.search(r"\d  ", lines[-1]):
            del scores[_SPACES]
            best = max(scores, key=scores.__getitem__)
    if scores[best][0] >= (0.2 if spreadsheet else 0.5):
        return best
    return "," if spreadsheet else _SPACES


def _score(lines: list[str], mark: str) -> tuple[float, float]:
    """The share of lines with the usual number of cells, and of cells that are values."""
    if mark == _SPACES:
        rows = [aligned.words(line) for line in lines]
    else:
        rows = list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0
    cells = [cell for row in rows[-10:] for cell in row[:50] if cell.strip()] or [""]
    values = sum(map(is_value, cells)) / len(cells)
    # Where a delimiter leaves clean cells, lines of unequal length are no sign against it.
    clean = mark in ",;|" and values and not any(map(_holds_columns, cells))
    return (widths.total() if clean else max(widths.values())) / len(rows), values


def _holds_columns(cell: str) -> bool:
    return bool(re.search(r"\d[,;|\t ]\s*-?\d", cell)) and not re.search(r"\d \d\d?:", cell)
