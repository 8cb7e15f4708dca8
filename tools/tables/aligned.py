"""Columns separated by spaces, under comments or under a page of prose."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from inquiro.base.errors import ToolError
from inquiro.tools.tables.cells import is_missing, is_value, is_word
from inquiro.tools.tables.layout import (
    Layout,
    Row,
    is_comment,
    looks_like_units,
    reads_as_prose,
    set_units,
    take_head,
    unnamed,
)
from inquiro.tools.tables.model import Field

Line = tuple[int, str]
Split = Callable[[str], list[str]]
_MARKER = re.compile(r"\s*(?:[#%!;]+|//|\w+:(?=\s))")  # before names: "# x y" or "Data: y x"
_RULE = re.compile(r"[\s#]*[-=_*]{3}[-=_*+|\s]*")


def words(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]


def read_aligned(text: Iterable[str], header_line: int | None) -> tuple[Layout, Iterator[Row]]:
    lines = ((n, _without_remark(line)) for n, line in enumerate(text, 1) if line.strip())
    head = take_head(lines, lambda line: line[1])
    start = _data_start(head, header_line)
    above = [line for line in head[:start] if not _is_rule(line[1])]
    block = [line for _, line in head[start:] if not _is_remark(line) and _has_value(line)]
    if not block:
        raise ToolError("it holds no table: no columns of numbers were found.")
    titles = [] if header_line == 0 else [line for _, line in above[-2:]]
    split = _splitter(block, titles)
    width = Counter(len(split(line)) for line in block).most_common(1)[0][0]
    layout = unnamed(width, head[start][0], [line for _, line in above])
    _read_titles(layout, titles, split, block, chosen=bool(header_line))
    return layout, _rows(chain(head[start:], lines), split, len(layout.fields))


def _without_remark(line: str) -> str:
    line = line.rstrip().expandtabs()
    return line.partition(" # ")[0] if "#" in line and not _is_remark(line) else line


def _is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line))


def _is_remark(line: str) -> bool:
    return line.lstrip()[0] in "#%;!/`" and (is_comment(line) or line.lstrip()[0] in "%;")


def _has_value(line: str) -> bool:
    return any(map(is_value, line.split()))


def _data_start(head: list[Line], header_line: int | None) -> int:
    """The index of the first data line: where the pattern that holds the most numbers sets in."""
    if header_line:
        return sum(n <= header_line for n, _ in head)
    patterns = [
        () if _is_remark(line) or _is_rule(line) else tuple(not is_word(w) for w in words(line))
        for _, line in head
    ]
    counts = Counter(patterns)
    usual = max(counts, key=lambda pattern: counts[pattern] * sum(pattern), default=())
    run = min(3, counts[usual])
    starts = (i for i in range(len(head)) if patterns[i : i + run] == [usual] * run)
    start = next(starts, patterns.index(usual) if head else 0)
    # Lines just above that differ by a blank cell or a space in a label are data too, and so are
    # lines of the very same pattern beyond a blank line or a comment.
    for i in reversed(range(start)):
        adjacent = head[i][0] + 1 == head[i + 1][0]
        similar = 2 * sum(patterns[i]) >= sum(usual) and not _MARKER.match(head[i][1])
        if patterns[i] == usual or (
            adjacent and similar and _in_columns(head[i][1], head[start][1])
        ):
            start = i
        elif patterns[i] and not (adjacent and patterns[max(i - 1, 0)] == usual):
            break
    return start


def _in_columns(line: str, data: str) -> bool:
    """Whether a line that holds numbers starts like data, or ends like it: a title does neither."""
    ours, theirs = words(line), words(data)
    return is_word(ours[0]) == is_word(theirs[0]) and (
        not is_word(ours[0]) or is_word(ours[-1]) == is_word(theirs[-1])
    )


def _splitter(block: list[str], titles: list[str]) -> Split:
    """The first way to split that suits the data and a title, else one that suits the data."""
    plain_titles = [_unmarked(title) for title in titles]
    simple: list[Split] = [words, _phrases]
    regular = [split for split in simple if len({len(split(line)) for line in block}) == 1]
    regular = [split for split in regular if not any(map(_joins_numbers, split(block[0])))]
    for split in regular:
        if any(len(_title_cells(title, split)) == len(split(block[0])) for title in plain_titles):
            return split
    if words in regular:
        return words
    for lines in ([*plain_titles[-1:], *block], block):
        split = _by_position(lines)
        cells = [cell for line in block for cell in split(line)]
        if len(split(block[0])) > 1 and not any(map(_joins_numbers, cells)):
            return split
    return regular[0] if regular else words


def _phrases(line: str) -> list[str]:
    return re.split(r"\s{2,}", line.strip())


def _joins_numbers(cell: str) -> bool:
    parts = cell.split()
    return (
        len(parts) > 1
        and is_value(parts[-1])
        and ":" not in parts[-1]
        and (is_value(parts[-2]) or "." in parts[-1])
    )


def _by_position(lines: list[str]) -> Split:
    """Split at the positions that are blank in all of these lines."""
    used = {i for line in lines for i, character in enumerate(line) if character != " "}
    starts = [i for i in sorted(used) if i - 1 not in used]
    # The second word of a long label can stand alone; a real column is filled in the first line
    # (the title) or set off by more than one space.
    starts = [i for i in starts if i == starts[0] or i - 2 not in used or _mostly_filled(lines, i)]
    cuts = [0, *(i - 1 for i in starts[1:])]

    def split(line: str) -> list[str]:
        if any(line[cut : cut + 1].strip() for cut in cuts[1:]):
            return []
        return [line[a:b].strip() for a, b in zip(cuts, [*cuts[1:], None], strict=True)]

    return split


def _mostly_filled(lines: list[str], start: int) -> bool:
    return bool(lines[0][start : start + 1].strip()) or any(
        is_value(word)
        for line in lines
        for word in line[start : start + 12].split()[:1]
        if line[start : start + 1].strip()
    )


def _unmarked(title: str) -> str:
    marker = _MARKER.match(title)
    return " " * marker.end() + title[marker.end() :] if marker else title


def _title_cells(title: str, split: Split) -> list[str]:
    """A title's cells, with a unit in brackets kept beside its name."""
    if split is words and not title.lstrip().startswith(("(", "[")):
        return [a or b for a, b in re.findall(r'"([^"]*)"|(\S+(?: [(\[][^)\]]*[)\]])?)', title)]
    return split(title)


