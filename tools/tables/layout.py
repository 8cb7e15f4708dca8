"""Where the table is among rows of cells: what stands above it, its header, and what follows."""

import math
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise, zip_longest
from typing import NamedTuple, TypeVar

from inquiro.base.errors import ToolError
from inquiro.tools.tables.cells import is_missing, is_value, is_word, plain, tidy
from inquiro.tools.tables.model import Field

T = TypeVar("T")

HEAD_ROWS = 1000
FOOTER_ROWS = 12
_COMMENT = re.compile(r"\s*(#(?!\d|[\dA-Fa-f]{6}\b|N/A|[A-Z/0]+[!?])|//|%%|!|```)")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|totale[sn]?|totaal|gesamt|summe|suma)\W*")
_SUMMARY = re.compile(
    r"(?i)(sum|mean|average|avg|median|media|moyenne|mittelwert|promedio|min|max|minimum|maximum"
    r"|s\.?d|s\.?e|sem|st\.? ?dev|std\.?( ?dev)?|n|count)\W*"
)
_REMARK = re.compile(r"(?i)```|[*†]|\w+:|(source|note|generated|exported)s?\b|\S+ \S+ \S+ \S")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/%°‰^²³].*|(?i:units?|deg\w*|pp[mbt]v?|psu|mag|jd|mjd|utc|yyyy.*|hh:mm.*"
    r"|years?|yr|mo|days?|dy|hours?|hr|min|mn|sec|counts?|met(er|re)s|celsius|kelvin|percent"
    r"|[md]?bar|arcsec|ft|kts?)"
    r"|[nµμumcdhkMG]?(m|g|s|l|L|Pa|mol|Hz|W|V|J|eV|Jy|pc)[23]?|[KCFNAh]"
)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [i for i, cell in enumerate(self.cells) if cell.strip()]

    @property
    def text(self) -> str:
        return " ".join(cell.strip() for cell in self.cells if cell.strip())

    def at(self, i: int) -> str:
        return self.cells[i].strip() if i < len(self.cells) else ""


@dataclass
class Layout:
    fields: list[Field]
    first_line: int  # of the data
    comments: list[str]
    notes: list[str] = field(default_factory=list)


def is_comment(text: str) -> bool:
    """Whether a line starts as a comment does, unlike `#N/A`, `#12` or `% cover`."""
    return bool(_COMMENT.match(text))


def take_head(items: Iterator[T], text: Callable[[T], str]) -> list[T]:
    """Enough to judge a layout by: all the comments at the top, and some of what follows."""
    head = []
    for item in items:
        head.append(item)
        if text(item).strip() and not is_comment(text(item)):
            break
    return [*head, *islice(items, HEAD_ROWS)]


