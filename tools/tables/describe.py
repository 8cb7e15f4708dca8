"""The work of `inspect_data` on a table."""

import re

from inquiro.base.text import counted
from inquiro.tools.context import Context
from inquiro.tools.output import Json, Output
from inquiro.tools.tables.catalog import Scope, find_field, notes_on
from inquiro.tools.tables.engine import INTEGERS, NUMBERS, TIMES, identifier
from inquiro.tools.tables.model import Field
from inquiro.tools.tables.render import capped, row_lines, shown

DETAILED = 25  # columns; of a wider table only a few are summarised, and the rest are named
_FEW = 6
_NAMES_CHARACTERS = 2800
_COMMENT_CHARACTERS = 1200
_ALL_COMMENT_CHARACTERS = 12_000
_PREVIEW_ROWS = 3
_LABELS = 6
_HELD_CELLS = 15_000_000  # a median, or a count of distinct labels, holds its column in memory


def describe(context: Context, name: str, columns: list[str], all_comments: bool) -> Output:
    scope = Scope(context)
    every = scope.fields(name)
    chosen = [find_field(name, every, column) for column in columns[:DETAILED]]
    chosen = chosen or (every if len(every) <= DETAILED else every[:_FEW])
    usable = [field for field in chosen if not field.problem]
    count, summaries = _summaries(scope, name, usable)
    preview = _preview(scope, name, usable)
    dataset = scope.datasets.get(name.lower())
    comments = [line for line in map(_unmarked, dataset.comments if dataset else []) if line]
    notes = capped([*scope.notes, *notes_on([*chosen, *scope.used(), *([] if columns else every)])])
    lines = [f"Table {name}: {counted(count, 'row')}, {counted(len(every), 'column')}."]
    facts = [_facts(field, summaries.get(field.name, {})) for field in chosen]
    # The names of a result's columns are the model's own text.
    unnamed = "\n".join([*lines, scope.origins(), *facts, *row_lines(preview), *notes])
    lines += [f"- {_spelled(f.name)} {fact}" for f, fact in zip(chosen, facts, strict=True)]
    if len(columns) > DETAILED:
        lines.append(f"Only {DETAILED} columns are summarised in one call.")
    if not columns and len(every) > len(chosen):
        lines.append(_other_columns(every[len(chosen) :]))
    if preview:
        lines += ["First rows:", *row_lines([[field.name for field in usable], *preview])]
    lines += notes
    if comments and (all_comments or not columns):
        lines += ["The file's comments:", _excerpt("\n".join(comments), all_comments)]
    described = [
        {"name": f.name, "type": _kind(f), "unit": f.unit} | summaries.get(f.name, {})
        for f in (chosen if columns else every)
    ]
    return Output(
        "\n".join(lines),
        {"table": name, "row_count": count, "column_count": len(every), "columns": described}
        | {"preview": preview, "notes": notes},
        evidence="" if not scope.datasets else unnamed if scope.derived else None,
        operands=scope.operands,
    )


def _kind(field: Field) -> str:
    if field.problem:
        return "ambiguous"
    if NUMBERS.fullmatch(field.type):
        return "integer" if INTEGERS.fullmatch(field.type) else "number"
    return "text" if field.type == "VARCHAR" else field.type.lower()


def _aggregates(field: Field) -> dict[str, str]:
    column = identifier(field.name)
    found = {"missing": f"count(*) - count({column})"}
    if NUMBERS.fullmatch(field.type):
        finite = f"CASE WHEN isfinite({column}::DOUBLE) THEN {column} END"
        found["infinite"] = f"count({column}) - count({finite})"
        found |= {"min": f"min({finite})", "max": f"max({finite})"}
        finite = f"({finite})::DOUBLE"
        found |= {"mean": f"favg({finite})", "median": f"median({finite})"}
        # Squares of values beyond this overflow, which DuckDB treats as an error.
        spread = f"stddev_samp(least(greatest({finite}, -1e140), 1e140)) FILTER ({finite} NOTNULL)"
        found["sd"] = f"CASE WHEN max(abs({finite})) < 1e140 THEN {spread} END"
    elif TIMES.fullmatch(field.type):
        found |= {"min": f"min({column})", "max": f"max({column})"}
    else:
        found["distinct"] = f"count(DISTINCT {column})"
    return found


