"""What a model's SQL does, read from DuckDB's own parse tree before any of it runs."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from inquiro.base.errors import ToolError
from inquiro.tools.output import Json
from inquiro.tools.tables.engine import Connection, connect

MAX_LENGTH = 20_000
_GENERATORS = {"range", "generate_series", "unnest", "json_each"}
_QUERIES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"}
# These tell of the machine, or give another result when the query is run again as a table.
_FORBIDDEN = re.compile(
    r"(pg|duckdb|pragma|current|txid|sleep|uuid|get_block|get_current|json_(de)?serialize).*"
    r"|getenv|getvariable|write_log|stats|nextval|random|gen_random_uuid|setseed|now|today"
)
# Queries made of these alone use memory only in proportion to the one table that they read.
_TAME = re.compile(
    r"SELECT_NODE|BASE_TABLE|COLUMN_REF|STAR|VALUE_CONSTANT|FUNCTION|TYPE|CASE_EXPR"
    r"|(ORDER|LIMIT|DISTINCT)_MODIFIER|ASCENDING|DESCENDING|ORDER_DEFAULT|(COMPARE|CONJUNCTION)_\w+"
    r"|OPERATOR_(CAST|NOT|IS_NULL|IS_NOT_NULL|COALESCE)|[-+*/%]|count|count_star|sum|avg|mean|min"
    r"|max|stddev\w*|var_\w+|corr|regr_\w+|round|abs|floor|ceil|sqrt|ln|log10|exp|isfinite|year"
    r"|month|day|hour|date_part|date_trunc|lower|double|float|int|integer|bigint|date|timestamp"
)
_TAME_LENGTH = 1000
_TAME_DEPTH = 24
# Parts of a query that choose or arrange rows, and put no number into the result.
_CHOOSING = {"where_clause", "having", "qualify", "modifiers", "group_expressions", "condition"}
_CHOOSING |= {"when_expr", "filter", "filter_expr", "order_bys", "orders", "partitions", "sample"}
_CHOOSING |= {"start_expr", "end_expr", "offset_expr", "type_expr"}
# Functions whose arguments after the first are settings rather than operands.
_SETTINGS = re.compile(
    r"round\w*|trunc|\w*quantile\w*|nullif|str[fp]time|left|right|substr\w*"
    r"|split_part|regexp_extract|(list|array)_(extract|slice)|nth_value|!?~~\*?"
)
_ORDERING = {"min", "max", "median", "quantile", "quantile_cont", "quantile_disc"}


@dataclass
class Query:
    sql: str
    tables: list[str] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)  # lower case; "*" for all
    aliases: set[str] = field(default_factory=set)  # lower case
    ordered: set[str] = field(default_factory=set)  # columns whose values are ranked, lower case
    operands: tuple[str, ...] = ()  # typed numbers from which selected values are computed
    tame: bool = True


def parse(sql: str) -> Query:
    """The query, if it is one SELECT that reads nothing but named tables."""
    if len(sql) > MAX_LENGTH or "\0" in sql:
        raise ToolError(f"SQL must be text of at most {MAX_LENGTH:,} characters.")
    try:
        with _parser().cursor() as db:
            tree = json.loads(db.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
        if tree.get("error_type") == "parser":
            raise ToolError(
                f"The SQL is not valid: {tree['error_message']}. A name that is also a keyword, or "
                "holds spaces or signs, needs double quotes."
            )
        if tree["error"] or len(tree["statements"]) != 1:
            raise ToolError("Give exactly one SELECT statement. (A PIVOT needs its IN list.)")
        root = tree["statements"][0]["node"]
        query = Query(sql, tame=len(sql) < _TAME_LENGTH)
        _inspect(root, query, frozenset(), 0)
        selected = _nodes(root.get("select_list"))
        # Each alias that is used again doubles the expression that DuckDB builds.
        query.tame &= not any(_column(node) in query.aliases for node in selected)
        generated = any(node.get("type") == "TABLE_FUNCTION" for node in _nodes(root))
        query.operands = tuple(dict.fromkeys(_operands(root, generated)))
    except RecursionError:
        raise ToolError("The SQL is nested too deeply.") from None
    return query


@cache
def _parser() -> Connection:
    return connect(1 << 28).execute("SET threads = 1")  # so that it keeps no thread alive


def _inspect(node: Any, query: Query, defined: frozenset[str], depth: int) -> None:
    """Walk the tree, knowing which names stand for the query's own WITH clauses."""
    if isinstance(node, list):
        for item in node:
            _inspect(item, query, defined, depth)
    if not isinstance(node, dict):
        return
    if node.get("type") == "RECURSIVE_CTE_NODE":
        _inspect(node["left"], query, defined, depth)  # which cannot see the name yet
        node = node | {"left": None}
        defined |= {node["cte_name"].lower()}
    for clause in node.get("cte_map", {}).get("map", []):
        query.tame = False
        _inspect(clause["value"], query, defined, depth)
        defined |= {clause["key"].lower()}
    _check(node)
    _note(node, query, defined, depth)
    for key, child in node.items():
        if key != "cte_map":
            _inspect(child, query, defined, depth + 1)


