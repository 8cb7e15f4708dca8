"""What a column of text holds, judged from some of its values.

A `Form` converts only the cells that agree with that judgement. The rest are counter-examples,
which the caller adds to the values before it asks again, so no guess outlives a look at every row.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from inquiro.tools.tables import cells
from inquiro.tools.tables.engine import literal

CELL = "\x01"  # stands for the cell in a form's SQL
_BODIES = {
    "": r"\d+|[1-9]\d{0,2}(?:[ ']\d{3})+",
    "decimal_point": r"(?:\d+|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.\d*)?|\.\d+",
    "decimal_comma": r"(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d+)?|,\d+",
}
_WHOLE = r"[-+]?(?:\d\d?|[1-9]\d*)"  # 007 and 02134 are codes, whose zeros matter
_ZONE = r" ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_NAMED = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y")
_DIRECTIVES = {"Y": r"\d{4}", "y": r"\d\d", "f": r"\d{1,6}", "p": "[AaPp][Mm]"}
_DIRECTIVES |= dict.fromkeys("bB", cells.MONTH) | dict.fromkeys("dmHIMS", r"\d\d?")


@dataclass(frozen=True)
class Form:
    type: str = "VARCHAR"
    convert: str = ""  # SQL from the plain CELL to the value, NULL for a misfit; "" for any text
    shortcut: str = ""  # quicker SQL from the CELL as written, which may give up with NULL
    simple: bool = False  # DuckDB's own reading as DOUBLE gives the same values
    limits: bool = False  # some cells start with < or >
    lenient: bool = False  # a misfit is a missing value
    unit: str = ""
    note: str = ""
    problem: str = ""
    stray: str = ""


EMPTY = Form("DOUBLE", "NULL::DOUBLE")


def choose(
    samples: Sequence[Collection[str]], words: Collection[str], semicolons: bool
) -> list[Form]:
    """Each column's form. The user's `words`, else the other columns, settle one that has two."""
    values = [
        sorted({cells.plain(cell) for cell in sample if not cells.is_missing(cell)})
        for sample in samples
    ]
    readings = [_readings(column, words) for column in values]
    settled = {next(iter(found)) for found in readings if len(found) == 1}
    return [
        _settle(column, found, words, settled, semicolons) if found else _text(column)
        for column, found in zip(values, readings, strict=True)
    ]


def _readings(values: list[str], words: Collection[str]) -> dict[str, Form]:
    """Every way to read all the values, by the convention that it assumes ("" for none)."""
    if not values:
        return {"": EMPTY}
    if _all(r"(?i:true|false)", values):
        return {"": Form("BOOLEAN", _matching("(?i:true|false)", f"{CELL}::BOOLEAN"))}
    if _all(r"[-+]?\d+", values):
        return _whole_numbers(values)
    if found := _numbers(values) or _dates(values) or _ledger_numbers(values, words):
        return found
    if "numbers" in words and (kept := [value for value in values if _numbers([value])]):
        example = min(set(values) - set(kept), default=kept[0])
        note = f"Cells that are not numbers, such as {example[:40]!r}, are read as missing."
        found = _numbers(kept)
        return {key: replace(f, lenient=True, simple=False, note=note) for key, f in found.items()}
    return {}


def _settle(
    values: list[str],
    found: dict[str, Form],
    words: Collection[str],
    settled: set[str],
    semicolons: bool,
) -> Form:
    if len(found) == 1:
        return next(iter(found.values()))
    if "decimal_point" in found and not semicolons and not any("," in v for v in values):
        # 1.234 is just that, unless the file hints at decimal commas.
        settled = set() if "decimal_comma" in settled else {"decimal_point"}
    for known in (words, settled):
        if len(keys := [key for key in found if key in known]) == 1:
            return found[keys[0]]
    example = next((value for value in values if re.search(r"[.,]", value)), values[0])
    question = (
        "the mark may be decimal or separate thousands"
        if "decimal_point" in found
        else "the order of day, month and year cannot be told"
    )
    fits = " AND ".join(f"({form.convert}) IS NOT NULL" for form in found.values())
    return Form(
        convert=f"CASE WHEN {fits} THEN {CELL} END",
        problem=f"In values such as {example!r}, {question}. Ask the user if need be, then add "
        f"{' or '.join(f'__{key}' for key in found)} to the table's name.",
    )


def _text(values: list[str]) -> Form:
    numeric = [value for value in values if cells.is_value(value)]
    if 2 * len(numeric) < len(values) or _all(rf"\d+|[-+]?{cells.CLOCK}|\d{{4}}-\d\d", values):
        return Form()
    odd = [value for value in values if not _numbers([value]) and not _dates([value])]
    odd.sort(key=cells.is_value)
    reason = f"of cells such as {odd[0][:40]!r}" if odd else "its cells differ in format or unit"
    advice = "To read only its numbers, add __numbers"
    if _ledger_numbers(values, ["negatives"]):
        advice = "If those are negative, add __negatives; to leave them out, add __numbers"
    return Form(stray=f"It is text because {reason}. {advice} to the table's name.")


def _whole_numbers(values: list[str]) -> dict[str, Form]:
    digits = max(map(len, values))
    if digits > 38 or not _all(_WHOLE, values):
        return {}
    kind = "BIGINT" if all(abs(int(value)) < 2**63 for value in values) else "DECIMAL(38,0)"
    cast = f"try_cast({CELL} AS {kind})"
    return {"": Form(kind, _matching(_WHOLE, cast), _matching(_WHOLE, cast), simple=digits < 16)}


def _numbers(values: list[str]) -> dict[str, Form]:
    marks = re.fullmatch(rf".*?([$€£]?)[\d.,' ]*\d({cells.UNIT})?", values[0][:80], re.ASCII)
    before, after = (marks[1], marks[2] or "") if marks else ("", "")
    limits = any(re.match(cells.LIMIT, value) for value in values)
    start = (f"(?:(?:{cells.LIMIT}) ?)?" if limits else "") + "[-+]?" + re.escape(before)
    end = re.escape(after).replace("\\ ", " ")
    found = {}
    for key, body in _BODIES.items():
        pattern = rf"{start}(?:(?:{body}){cells.EXPONENT}|(?i:inf|infinity)){end}"
        if _all(pattern, values):
            found[key] = _number(key, pattern, before, after, limits, values)
            if not key:  # no cell has a mark that could be read in two ways
                break
    return found


def _ledger_numbers(values: list[str], words: Collection[str]) -> dict[str, Form]:
    """1.5- is plainly negative. But (1.5) may be an estimate, and 65- a range of ages."""
    pattern = r"^(?:\((.+)\)|(.+)-)$" if "negatives" in words else r"^()(.*\d[.,]\d+)-$"
    signed = rf"regexp_replace({CELL}, {literal(pattern)}, '-\1\2')"
    found = _numbers([re.sub(pattern, r"-\1\2", value) for value in values])
    return {
        key: replace(form, convert=form.convert.replace(CELL, signed), simple=False)
        for key, form in found.items()
    }


def _number(
    key: str, pattern: str, before: str, after: str, limits: bool, values: list[str]
) -> Form:
    point = key == "decimal_point"
    digits = f"{CELL}[:-{len(after) + 1}]" if after else CELL
    # translate() deletes the characters that have no counterpart.
    marks = literal(("dD.," if point else "dD,.") + "<>=≤≥$€£' ")
    convert = _matching(pattern, f"try_cast(translate({digits}, {marks}, 'ee.') AS DOUBLE)")
    form = Form("DOUBLE", convert, limits=limits, unit=(before + after).strip())
    if form.unit or not key:
        return form
    if point:
        simple = _all(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?", values)
        return replace(form, shortcut=f"try_cast({CELL} AS DOUBLE)", simple=simple)
    return replace(
        form, shortcut=f"try_cast(replace(replace({CELL}, '.', 'x'), ',', '.') AS DOUBLE)"
    )


def _dates(values: list[str]) -> dict[str, Form]:
    if not cells.is_value(values[0]):
        return {}
    if _all(rf"{cells.ISO_DATE}(?:[T ]{cells.CLOCK}(?:{_ZONE})?)?", values):
        return _iso_dates(values)
    found: dict[str, tuple[Form, list[datetime]]] = {}
    for order, date in _date_formats(values):
        formats = [date + clock for clock in _CLOCKS]
        formats = [f for f in formats if any(_matches(f, value) for value in values)]
        if order not in found and (times := _parse_all(values, formats)):
            found[order] = _date(formats), times
    if "." in values[0][:3] and "dmy" in found:
        return {"": found["dmy"][0]}  # nobody writes the month or a short year first with points
    forms = {order: form for order, (form, _) in found.items()}
    if len(found) > 1 and len({tuple(times) for _, times in found.values()}) == 1:
        first, *others = forms.values()  # 1/1/2020 is the same day either way
        agree = " AND ".join(f"({first.convert}) = ({other.convert})" for other in others)
        return {"": replace(first, convert=f"CASE WHEN {agree} THEN {first.convert} END")}
    return forms


def _iso_dates(values: list[str]) -> dict[str, Form]:
    if not _parse_all([re.split("[T ]", value)[0] for value in values], ["%Y-%m-%d"]):
        return {}
    if _all(cells.ISO_DATE, values):
        convert = _matching(cells.ISO_DATE, f"try_cast({CELL} AS DATE)")
        return {"": Form("DATE", convert, convert)}
    local = rf"{cells.ISO_DATE}(?:[T ]{cells.CLOCK})?"
    if _all(local, values):
        convert = _matching(local, f"try_cast({CELL} AS TIMESTAMP)")
        return {"": Form("TIMESTAMP", convert, convert)}
    # DuckDB wants the seconds before a zone, and no space before an offset.
    whole = rf"regexp_replace({CELL}, '([T ]\d+:\d+)({_ZONE})$', '\1:00\2')"
    utc = rf"try_cast(regexp_replace({whole}, ' ([-+Z])', '\1') AS TIMESTAMPTZ)::TIMESTAMP"
    convert = _matching(rf"{local}(?:{_ZONE})?", utc)
    quick = _matching(rf"{cells.ISO_DATE}[T ]{cells.CLOCK}Z", f"try_cast({CELL} AS TIMESTAMP)")
    return {"": Form("TIMESTAMP", convert, quick, note="Times are in UTC.")}


def _date_formats(values: list[str]) -> Iterable[tuple[str, str]]:
    for mark in "/.-":
        yield "", mark.join(("%Y", "%m", "%d"))
        for year in ("%Y", "%y"):
            if (mark, year) != (".", "%y") or _all(r"\d\d\.\d\d\..*", values):  # not version 1.2.10
                yield "dmy", mark.join(("%d", "%m", year))
                yield "mdy", mark.join(("%m", "%d", year))
        if _all(r"\d\d\D\d\d\D.*", values):
            yield "ymd", mark.join(("%y", "%m", "%d"))
    yield from (("", named) for named in _NAMED)


def _date(formats: list[str]) -> Form:
    kind = "TIMESTAMP" if ":" in formats[-1] else "DATE"
    parsed = f"try_strptime({CELL}, [{', '.join(map(literal, formats))}])::{kind}"
    note = "Two-digit years are read as 1969 to 2068." if "%y" in formats[0] else ""
    return Form(kind, _matching("|".join(map(_pattern, formats)), parsed), note=note)


def _pattern(date_format: str) -> str:
    return re.sub("%(.)", lambda match: _DIRECTIVES[match[1]], date_format.replace(".", r"\."))


def _matches(date_format: str, value: str) -> bool:
    return bool(re.fullmatch(_pattern(date_format), value, re.ASCII))


def _parse_all(values: list[str], formats: list[str]) -> list[datetime] | None:
    try:
        return [datetime.strptime(v, next(f for f in formats if _matches(f, v))) for v in values]
    except (StopIteration, ValueError):
        return None


def _all(pattern: str, values: list[str]) -> bool:
    return all(map(re.compile(pattern, re.ASCII).fullmatch, values))


def _matching(pattern: str, then: str) -> str:
    return f"CASE WHEN regexp_full_match({CELL}, {literal(pattern)}) THEN {then} END"
