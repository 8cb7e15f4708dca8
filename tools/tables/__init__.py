"""Tools for the user's tables. DuckDB and the readers are imported when a tool first runs."""

from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.tool import tool

__all__ = ["inspect_data", "query_data"]


@tool(read_only=True, replayable=True, applies=Context.has_data)
def inspect_data(
    context: Context, name: str, columns: list[str] | None = None, all_comments: bool = False
) -> Output:
    """Describe a table or grid: columns, types, units, missing counts, summaries and comments.

    Args:
        columns: Summarise only these.
    """
    if (file := context.file(name)) and "grid" in file.kinds:
        from inquiro.tools.grids import describe_grid

        return describe_grid(file)
    from inquiro.tools.tables.describe import describe

    return describe(context, name, columns or [], all_comments)


@tool(read_only=True, replayable=True, applies=Context.has_data)
def query_data(context: Context, sql: str) -> Output:
    """Run one DuckDB SELECT on tables, by name, to filter, group, join or compute. Missing values
    are NULL. Only the first rows are shown, so aggregate. The result is a new table that any tool
    can name.
    """
    from inquiro.tools.tables.query import query

    return query(context, sql)