def _summaries(scope: Scope, table: str, fields: list[Field]) -> tuple[int, dict[str, Json]]:
    """The number of rows, and each column's summary by its name."""
    ((count,),) = scope.run(f"SELECT count(*) FROM {identifier(table)}", 1).values
    summaries: dict[str, Json] = {field.name: {} for field in fields}
    step = max(_HELD_CELLS // max(count, 1), 1)
    for start in range(0, len(fields), step):
        wanted = {
            (field.name, key): sql
            for field in fields[start : start + step]
            for key, sql in _aggregates(field).items()
            if count <= _HELD_CELLS or key not in ("median", "distinct")
        }
        sql = f"SELECT {', '.join(wanted.values())} FROM {identifier(table)}"
        for (name, key), value in zip(wanted, scope.run(sql, 1).values[0], strict=True):
            summaries[name][key] = value
    for summary in summaries.values():
        summary["count"] = count - summary["missing"] - summary.get("infinite", 0)
    _add_commonest(scope, table, summaries)
    return count, summaries


def _add_commonest(scope: Scope, table: str, summaries: dict[str, Json]) -> None:
    labelled = [name for name, s in summaries.items() if 0 < s.get("distinct", 0) < s["count"]]
    commonest = " UNION ALL ".join(
        f"(SELECT {place}, {identifier(name)}::VARCHAR, count(*) FROM {identifier(table)} "
        f"WHERE {identifier(name)} IS NOT NULL GROUP BY 2 ORDER BY 3 DESC, 2 LIMIT {_LABELS})"
        for place, name in enumerate(labelled)
    )
    if labelled:
        rows = scope.run(f"{commonest} ORDER BY 1, 3 DESC, 2", _LABELS * len(labelled)).values
        for place, label, times in rows:
            summaries[labelled[place]].setdefault("commonest", {})[label] = times


def _preview(scope: Scope, table: str, fields: list[Field]) -> list[list[object]]:
    columns = ", ".join(identifier(field.name) for field in fields)
    sql = f"SELECT {columns} FROM {identifier(table)} LIMIT {_PREVIEW_ROWS}"
    return scope.run(sql, _PREVIEW_ROWS).values if fields else []


def _facts(field: Field, summary: Json) -> str:
    parts = [f"{summary[key]} {key}" for key in ("missing", "infinite") if summary.get(key)]
    if summary.get("min") is not None:
        parts.append(f"{shown(summary['min'])} to {shown(summary['max'])}")
    parts += [
        f"{k} {shown(summary[k])}" for k in ("mean", "sd", "median") if summary.get(k) is not None
    ]
    if summary.get("distinct"):
        labels = [f"{shown(label, 30)} ({n})" for label, n in summary.get("commonest", {}).items()]
        more = ", …" * (summary["distinct"] > len(labels))
        parts.append(
            f"{summary['distinct']} distinct" + f": {', '.join(labels)}{more}" * bool(labels)
        )
    kind = ", ".join(shown(text, 100) for text in (_kind(field), field.unit, field.about) if text)
    counts = [f"n {summary['count']}"] if summary else []
    return f"({kind}): {'; '.join(counts + parts)}".removesuffix(": ")


def _spelled(name: str) -> str:
    """The name as SQL needs it."""
    return name if name.isidentifier() else identifier(shown(name, 200))


def _other_columns(fields: list[Field]) -> str:
    names = [_spelled(field.name) for field in fields]
    listed = " ".join(names)[: _NAMES_CHARACTERS + 1]
    if len(listed) > _NAMES_CHARACTERS:
        listed = f"{listed.rpartition(' ')[0]} … {names[-1]} (query_data with DESCRIBE lists all)"
    return f"{len(names)} more columns; name some in `columns` for units and summaries: {listed}"


def _unmarked(comment: str) -> str:
    """A comment without its marker; nothing, if it is only a rule."""
    text = comment.lstrip("#%! \t").rstrip()
    return re.sub(r"\s{3,}", "  ", text) if re.search(r"[^\W_]", text) else ""


def _excerpt(text: str, whole: bool) -> str:
    """Long comments lose their middle: the title comes first, and the columns' meaning last."""
    limit = _ALL_COMMENT_CHARACTERS if whole else _COMMENT_CHARACTERS
    if len(text) <= limit:
        return text
    start, end = text[: limit // 4].rpartition("\n")[0], text[-limit * 3 // 4 :].partition("\n")[2]
    how = "" if whole else "; all_comments shows more"
    return f"{start}\n[{len(text) - len(start) - len(end)} characters left out{how}]\n{end}"
