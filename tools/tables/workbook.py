"""Excel and OpenDocument workbooks, through calamine."""

import zipfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported
from python_calamine import SheetTypeEnum as Type
from python_calamine import SheetVisibleEnum as Visibility

from inquiro.base.errors import ToolError
from inquiro.tools.tables.cells import is_value
from inquiro.tools.tables.layout import Row
from inquiro.tools.tables.model import Options, Raw
from inquiro.tools.tables.parts import find_part, part_notes
from inquiro.tools.tables.text import open_bytes, read_rows

MAX_UNPACKED_BYTES = 1 << 30


def read_workbook(path: Path, options: Options, scratch: Path) -> Raw:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ToolError("it unpacks to more than 1 GB. Save the sheet as CSV.")
    try:
        with open_bytes(path) as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == Type.WorkSheet]
            titles = [sheet.name for sheet in sheets]
            if options.part:
                chosen = _sheet(book, titles[find_part(titles, options.part)])
            else:
                visible = [sheet.name for sheet in sheets if sheet.visible == Visibility.Visible]
                chosen = _main_sheet(book, visible or titles)
            raw = read_rows(_rows(chosen), options, scratch)
    except CalamineError as error:
        raise ToolError(f"it is not a workbook that can be opened ({error}).") from None
    raw.notes += part_notes(titles, titles.index(chosen.name))
    return raw


def _sheet(book: CalamineWorkbook, title: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(title, load_merged_cells=False)


def _main_sheet(book: CalamineWorkbook, titles: list[str]) -> CalamineSheet:
    """The first sheet with several rows of numbers, else the largest: notes often come first."""
    others = []
    for sheet in (_sheet(book, title) for title in titles):
        if sum(any(map(is_value, row.cells)) for row in islice(_rows(sheet), 200)) > 2:
            return sheet
        others.append(sheet)
    if not others:
        raise ToolError("it has no worksheet.")
    return max(others, key=lambda sheet: sheet.height * sheet.width)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    top, left = sheet.start
    grid = sheet.to_python()
    for (first, column), (last, _) in _merged(sheet):
        # A label that is merged down a group of rows belongs to each of them.
        if 0 <= first - top < len(grid) and 0 <= column - left < sheet.width:
            label = grid[first - top][column - left]
            for cells in grid[first - top : last - top + 1]:
                cells[column - left] = label
    for number, values in enumerate(grid, top + 1):
        texts = [_text(value) for value in values]
        if "".join(texts).strip():
            yield Row(number, texts)


def _merged(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges or []
    except CalamineError:  # they were not loaded
        return []


def _text(value: object) -> str:
    if isinstance(value, float):  # which is how a workbook keeps whole numbers too
        return repr(value).removesuffix(".0")
    if isinstance(value, timedelta):
        return f"{value.total_seconds()!r} s"
    return str(value)
