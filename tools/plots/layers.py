"""The rows to draw, split into one layer for each table or group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.tables.columns import Column, Wanted, read_columns

MAX_LAYERS = 10  # as many colours as can be told apart


@dataclass(frozen=True)
class Layer:
    name: str
    x: np.ndarray
    y: np.ndarray  # x again in a histogram

    @cached_property
    def complete(self) -> tuple[np.ndarray, np.ndarray]:
        """x and y in the rows that have both."""
        both = np.isfinite(self.x) & np.isfinite(self.y)
        return (self.x, self.y) if both.all() else (self.x[both], self.y[both])

    @property
    def count(self) -> int:
        return len(self.complete[0])


@dataclass(frozen=True)
class Layers:
    layers: list[Layer]
    x: Column  # the first table's, for the name and unit
    y: Column
    tables: str
    condition: str
    group: str
    rows: int
    notes: list[str]


def read_layers(
    context: Context,
    kind: str,
    tables: list[str],
    x: str | None,
    y: str | None,
    group: str | None,
    where: str | None,
) -> Layers:
    if not 1 <= len(tables) <= MAX_LAYERS:
        raise ToolError(f"Name from 1 to {MAX_LAYERS} tables.")
    if kind == "series" and y and not x and (made := context.tables.get(tables[0])):
        x = "time" if "time" in made.columns else None
    wanted = _wanted(kind, x, y)
    if group:
        wanted.append((group, "label"))
    layers: list[Layer] = []
    pairs: list[tuple[Column, Column]] = []
    notes: list[str] = []
    for table in tables:
        columns = read_columns(context, table, wanted, where)
        notes += [note for column in columns for note in column.notes]
        labels = columns.pop().values if group else None
        if kind == "series" and len(columns) == 1:
            columns.insert(0, Column("row", "", np.arange(1.0, len(columns[0].values) + 1), ()))
        pairs.append(_comparable(columns[0], columns[-1], pairs[0] if pairs else None))
        for label, rows in _groups(labels):
            name = ": ".join([table] * (len(tables) > 1 or not group) + [label] * bool(group))
            layers.append(Layer(name, columns[0].values[rows], columns[-1].values[rows]))
    if len(layers) > MAX_LAYERS:
        raise ToolError(f"That makes more than {MAX_LAYERS} colours; choose some with where.")
    total = sum(len(first.values) for first, _ in pairs)
    if not (layers := [layer for layer in layers if layer.count]):
        raise ToolError(
            f"There is nothing to draw: none of the {total} rows has the values needed."
        )
    names = ", ".join(tables)
    return Layers(
        layers, *pairs[0], names, where or "", group or "", total, [*dict.fromkeys(notes)]
    )


def _wanted(kind: str, x: str | None, y: str | None) -> list[Wanted]:
    if x and y and kind == "histogram":
        raise ToolError("A histogram takes x alone. To compare groups, give group.")
    if x and y:
        return [(x, "any" if kind == "series" else "number"), (y, "number")]
    if kind == "scatter" or (kind == "series" and x):
        raise ToolError(f"A {kind} needs both x and y.")
    return [(x or y, "number")]


def _comparable(x: Column, y: Column, first: tuple[Column, Column] | None) -> tuple[Column, Column]:
    if x.values.dtype.kind == "O":
        raise ToolError(f"{x.name} holds text, not times or numbers. Convert it with query_data.")
    for column, other in zip((x, y), first or (), strict=False):
        if (column.unit, column.values.dtype.kind) != (other.unit, other.values.dtype.kind):
            raise ToolError(
                f"The tables cannot share an axis: {column.name} differs in type or in unit "
                f"({other.unit or 'none'} and {column.unit or 'none'})."
            )
    return x, y


def _groups(labels: np.ndarray | None) -> Iterator[tuple[str, np.ndarray | slice]]:
    if labels is None:
        yield "", slice(None)
        return
    names = set(labels.tolist()) - {None}
    if len(names) > MAX_LAYERS:
        raise ToolError(
            f"group has {len(names)} values, and a plot has {MAX_LAYERS} colours. "
            "Choose some with where."
        )
    for name in sorted(names):
        yield name, labels == name