def _check(node: Json) -> None:
    kind, function = str(node.get("type")), node.get("function_name", "").lower()
    if kind.endswith("_NODE") and kind not in _QUERIES:
        raise ToolError("Give exactly one SELECT statement.")
    if kind == "TABLE_FUNCTION":
        function = node["function"].get("function_name", "").lower()
        if function not in _GENERATORS:
            raise ToolError(f"SQL reads only the conversation's tables, by name, not {function}().")
    if kind == "SHOW_REF" and not node.get("query"):
        raise ToolError("SHOW is not available. Use inspect_data.")
    if _FORBIDDEN.fullmatch(function):
        hint = " For a repeatable shuffle, order by hash(column)." * (function == "random")
        raise ToolError(f"{function}() is not available: results depend on the data alone.{hint}")
    if node.get("sample") and not node["sample"].get("repeatable"):
        raise ToolError("A sample must be repeatable: write USING SAMPLE 100 (reservoir, 1).")


def _note(node: Json, query: Query, defined: frozenset[str], depth: int) -> None:
    kind, function = node.get("type"), node.get("function_name", "").lower()
    names = (kind, function, node.get("type_name", "").lower())
    kinds = [name for name in names if name and isinstance(name, str)]
    query.tame &= depth < _TAME_DEPTH and all(map(_TAME.fullmatch, kinds))
    query.tame &= len(node.get("group_sets", ())) < 2 and not node.get("columns")
    if kind == "BASE_TABLE":
        name = ".".join(node["qualified_name"]["path"])
        if name.lower() not in defined:
            query.tables.append(name)
    elif kind == "STAR":
        query.columns.add("*")
    elif column := _column(node):
        query.columns.add(column)
    if "class" in node and node.get("alias") and _column(node) != node["alias"].lower():
        query.aliases.add(node["alias"].lower())
    if function in _ORDERING:
        query.ordered |= {_column(argument["expression"]) for argument in node["arguments"][:1]}
    modifiers = {modifier["type"]: modifier for modifier in node.get("modifiers", ())}
    if {"ORDER_MODIFIER", "LIMIT_MODIFIER"} <= modifiers.keys():
        query.ordered |= {_column(by["expression"]) for by in modifiers["ORDER_MODIFIER"]["orders"]}


def _column(node: Json) -> str:
    return str(node["column_names"][-1]).lower() if node.get("type") == "COLUMN_REF" else ""


def _nodes(node: Any) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _nodes(child)


def _operands(node: Any, everywhere: bool) -> Iterator[str]:
    """The numbers typed into selected values. Over generated rows, a condition selects one too."""
    if isinstance(node, list):
        for item in node:
            yield from _operands(item, everywhere)
    if not isinstance(node, dict):
        return
    if node.get("class") == "CONSTANT":
        text = re.sub(r"(?<=\d)_(?=\d)", "", str(node["literal"].get("text", "")))
        if not re.fullmatch(r"\d{4}-\d\d-\d\d[ T\d:]*", text):
            yield from re.findall(r"(?<![^\W\d])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", text)
    elif _SETTINGS.fullmatch(node.get("function_name", "").lower()):
        # percentile_cont(0.9) WITHIN GROUP (ORDER BY x) has its values in the ordering.
        ranked = node.get("order_bys", {}).get("orders")
        named = [argument for argument in node["arguments"][1:] if argument["name"]]
        yield from _operands([ranked or node["arguments"][:1], named], everywhere)
    elif everywhere or not str(node.get("type")).startswith("COMPARE_"):
        for key, child in node.items():
            if everywhere or key not in _CHOOSING:
                yield from _operands(child, everywhere)
