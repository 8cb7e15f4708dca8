"""Plots of tables."""

from typing import Literal

from inquiro.base.errors import has_extra, require_extra
from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.tool import tool

__all__ = ["plot"]

Kind = Literal["histogram", "scatter", "series"]


def _can_draw(context: Context) -> bool:
    return context.has_data() and has_extra("plot")


@tool(read_only=True, replayable=True, applies=_can_draw)
def plot(
    context: Context,
    kind: Kind,
    table: str | list[str],
    x: str | None = None,
    y: str | None = None,
    group: str | None = None,
    where: str | None = None,
) -> Output:
    """Draw a plot for the user: a histogram of x, a scatter of y on x with a fitted line, or a
    series of y over time x. For a grid, plot the table that extract_grid makes.

    Args:
        table: One, or several to overlay.
        group: Column whose values get a colour each.
        where: SQL condition on rows.
    """
    require_extra("plot", "Drawing a plot")
    from inquiro.tools.plots.figure import draw
    from inquiro.tools.plots.layers import read_layers

    tables = [table] if isinstance(table, str) else table
    return draw(kind, read_layers(context, kind, tables, x, y, group, where))
