"""Numbers that are not measurements: missing-value codes, and limits."""

import math
import re
from dataclasses import dataclass

from inquiro.base.text import counted
from inquiro.tools.output import number
from inquiro.tools.tables import cells
from inquiro.tools.tables.engine import NUMBERS, Connection, literal
from inquiro.tools.tables.model import Field

_NINES = [float("9" * whole + end) for whole in range(2, 7) for end in ("", ".9", ".99", ".999")]
CODES = (
    *_NINES,
    *(-code for code in _NINES),
    *(-9.99, -9.999, -999.25, -32767.0, -32768.0, -2147483647.0, -2147483648.0),
    *(sign * size for sign in (1, -1) for size in (1e20, 1e30, 9.96921e36, 3.4028235e38)),
)
_KEEP = "To keep such values, add __raw to the table's name."
_SIGNS = rf"{cells.LIMIT}|[=~:]"


@dataclass(frozen=True)
class _Range:
    """A column's values other than codes."""

    count: int
    low: float
    high: float

    def gap(self, code: float) -> float:
        return max(self.low - code, code - self.high)


def screen(db: Connection, stored: str, fields: list[Field], comments: list[str]) -> None:
    """Set `screened` and `left_out` on each field that holds codes or limits."""
    numeric = [field for field in fields if NUMBERS.fullmatch(field.type)]
    if not numeric:
        return
    declared = _declared(comments)
    spelled = {f"{code:.6g}" for code in (*declared, *CODES)}
    ends = ", ".join(f"[min({f.stored}), max({f.stored})]::DOUBLE[]" for f in numeric)
    (row,) = db.execute(f"SELECT {ends} FROM {stored}").fetchall()
    for field, extremes in zip(numeric, row, strict=True):
        known = [x for x in extremes if x is not None]  # NaN or infinity may hide a code
        if any(not math.isfinite(x) or f"{x:.6g}" in spelled for x in known):
            _screen_codes(db, stored, field, declared)
    for flag in fields:
        if found := _flagged(db, stored, flag, fields):
            _screen_limits(db, stored, flag, *found)


def _declared(comments: list[str]) -> list[float]:
    """The numbers that stand beside words such as "missing" in the file's comments."""
    lines = [line for line in comments if re.search(r"(?i)missing|no.?data|fill.?value", line)]
    found = re.findall(r"(?<![\w.-])(?:-\d+(?:\.\d+)?|99+(?:\.\d+)?)(?![\w%-])", "\n".join(lines))
    return [float(text) for text in dict.fromkeys(found)][:20]


def _screen_codes(db: Connection, stored: str, field: Field, declared: list[float]) -> None:
    # As FLOAT, a code matches whether it was kept in single or double precision.
    kind = "FLOAT" if field.type in ("FLOAT", "DOUBLE") else "DOUBLE"
    codes = (*declared, *CODES)
    listed = ", ".join(f"'{code!r}'::{kind}" for code in codes)
    # But in single precision 999999.99 is a million, which is an ordinary value.
    as_code = f"try_cast({field.plain} AS {kind})"
    as_code = f"CASE WHEN abs(({field.plain})::DOUBLE) NOT IN (1e5, 1e6) THEN {as_code} END"
    groups = db.execute(
        f"SELECT list_position([{listed}], x), count(*), min(v), max(v) "
        f"FROM (SELECT {as_code} AS x, ({field.plain})::DOUBLE AS v FROM {stored}) "
        "WHERE isfinite(v) GROUP BY 1 ORDER BY 1"
    ).fetchall()
    rest = next((_Range(*group[1:]) for group in groups if group[0] is None), None)
    counts = {codes[place - 1]: count for place, count, *_ in groups if place}
    found = {c: n for c, n in counts.items() if _is_code(c, n, rest, c in declared)}
    if found:
        listed = ", ".join(f"'{code!r}'::{kind}" for code in found)
        field.screened = f"CASE WHEN {as_code} IN ({listed}) THEN NULL ELSE {field.plain} END"
        said = " and ".join(f"{number(c)} ({_rows(n)})" for c, n in found.items())
        field.left_out.append(f"Left out as a missing-value code: {said}. {_KEEP}")
    for code in sorted(counts.keys() - found.keys()):
        if rest and rest.gap(code) > (rest.high - rest.low) / 4 and (code < 0 or counts[code] > 1):
            field.notes.append(
                f"{number(code)} ({_rows(counts[code])}) is kept, but may be a missing-value code."
            )


def _is_code(code: float, count: int, rest: _Range | None, declared: bool) -> bool:
    if rest is None:
        return declared or code <= -99
    gap, span = rest.gap(code), rest.high - rest.low
    if gap <= 0:
        return False
    if declared:
        return code < 0 <= rest.low or gap >= span / 10
    if gap < abs(code) / 3:
        return False  # -99.9 among longitudes of -95
    if 0 < code < 100:  # a price or a percentage, unless it recurs far above all else
        return count >= 3 and gap >= 2 * span and rest.count >= 20
    if code > 0:  # skewed measurements reach far upwards, so this takes more
        return gap >= span if count >= 3 else gap >= 5 * span and rest.count >= 3
    if code > -99:
        return gap >= 2 * span or (rest.low >= 0 and count > 1)
    return gap >= span / 2 or (
        rest.low >= 0 and (code <= -999 or count + rest.count > 10 or count > 1)
    )


def _flagged(
    db: Connection, stored: str, flag: Field, fields: list[Field]
) -> tuple[Field, str] | None:
    """The column whose limits `flag` marks, if it is such a column, and the SQL that says where."""
    if flag.type == "VARCHAR":
        test = f"regexp_full_match({flag.plain}, {literal(_SIGNS)})"
        is_limit = f"regexp_full_match({flag.plain}, {literal(cells.LIMIT)})"
    elif NUMBERS.fullmatch(flag.type) and re.search(r"(?i).lim$", flag.name):
        # The NASA Exoplanet Archive's convention: 1 for an upper limit, -1 for a lower one.
        test, is_limit = f"({flag.plain}) IN (-1, 0, 1)", f"({flag.plain}) <> 0"
    else:
        return None
    if db.execute(f"SELECT 1 FROM {stored} WHERE NOT {test} LIMIT 1").fetchall():
        return None
    stem = re.sub(
        r"^[lf]_|^(limit|flag)[_ ]|[_ ]?(lim|limit|flag|sign|qual)$", "", flag.name.lower()
    )
    numeric = [field for field in fields if NUMBERS.fullmatch(field.type) and field is not flag]
    candidates = [field for field in numeric if field.name.lower() == stem]
    if flag.type == "VARCHAR":
        place = fields.index(flag)
        neighbours = [*fields[place + 1 : place + 2], *fields[max(place - 1, 0) : place]]
        candidates += [field for field in neighbours if field in numeric]
    return (candidates[0], is_limit) if candidates else None


def _screen_limits(db: Connection, stored: str, flag: Field, field: Field, is_limit: str) -> None:
    ((count,),) = db.execute(
        f"SELECT count({field.plain}) FROM {stored} WHERE {is_limit}"
    ).fetchall()
    if count:
        field.screened = f"CASE WHEN {is_limit} THEN NULL ELSE {field.screened or field.plain} END"
        field.left_out.append(
            f"Left out as limits rather than measurements: {_rows(count)}, flagged in {flag.name}. "
            f"Summaries of the rest may be biased. {_KEEP}"
        )


def _rows(count: int) -> str:
    return f"{counted(count, 'row')} of the table"
