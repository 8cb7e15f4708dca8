"""The work of `query_data`."""

from inquiro.base.errors import ToolError
from inquiro.base.text import counted
from inquiro.tools.context import Context
from inquiro.tools.output import Output, Table
from inquiro.tools.tables.catalog import Scope, listing, notes_on
from inquiro.tools.tables.render import capped, row_lines
from inquiro.tools.tables.sandbox import MAX_CELL, Result
from inquiro.tools.tables.syntax import Query

DATA_ROWS = 1000
SHOWN_ROWS = 40
SHOWN_COLUMNS = 30
_SHOWN_CHARACTERS = 6000


def query(context: Context, sql: str) -> Output:
    scope = Scope(context)
    parsed = scope.admit(sql)
    result = _run(scope, parsed)
    name = context.result_name
    units = {column: unit for column in result.names if (unit := scope.unit(column, parsed))}
    header = [f"{n} [{units[n]}]" if n in units and units[n] not in n else n for n in result.names]
    (heading,) = row_lines([header[:SHOWN_COLUMNS]])
    lines = _preview(result)
    size = f"{counted(result.count, 'row')}, {counted(len(header), 'column')}"
    notes = capped([*scope.notes, *notes_on(scope.used(parsed))])
    cut = []
    if len(lines) < result.count or len(header) > SHOWN_COLUMNS:
        cut.append(
            f"Shown: {counted(len(lines), 'row')}, {counted(len(header[:SHOWN_COLUMNS]), 'column')}"
            f". Aggregate, or query {name}, for the rest."
        )
    single = f": {heading} = {lines[0]}"[:200] if result.count == 1 else ""
    # Column names are the model's own text, also where DESCRIBE or UNPIVOT makes cells of them.
    aliases = {alias for one in (*scope.derived.values(), parsed) for alias in one.aliases}
    rows = (" | ".join(c for c in line.split(" | ") if c.lower() not in aliases) for line in lines)
    evidence = "\n".join([size, scope.origins(parsed), *rows, *notes])
    return Output(
        "\n".join([f"Table {name}: {size}.", heading, *lines, *cut, *notes]),
        {"table": name, "columns": result.names, "units": units, "rows": result.values}
        | {"row_count": result.count, "notes": notes},
        finding=f"{name} ({size}){single}",
        evidence=evidence if scope.datasets else "",  # with no table, the model typed it all
        operands=tuple(dict.fromkeys(scope.operands + parsed.operands)),
        table=Table(name, sql=sql, units=units),
    )


def _run(scope: Scope, parsed: Query) -> Result:
    used = scope.used(parsed)
    for field in used:
        if field.stray and field.name.lower() in parsed.ordered:  # as text, 9 is above 10
            raise ToolError(f"{field.name} cannot be ranked as numbers. {field.stray}")
    try:
        return scope.run(parsed.sql, DATA_ROWS, tame=parsed.tame)
    except ToolError as error:
        hints = [f"{field.name}: {field.stray}" for field in used if field.stray][:3]
        if "not found" in str(error):
            for name, dataset in scope.datasets.items():
                hints.append(f"Columns of {name}: {listing([f.name for f in dataset.fields])}.")
        raise ToolError(" ".join([str(error), *hints])) from None


def _preview(result: Result) -> list[str]:
    rows = [row[:SHOWN_COLUMNS] for row in result.values[:SHOWN_ROWS]]
    cells = len(rows) * len(result.names)
    lines = row_lines(rows, MAX_CELL) if cells <= 5 else row_lines(rows)
    while len(lines) > 1 and sum(map(len, lines)) > _SHOWN_CHARACTERS:
        lines.pop()
    return lines
