"""A plot's frame, labels and PNG, and the words that tell the model what it shows."""

import base64
import io
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text

from inquiro.tools.output import Figure, Output
from inquiro.tools.plots import marks
from inquiro.tools.plots.layers import Layer, Layers
from inquiro.tools.tables.columns import Column

_KINDS = {
    "histogram": (marks.histogram, "Distribution of {x}"),
    "scatter": (marks.scatter, "{y} against {x}"),
    "series": (marks.series, "{y} by {x}"),
}


def draw(kind: str, found: Layers) -> Output:
    mark, heading = _KINDS[kind]
    title = f"{heading.format(x=found.x.name, y=found.y.name)} in {found.tables}"
    title += f", where {found.condition}" if found.condition else ""
    canvas = Canvas(figsize=(7.2, 4.4), dpi=110, layout="constrained")
    axes = _frame(canvas, title, found)
    drawn = list(zip(found.layers, mark(axes, found.layers), strict=True))
    _legend(axes, drawn, named=len(drawn) > 1 or bool(found.group))
    lines = [f"{layer.name}: {layer.count} rows; {one.words}." for layer, one in drawn]
    if dropped := found.rows - sum(layer.count for layer in found.layers):
        lines.append(f"Left out for a missing value: {dropped} of {found.rows} rows.")
    data = {
        "x_label": axes.get_xlabel(),
        "y_label": axes.get_ylabel(),
        "layers": [{"name": layer.name, "rows": layer.count, **one.data} for layer, one in drawn],
        "dropped": dropped,
    }
    opening = f"Drew for the user: {title}.\nAxes: {axes.get_xlabel()}; {axes.get_ylabel()}."
    text = "\n".join([opening, *lines, *found.notes])
    return Output(text, data, figures=(Figure(title, _png(canvas)),))


def _frame(canvas: Canvas, title: str, found: Layers) -> Axes:
    axes = canvas.add_subplot(xlabel=_label(found.x), ylabel=_label(found.y), axisbelow=True)
    axes.set_title(textwrap.fill(_short(title, 130), 72), fontsize=11)
    axes.ticklabel_format(useOffset=False, useMathText=False, scilimits=(-4, 7))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    return axes


def _label(column: Column) -> str:
    said = not column.unit or column.name.endswith((f"({column.unit})", f"[{column.unit}]"))
    return _short(column.name, 40) + ("" if said else f" ({_short(column.unit, 20)})")


def _short(text: str, width: int) -> str:
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _legend(axes: Axes, drawn: list[tuple[Layer, marks.Drawn]], named: bool) -> None:
    if not named and not drawn[0][1].legend:
        return
    labels = [
        f"{_short(layer.name, 28) if named else 'Least squares'} (n = {layer.count:,})"
        + (f": {one.legend}" if one.legend else "")
        for layer, one in drawn
    ]
    axes.figure.legend(
        [one.handle for _, one in drawn],
        labels,
        loc="outside lower center",  # where it hides no data
        ncols=max(1, 90 // (max(map(len, labels)) + 8)),
        frameon=False,
        fontsize=9,
    )


def _png(canvas: Canvas) -> str:
    for text in canvas.findobj(Text):
        text.set(parse_math=False, usetex=False)  # "$5 to $10" is not a formula
    image = io.BytesIO()
    canvas.savefig(image, format="png", dpi="figure", metadata={"Software": None})
    return base64.b64encode(image.getvalue()).decode()