def _read_titles(
    layout: Layout, titles: list[str], split: Split, block: list[str], *, chosen: bool
) -> None:
    """Take names, and units, from the last lines above the data, if they have a cell a column."""
    width = len(layout.fields)
    found = []
    for title in titles:
        ways = [_title_cells(_unmarked(title), way) for way in (split, _phrases)]
        if not _MARKER.match(title) and _has_row_names(block, split):
            ways.append(["", *ways[0]])
        found.append(next((cells for cells in ways if len(cells) == width), []))
    has_units = len(found) == 2 and all(found) and not chosen and looks_like_units(found[1])
    names = found[0] if has_units else found[-1] if found else []
    if chosen and not names:
        raise ToolError(f"that line does not hold one name for each of the {width} columns.")
    if not names or all(map(is_missing, names)):
        return
    if not chosen and (
        all(map(is_value, names)) or (_is_remark(titles[-1]) and reads_as_prose(names))
    ):
        return
    layout.fields, layout.notes = [Field(name) for name in names], []
    del layout.comments[-2 if has_units else -1 :]
    if has_units:
        set_units(layout.fields, found[1])


def _has_row_names(block: list[str], split: Split) -> bool:
    """Whether the first column counts the rows, which R and pandas print under no name."""
    labels = [split(line)[:1] for line in block]
    counts = ([[str(n)] for n in range(first, first + len(block))] for first in (0, 1))
    return len(block) > 2 and labels in counts


def _rows(lines: Iterable[Line], split: Split, width: int) -> Iterator[Row]:
    """Rows of exactly `width` cells, since no one can tell which cell a short line lacks."""
    trailing: list[Line] = []
    for number, line in lines:
        cells = split(line)
        if _is_remark(line) or (len(cells) != width and _is_rule(line)):
            continue
        if len(cells) == width and not trailing:
            yield Row(number, cells)
            continue
        trailing.append((number, line))
        if 2 * sum(not is_word(word) for word in line.split()) >= min(width, len(line.split())):
            number, line = trailing[0]
            raise ToolError(
                f"line {number} ({line.strip()[:60]!r}) does not line up with the {width} columns "
                "of the other lines."
            )
    yield from (Row(number, [line]) for number, line in trailing[:1])