class _Body:
    """What the data rows have in common, judged by the later ones."""

    def __init__(self, rows: list[Row]) -> None:
        later = rows[max(len(rows) // 2, len(rows) - 200) :]
        widest = max(len(row.filled) for row in later)
        later = [row for row in later if len(row.filled) > 1 or widest == 1]
        columns = list(zip_longest(*(row.cells for row in later), fillvalue=""))
        self.used = [i for i, column in enumerate(columns) if any(map(str.strip, column))]
        self.valued = [
            i for i in self.used if sum(map(is_value, columns[i])) > sum(map(is_word, columns[i]))
        ]

    def is_wide(self, row: Row) -> bool:
        return 2 * len(row.filled) > len(self.used)

    def has_values(self, row: Row) -> bool:
        return any(is_value(row.at(i)) for i in self.valued)

    def has_words(self, row: Row) -> bool:
        return any(is_word(row.at(i)) for i in self.valued)

    def is_data(self, row: Row) -> bool:
        return self.is_wide(row) and self.has_values(row) and not self.has_words(row)

    def is_header(self, row: Row) -> bool:
        if not self.valued:
            return all(map(row.at, self.used[1:] or self.used))
        # The column of an index often has no name.
        named = [i for i in self.valued if i != self.used[0]] or self.valued
        return self.is_wide(row) and all(is_word(row.at(i)) for i in named)


def find_layout(head: list[Row], header_line: int | None) -> Layout:
    """The layout of a table that starts with these rows, none of them blank."""
    rows = [row for row in head if not is_comment(row.cells[0])] or head[-1:]
    if not rows:
        raise ToolError("it is empty.")
    body = _Body(rows)
    if header_line is None:
        header = _find_header(rows, head, body)
    elif not (header := next((r for r in head if r.line == header_line), None)) and header_line:
        raise ToolError(f"line {header_line} is blank or not among the first {HEAD_ROWS}.")
    if header is None:
        first = next(filter(body.is_wide, rows), rows[0])
        width = max(len(row.cells) for row in rows if row.line >= first.line)
        layout = unnamed(width, first.line, [row.text for row in head if row.line < first.line])
        return _with_preamble_noted(layout, rows, body, first.line)
    above = [row for row in head if row.line < header.line]
    below = [row for row in rows if row.line > header.line]
    names = _names(header, above[-1] if above and above[-1].line == header.line - 1 else None)
    layout = Layout([Field(name) for name in names], header.line + 1, [row.text for row in above])
    if len(below) > 1 and _is_units(below[0], body):
        set_units(layout.fields, below[0].cells)
        layout.first_line = below.pop(0).line + 1
    _name_index(layout, below)
    return _with_preamble_noted(layout, rows, body, header.line)


def _with_preamble_noted(layout: Layout, rows: list[Row], body: _Body, start: int) -> Layout:
    if any(body.has_values(row) for row in rows if row.line < start):
        layout.notes.append(f"The table starts on line {start}; numbers above it are not its data.")
    return layout


def unnamed(width: int, first_line: int, comments: list[str]) -> Layout:
    note = (
        "No header lines up with the columns, so they are numbered; any comments may say what they "
        "hold. If line N is the header, add __header_N to the table's name."
    )
    return Layout([Field("") for _ in range(width)], first_line, comments, [note])


def set_units(fields: list[Field], units: list[str]) -> None:
    for column, unit in zip(fields, map(tidy, units), strict=False):
        column.unit = "" if is_missing(unit) else re.sub(r"^[(\[]([^()]*)[)\]]$", r"\1", unit)


def looks_like_units(cells: Iterable[str]) -> bool:
    words = [tidy(cell) for cell in cells if not is_missing(cell)]
    return bool(words) and 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) > len(words)


def _is_units(row: Row, body: _Body) -> bool:
    return not body.has_values(row) and looks_like_units(map(row.at, body.valued))


def _find_header(rows: list[Row], head: list[Row], body: _Body) -> Row | None:
    header: Row | None = None
    run = 0
    for before, row in zip([None, *rows], rows[:200], strict=False):
        run = run + 1 if body.is_data(row) else 0
        if run == 3 or (header and not body.valued):
            break
        # After a gap, a row of names outranks one above the gap, which was part of the preamble.
        apart = before is None or row.line > before.line + 1 or not body.is_wide(before)
        units = before is header and _is_units(row, body)
        if body.is_header(row) and (header is None or (apart and not units)):
            header = row
    first = next(filter(body.is_wide, rows), rows[0])
    if header and not (_is_units(header, body) and first.line == header.line - 1):
        earlier = [row for row in rows if row.line < header.line]
        if not earlier or earlier[-1].line < header.line - 1 or not body.is_data(earlier[-1]):
            return header
    # Above labels alone, with or without an unnamed index, nothing could mark a row as the header.
    labels = not body.valued or (body.valued == body.used[:1] and not first.at(body.used[0]))
    if labels or body.has_words(first) or _is_numbered_header(first, rows, body):
        return first
    return _commented_header([row for row in head if row.line < first.line], first)


def _is_numbered_header(row: Row, rows: list[Row], body: _Body) -> bool:
    """Whether a first row's numbers are names: years, or evenly spaced doses or wavelengths."""
    try:
        numbers = [float(plain(row.at(i))) for i in body.valued if row.at(i)]
    except ValueError:
        return False
    steps = {round(b - a, 9) for a, b in pairwise(numbers)}
    if not steps or min(steps) <= 0:
        return False
    start = body.used[0]
    labelled = not is_value(row.at(start)) and [r.at(start) for r in rows].count(row.at(start)) == 1
    years = all(x.is_integer() and 1800 <= x <= 2200 for x in numbers)
    return labelled and (years or (len(steps) == 1 and len(numbers) > 3))


def _commented_header(above: list[Row], first: Row) -> Row | None:
    if not above or len(above[-1].cells) != len(first.cells):
        return None
    line, (start, *others) = above[-1]
    names = [start.lstrip("#!/% ") or start, *others]
    if len(above[-1].filled) < len(first.filled) or reads_as_prose(names):
        return None
    return Row(line, names)


def reads_as_prose(names: list[str]) -> bool:
    pattern = r"[:=]( |$)|\w{5}[.,]$|\b(the|of|from|by|and|for|with|are|is|was|were|at|on|in|to) "
    return any(map(is_value, names)) or bool(re.search(pattern, " ".join(names)))


def _names(header: Row, above: Row | None) -> list[str]:
    """A header's names. One that is blank or repeats gets its group's, from the row above."""
    names = [cell.strip() for cell in header.cells]
    if above is None or is_comment(above.cells[0]) or above.filled == [0]:
        return names
    counts, group = Counter(names), ""
    for i, name in enumerate(names):
        group = above.at(i) or group
        if not name or counts[name] > 1:
            names[i] = f"{group} {name}".strip() if name else above.at(i)
    return names


def _name_index(layout: Layout, rows: list[Row]) -> None:
    """R writes no name for its column of row names, so the header is one cell short."""
    width = len(layout.fields) + 1
    if rows and all(row.filled[-1] == width - 1 for row in rows):
        labels = [row.at(0) for row in rows]
        counting = labels == [str(n) for n in range(1, len(rows) + 1)]
        if counting or (len(set(labels)) == len(labels) and all(map(is_word, labels))):
            layout.fields.insert(0, Field(""))
            layout.notes.append(
                "The header is one name short; the first column is taken to lack it."
            )


def data_rows(rows: Iterable[Row], layout: Layout) -> Iterator[list[str]]:
    """The cells of each data row, as wide as the header. A footer goes to the comments."""
    width = len(layout.fields)
    held: deque[Row] = deque()
    seen: list[Row] = []
    short: list[int] = []
    for row in rows:
        if row.line < layout.first_line:
            continue
        if is_comment(row.cells[0]) and (len(row.cells) != width or len(row.filled) == 1):
            continue
        held.append(row)
        if len(held) > FOOTER_ROWS:
            if len(seen) < HEAD_ROWS:
                seen.append(held[0])
            yield _fitted(held.popleft(), width, short)
    last = list(held)
    end = footer_start(last, seen, complete=len(seen) < HEAD_ROWS)
    yield from (_fitted(row, width, short) for row in last[:end])
    if footer := last[end:]:
        layout.comments += [row.text for row in footer]
        layout.notes.append(
            f"Line {footer[0].line} ({footer[0].text[:40]!r}) and any below it are totals or "
            "remarks, and are not read as data."
        )
    if short:
        layout.notes.append(f"Line {short[0]} ends early; cells that a line lacks are missing.")


def _fitted(row: Row, width: int, short: list[int]) -> list[str]:
    if len(row.cells) == width:
        return row.cells
    if row.filled[-1] >= width:
        raise ToolError(
            f"line {row.line} has {row.filled[-1] + 1} cells where the table has {width} columns "
            f"({row.text[:60]!r}). A cell that holds the delimiter needs quotes."
        )
    if len(row.cells) < width and not short:
        short.append(row.line)
    return row.cells[:width] + [""] * (width - len(row.cells))


def footer_start(last: list[Row], earlier: list[Row], *, complete: bool) -> int:
    """The index at which totals and remarks begin among a table's last rows.

    `earlier` holds rows that come before those: all of them, if `complete`.
    """
    start = len(last)
    for i in reversed(range(0 if earlier else 1, len(last))):
        row, above = last[i], earlier + last[:i]
        label = row.at(row.filled[0])
        if _is_footer(row, above, complete):
            start = i
        elif not _SUMMARY.fullmatch(label) and (len(row.filled) > 1 or is_value(label)):
            break
    return start


def _is_footer(row: Row, above: list[Row], complete: bool) -> bool:
    place = row.filled[0]
    label, column = row.at(place), [other.at(place) for other in above]
    adds_up = complete and _adds_up(row, above)
    if not is_word(label):  # totals without a label
        return place > 0 and adds_up and len(above) > 2 and all(other.at(0) for other in above)
    if label in column:
        return False
    among_values = 2 * sum(map(is_value, column)) > len(column)
    apart = row.line > above[-1].line + 1
    if len(row.filled) == 1:
        wide = len(above[0].filled) > 1
        return (wide or apart) and (among_values or (wide and apart) or bool(_REMARK.match(label)))
    if _TOTAL.fullmatch(label) and (len(above) > 1 or adds_up):
        return True
    summary = _SUMMARY.fullmatch(label) or label.lower().startswith("total ")
    return bool(summary) and (adds_up or among_values or apart)


def _adds_up(row: Row, above: list[Row]) -> bool:
    """Whether each plain number in the row is the sum of its column, or each is the mean."""
    sums, means = [], []
    for i in row.filled:
        numbers = [x for other in above if (x := _float(other.at(i))) is not None]
        if (value := _float(row.at(i))) and len(numbers) > 1:
            sums.append(math.isclose(value, sum(numbers), rel_tol=1e-6))
            means.append(math.isclose(value, sum(numbers) / len(numbers), rel_tol=2e-3))
    labelled = is_word(row.at(row.filled[0]))
    return bool(sums) and (all(sums) or (labelled and all(means)))


def _float(cell: str) -> float | None:
    try:
        return float(plain(cell).replace(",", "."))
    except ValueError:
        return None
