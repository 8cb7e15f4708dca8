"""From a reader's rows to a typed Parquet file, checking every cell on the way."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import duckdb

from inquiro.base.errors import ToolError
from inquiro.tools.tables import cells, forms
from inquiro.tools.tables.engine import Connection, literal, parquet
from inquiro.tools.tables.forms import CELL, Form
from inquiro.tools.tables.model import MAX_COLUMNS, Dataset, Field, Options, Raw
from inquiro.tools.tables.screening import screen

SAMPLE_ROWS = 500
_TOTAL = re.compile(r"(?i)(grand |sub-?)?totals?:?")
_DATED = r"(?i)\b(date|datum|fecha)\b"
_DAY_NUMBERS = (
    "These are day numbers, not dates. If a spreadsheet wrote them, the dates are "
    "DATE '1899-12-30' + n::INT."
)
_ROUNDS = 8
_WRITING = "FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 1000"


def store(db: Connection, raw: Raw, options: Options, path: Path) -> Dataset:
    if not 0 < len(raw.fields) <= MAX_COLUMNS:
        raise ToolError(f"it has {len(raw.fields):,} columns; from 1 to {MAX_COLUMNS:,} are read.")
    samples = _samples(db, raw)
    chosen = _choose(raw, samples, options)
    try:
        _write(db, raw, chosen, path, {i for i, form in chosen.items() if form.simple})
    except (duckdb.ConversionException, duckdb.InvalidInputException):
        chosen = _revise(db, raw, samples, options)
        _write(db, raw, chosen, path, set())
    fields = _name(_fields(raw, chosen, samples))
    screen(db, parquet(path), fields, raw.comments)
    if totals := [x for values in samples.values() for x in values if _TOTAL.fullmatch(x)]:
        raw.notes.append(f"Rows labelled {min(totals)!r} are kept as data; they may repeat others.")
    return Dataset(path, fields, raw.comments, raw.notes)


def _samples(db: Connection, raw: Raw) -> dict[int, set[str]]:
    """Some values of each column of text, by its index."""
    texts = [i for i, field in enumerate(raw.fields) if field.type == "VARCHAR"]
    if raw.sample is not None or not texts:
        return {i: set(values) for i, values in enumerate(raw.sample or [])}
    columns = ", ".join(f"c{i}" for i in texts)
    rows = db.execute(f"SELECT {columns} FROM {raw.relation(())} LIMIT {SAMPLE_ROWS}").fetchall()
    return {i: {row[place] or "" for row in rows} for place, i in enumerate(texts)}


def _choose(raw: Raw, samples: dict[int, set[str]], options: Options) -> dict[int, Form]:
    chosen = forms.choose(list(samples.values()), options.words, raw.semicolons)
    return dict(zip(samples, chosen, strict=True))


def _revise(
    db: Connection, raw: Raw, samples: dict[int, set[str]], options: Options
) -> dict[int, Form]:
    """Forms that fit every row, found by adding the cells that do not fit to the samples."""
    hopeless: dict[int, Form] = {}
    for attempt in range(1, _ROUNDS + 1):
        chosen = _choose(raw, samples, options) | hopeless
        misfits = _misfits(db, raw, chosen)
        if not misfits:
            break
        for i, found in misfits.items():
            if found <= samples[i] or attempt == _ROUNDS:  # 25:61 looks like a time, and is none
                hopeless[i] = Form(stray=f"It is text because of cells such as {min(found)!r:.40}.")
            samples[i] |= found
    return chosen | hopeless


def _misfits(db: Connection, raw: Raw, chosen: dict[int, Form]) -> dict[int, set[str]]:
    checked = {i: form for i, form in chosen.items() if form.convert and not form.lenient}
    if not checked:
        return {}
    odd = ", ".join(
        f"CASE WHEN {_converted(form, f'c{i}')} IS NOT NULL THEN NULL "
        f"WHEN NOT {_missing(f'c{i}')} THEN c{i} END AS m{i}"
        for i, form in checked.items()
    )
    ends = ", ".join(f"[min(m{i}), max(m{i}), first(m{i}) FILTER (m{i} > '')]" for i in checked)
    (row,) = db.execute(f"SELECT {ends} FROM (SELECT {odd} FROM {raw.relation(())})").fetchall()
    return {i: set(found) for i, found in zip(checked, row, strict=True) if found[0] is not None}


def _write(db: Connection, raw: Raw, chosen: dict[int, Form], path: Path, simple: set[int]) -> None:
    relation = raw.relation(simple)
    delivered = db.sql(f"FROM {relation}").types
    columns = []
    for i, kind in enumerate(map(str, delivered)):
        value, form = f"c{i}", chosen.get(i, Form())
        if kind == "DOUBLE" and form.type == "BIGINT":
            # A cast alone would round a late 2.6 to 3, and a late long id has lost digits.
            value = (
                f"CASE WHEN abs(c{i}) < 9e15 AND c{i} = trunc(c{i}) THEN c{i}::BIGINT "
                f"WHEN NOT isnan(c{i}) THEN error('misfit') END"
            )
        elif kind == "VARCHAR" and form.convert:
            value = _converted(form, value)
            if not form.lenient:
                refusal = f"CASE WHEN NOT {_missing(f'c{i}')} THEN error('misfit') END"
                value = f"coalesce({value}, {refusal})"
        columns.append(f"{value} AS c{i}")
        if form.limits:
            sign = f"regexp_extract({cells.tidy_sql(f'c{i}')}, {literal(f'^(?:{cells.LIMIT})')})"
            columns.append(f"{sign} AS limit{i}")
    db.execute(
        f"COPY (SELECT {', '.join(columns)} FROM {relation}) TO {literal(path)} ({_WRITING})"
    )


def _converted(form: Form, column: str) -> str:
    careful = form.convert.replace(CELL, cells.plain_sql(column))
    return f"coalesce({form.shortcut.replace(CELL, column) or 'NULL'}, {careful})"


def _missing(column: str) -> str:
    return f"regexp_full_match({cells.plain_sql(column)}, {literal(cells.MISSING)})"


def _fields(raw: Raw, chosen: dict[int, Form], samples: dict[int, set[str]]) -> list[Field]:
    fields, flags = [], []
    for i, given in enumerate(raw.fields):
        form = chosen.get(i, Form(given.type))
        if form is forms.EMPTY and not given.name:
            continue  # left by a delimiter at the end of each line
        field = replace(given, type=form.type, unit=given.unit or form.unit)
        field.stored = field.plain = f"c{i}"
        field.notes = [form.note] if form.note else []
        field.problem, field.stray = form.problem, form.stray
        if form.type in ("DOUBLE", "FLOAT"):
            field.plain = f"CASE WHEN NOT isnan(c{i}) THEN c{i} END"
        elif form.type == "VARCHAR":
            field.plain = _labels(f"c{i}", samples[i], bool(form.stray))
        elif re.search(_DATED, field.name) and _are_day_numbers(samples.get(i, ())):
            field.notes.append(_DAY_NUMBERS)
        fields.append(field)
        if form.limits:
            field.name = field.name or f"column{len(fields)}"
            flags.append(Field(f"{field.name}_limit", plain=f"nullif(limit{i}, '')"))
    if not fields:
        raise ToolError("it holds no table.")
    return fields + flags


def _are_day_numbers(sample: Collection[str]) -> bool:
    return any(sample) and all(re.fullmatch(r"([2-5]\d{4})?", cell.strip()) for cell in sample)


def _labels(column: str, sample: set[str], mostly_numbers: bool) -> str:
    """Labels are tidied as they are read, which costs once for each distinct label."""
    spellings = [
        literal(s) for s in cells.MISSING_LABELS if s != "NA" or not cells.are_codes(sample)
    ]
    tidy = cells.tidy_sql(column)
    missing = _missing(column) if mostly_numbers else f"{tidy} IN ({', '.join(spellings)})"
    return f"CASE WHEN NOT {missing} THEN {tidy} END"


def _name(fields: list[Field]) -> list[Field]:
    """Give each column a name that no other has in any letter case, and the unit in its name."""
    wanted = [" ".join(cells.tidy(field.name).replace("\0", "").split()) for field in fields]
    reserved = {name.lower() for name in wanted}
    taken: set[str] = set()
    for place, (field, name) in enumerate(zip(fields, wanted, strict=True), 1):
        stem, count = name or f"column{place}", 1
        field.name = stem
        while field.name.lower() in (taken if field.name == name else taken | reserved):
            count += 1
            field.name = f"{stem}_{count}"
        taken.add(field.name.lower())
        if not field.unit and (unit := re.search(r".[(\[]([^()\[\]]{1,16})[)\]]$", name)):
            field.unit = unit[1]
    return fields
