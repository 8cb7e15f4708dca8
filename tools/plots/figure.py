"""A plot's frame, labels and PNG, and the words that tell the model what it shows."""

import base64
import io
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text

from inquiro.tools.output import Figure, Output
from inquiro.tools.plots import marks
from inquiro.tools.plots.layers import Layers
from inquiro.tools.tables.columns import Column

_KINDS = {
    "histogram": (marks.histogram, "Distribution of {x}"),
    "scatter": (marks.scatter, "{y} against {x}"),
    "series": (marks.series, "{y} by {x}"),
}


def draw(kind: str, found: Layers) -> Output:
    mark, heading = _KINDS[kind]
    canvas = Canvas(figsize=(7.2, 4.4), dpi=110, layout="constrained")
    axes = canvas.add_subplot()
    axes.ticklabel_format(useOffset=False, useMathText=False, scilimits=(-4, 7))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    drawn = mark(axes, found.layers)
    counts = [int(layer.usable.sum()) for layer in found.layers]
    title = f"{heading.format(x=found.x.name, y=found.y.name)} in {found.tables}"
    title += f", where {found.condition}" if found.condition else ""
    axes.set_title(textwrap.fill(title, 72, max_lines=2, placeholder="…"), fontsize=11)
    axes.set_xlabel(_label(found.x))
    if kind != "histogram":
        axes.set_ylabel(_label(found.y))
    _legend(axes, found, drawn, counts)
    # The title repeats the model's own condition, so only the measured lines are evidence.
    lines = [f"Axes: {axes.get_xlabel()}; {axes.get_ylabel()}."]
    layers = list(zip(found.layers, counts, drawn, strict=True))
    lines += [f"{layer.name}: {count} rows; {one.words}." for layer, count, one in layers]
    if dropped := found.rows - sum(counts):
        lines.append(f"Left out for a missing value: {dropped} of {found.rows} rows.")
    measured = "\n".join(lines + found.notes)
    data = {
        "x": {"name": found.x.name, "unit": found.x.unit},
        "y": None if kind == "histogram" else {"name": found.y.name, "unit": found.y.unit},
        "layers": [{"name": layer.name, "rows": n, **one.data} for layer, n, one in layers],
        "dropped": dropped,
    }
    text = f"Drew for the user: {title}.\n{measured}"
    return Output(text, data, evidence=measured, figures=(Figure(title, _png(canvas)),))


def _label(column: Column) -> str:
    return _short(column.name, 40) + (f" ({_short(column.unit, 20)})" if column.unit else "")


def _short(text: str, width: int) -> str:
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _legend(axes: Axes, found: Layers, drawn: list[marks.Drawn], counts: list[int]) -> None:
    several = len(drawn) > 1 or bool(found.group)
    if not several and not drawn[0].legend:
        return
    labels = [
        f"{_short(layer.name, 28) if several else 'Least squares'} (n = {count:,})"
        + (f": {one.legend}" if one.legend else "")
        for layer, count, one in zip(found.layers, counts, drawn, strict=True)
    ]
    # Below the axes, where it hides no data.
    columns = max(1, 90 // (max(map(len, labels)) + 8))
    legend = axes.figure.legend(
        [one.handle for one in drawn], [""] * len(drawn), ncols=columns, loc="outside lower center",
        frameon=False, fontsize=9,
    )  # fmt: skip
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # a legend would drop a label that starts with an underscore


def _png(canvas: Canvas) -> str:
    for text in canvas.findobj(Text):
        text.set(parse_math=False, usetex=False)  # "$5 to $10" is not a formula
    image = io.BytesIO()
    canvas.savefig(image, format="png", dpi="figure", metadata={"Software": None})
    return base64.b64encode(image.getvalue()).decode()
