"""The three kinds of plot. Each draws its layers, and returns what it measured on them."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, NullFormatter

from inquiro.tools.output import Json, number
from inquiro.tools.plots.layers import Layer

# Okabe and Ito's colours, which colour-blind readers can tell apart, and three more.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
COLOURS += ["#882255", "#999933", "#888888"]
MAX_BINS = 80
MAX_MARKS = 10_000
_CELLS = 200  # a side of the grid that stands in for too many points


@dataclass(frozen=True)
class Drawn:
    handle: Artist
    words: str  # for the model
    data: Json = field(default_factory=dict)
    legend: str = ""


def histogram(axes: Axes, layers: list[Layer]) -> list[Drawn]:
    samples = [layer.complete[0] for layer in layers]
    bins, span = _bins(samples)
    drawn = []
    for sample, colour in zip(samples, COLOURS, strict=False):
        counts, edges = np.histogram(sample, bins, span)
        # Shares keep a small group visible beside a large one.
        heights = counts if len(samples) == 1 else 100 * counts / len(sample)
        handle = axes.stairs(heights, edges, fill=True, fc=(colour, 0.3), ec=colour, lw=1.3)
        low, median, high = sample.min(), np.median(sample), sample.max()
        data = {"minimum": low, "median": median, "maximum": high}
        words = ", ".join(f"{key} {number(value)}" for key, value in data.items())
        drawn.append(Drawn(handle, words, data | {"edges": edges, "counts": counts}))
    axes.set_ylabel("Count" if len(samples) == 1 else "Share of group (%)")
    axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    return drawn


def scatter(axes: Axes, layers: list[Layer]) -> list[Drawn]:
    from inquiro.tools.stats.least_squares import fit  # the other plots do without SciPy

    drawn = []
    for layer, colour in zip(layers, COLOURS, strict=False):
        x, y = layer.complete
        shaded = len(x) > MAX_MARKS and len(layers) == 1
        handle = _density(axes, x, y) if shaded else _dots(axes, x, y, colour)
        if len(x) < 3 or x.min() == x.max() or y.min() == y.max():
            drawn.append(Drawn(handle, "no line, which needs three points that vary in x and y"))
            continue
        fitted = fit(x, y)
        (intercept, slope), r_squared = fitted.coefficients, fitted.r_squared
        ends = np.array([x.min(), x.max()])
        colour = COLOURS[1] if len(layers) == 1 else colour
        (line,) = axes.plot(ends, intercept + slope * ends, color=colour, lw=1.8, zorder=3)
        data = {"slope": slope, "intercept": intercept, "r_squared": r_squared}
        words = (
            f"least-squares slope {number(slope)}, intercept {number(intercept)}, "
            f"R² {number(r_squared)}"
        )
        equation = f"y = {slope:.4g} x {'−' if intercept < 0 else '+'} {abs(intercept):.4g}"
        drawn.append(Drawn(line, words, data, f"{equation}, R² = {r_squared:.3f}"))
    return drawn


def series(axes: Axes, layers: list[Layer]) -> list[Drawn]:
    drawn = []
    for layer, colour in zip(layers, COLOURS, strict=False):
        x, y = layer.x[timed := np.isfinite(layer.x)], layer.y[timed]
        y[np.isinf(y)] = np.nan
        if (x[1:] < x[:-1]).any():
            x, y = x[order := np.argsort(x)], y[order]
        # A line through several values at one time would draw a path that does not exist.
        repeats = (x[1:] == x[:-1]).any()
        handle = _dots(axes, x, y, colour) if repeats else _line(axes, x, y, colour)
        ends = {"minimum": np.nanargmin(y), "maximum": np.nanargmax(y)}
        data: Json = {key: {"value": y[at], "at": _instant(x[at])} for key, at in ends.items()}
        words = ", ".join(f"{key} {number(e['value'])} at {e['at']}" for key, e in data.items())
        drawn.append(Drawn(handle, words, data))
    if layers[0].x.dtype.kind == "M":
        _date_axis(axes, layers)
    return drawn


def _date_axis(axes: Axes, layers: list[Layer]) -> None:
    """The label gives the span, since Matplotlib's own note names the last tick's month."""
    locator = AutoDateLocator(minticks=4, maxticks=9)  # type: ignore[no-untyped-call]
    formatter = ConciseDateFormatter(locator, show_offset=False)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    first = min(layer.complete[0].min() for layer in layers).astype("M8[D]")
    last = max(layer.complete[0].max() for layer in layers).astype("M8[D]")
    axes.set_xlabel(f"{axes.get_xlabel()}, {first}" + (f" to {last}" if last > first else ""))


def _bins(samples: list[np.ndarray]) -> tuple[int, tuple[float, float]]:
    """Bins that all the samples share. Whole numbers get whole widths, or bars would alternate."""
    low, high = min(sample.min() for sample in samples), max(sample.max() for sample in samples)
    bins = int(np.clip(2 * max(map(len, samples)) ** 0.4, 5, MAX_BINS))
    if high - low <= 1e-12 * abs(high):
        return 1, (low - (half := abs(low) / 100 or 0.5), high + half)
    if max(-low, high) < 1e12 and all((sample == np.rint(sample)).all() for sample in samples):
        width = 1 if high - low < 25 else np.ceil((high - low + 1) / bins)
        bins = int(np.ceil((high - low + 1) / width))
        return bins, (low - 0.5, low - 0.5 + bins * width)
    return bins, (low, high)


def _cell_numbers(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    column, row = (
        ((values - values.min()) * (_CELLS / (np.ptp(values) or 1)))
        .astype(int)
        .clip(max=_CELLS - 1)
        for values in (x.astype(float, copy=False), y)
    )
    return np.asarray(row * _CELLS + column)


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str) -> Artist:
    if len(x) > MAX_MARKS:  # one point for each occupied cell, so that no outlier is lost
        x, y = x[known := ~np.isnan(y)], y[known]
        kept = np.full(_CELLS**2, -1)
        kept[_cell_numbers(x, y)] = np.arange(len(x))
        x, y = x[kept[kept >= 0]], y[kept[kept >= 0]]
    size = 4.5 if len(x) < 1000 else 2
    return axes.plot(x, y, "o", color=colour, markersize=size, markeredgewidth=0, alpha=0.6)[0]


def _density(axes: Axes, x: np.ndarray, y: np.ndarray) -> Artist:
    if x.min() == x.max() or y.min() == y.max():
        return _dots(axes, x, y, COLOURS[0])
    counts = np.bincount(_cell_numbers(x, y), minlength=_CELLS**2).reshape(_CELLS, _CELLS)
    edges = (np.linspace(values.min(), values.max(), _CELLS + 1) for values in (x, y))
    scale = LogNorm(1, max(10, counts.max()))
    mesh = axes.pcolormesh(*edges, np.ma.masked_equal(counts, 0), norm=scale, cmap="viridis")
    bar = axes.figure.colorbar(mesh, ax=axes, label="Rows per cell", format="%g")
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    axes.use_sticky_edges = False
    return mesh


def _line(axes: Axes, x: np.ndarray, y: np.ndarray, colour: str) -> Artist:
    """The line breaks at missing values and at long gaps, and a value left alone is a dot."""
    if len(x) > 2:
        steps = np.diff(x).astype(float)
        gaps = np.flatnonzero(steps > max(5 * np.median(steps), steps.sum() / 200)) + 1
        x, y = np.insert(x, gaps, x[gaps]), np.insert(y, gaps, np.nan)
    if len(x) > MAX_MARKS:
        x, y = _outline(x, y)
    missing = np.isnan(np.pad(y, 1, constant_values=np.nan))
    dotted = ~missing[1:-1] if len(x) <= 60 else missing[:-2] & missing[2:]
    width = 1.4 if len(x) < 500 else 0.7
    return axes.plot(x, y, "o-", color=colour, lw=width, markersize=3, markevery=list(dotted))[0]


def _outline(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value in each sliver of the x axis, which look like the whole line."""
    places = x.astype(float, copy=False)
    cuts = np.linspace(places[0], places[-1], MAX_MARKS // 4, endpoint=False)
    starts = np.unique(np.searchsorted(places, cuts))
    ends = np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)
    outline, times = np.column_stack(ends).ravel(), np.repeat(x[starts], 2)
    broken = 2 * np.flatnonzero(np.isnan(y[starts[1:] - 1]) | np.isnan(y[starts[1:]])) + 2
    return np.insert(times, broken, times[broken]), np.insert(outline, broken, np.nan)


def _instant(value: np.generic) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    return number(value.item())
