"""The plot tool, on synthetic tables."""

import base64
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from inquiro.tools import Context, Registry, Table, ToolError, attach, run_tool

BIRDS = pd.DataFrame(
    {
        "wing": [1, 2, 3, 4, 1, 2, 3, None],
        "mass": [3, 5, 7, 9, 9, 8, 7, 1],
        "kind": [*"aaaabbbb"],
    }
)
TIDE = Table(
    "tide",
    {"time": ["2020-01-03", "2020-01-01", "2020-01-02", "2020-01-04"], "height": [4, 1, None, 2]},
    units={"height": "m"},
)


def plot(kind, data=BIRDS, table="data", **arguments):
    depth = Table("depth", TIDE.columns, units={"height": "ft"})
    with Context(attach({"data": data}), tables={"tide": TIDE, "depth": depth}) as context:
        context.hear("A = [1, 2, 3] and B = [4, 5, 6, 7]")
        return run_tool("plot", {"kind": kind, "table": table, **arguments}, context)


@pytest.fixture
def drawn(monkeypatch):
    """The figures that were saved."""
    figures, save = [], Figure.savefig

    def keep(figure, *args, **kwargs):
        figures.append(figure)
        save(figure, *args, **kwargs)

    monkeypatch.setattr(Figure, "savefig", keep)
    return figures


def test_offered_only_with_data():
    context = Context()
    assert not Registry(["plot"]).offered(context)
    context.hear("[1, 2, 3]")
    assert Registry(["plot"]).offered(context)


def test_a_unit_in_a_columns_name_is_not_repeated(drawn):
    plot("histogram", BIRDS.rename(columns={"mass": "mass (g)"}), x="mass (g)")
    assert drawn[0].axes[0].get_xlabel() == "mass (g)"


def test_a_histogram_of_two_lists_shares_its_bins():
    output = plot("histogram", table=["A", "B"])
    a, b = output.data["layers"]
    assert a["edges"] == b["edges"] == [0.5 + i for i in range(8)]
    assert (a["counts"], b["median"]) == ([1, 1, 1, 0, 0, 0, 0], 5.5)
    png = base64.b64decode(output.figures[0].png_base64)
    assert imread(io.BytesIO(png)).shape[:2] == (484, 792)
    assert len(png) < 100_000


def test_a_scatter_fits_each_group_and_counts_what_it_leaves_out(drawn):
    output = plot("scatter", x="wing", y="mass", group="kind")
    fits = [(layer["slope"], layer["intercept"]) for layer in output.data["layers"]]
    assert fits == [pytest.approx((2, 1)), pytest.approx((-1, 10))]
    assert "1 of 8 rows" in output.text
    assert drawn[0].legends[0].get_texts()[0].get_text() == "a (n = 4): y = 2 x + 1, R² = 1.000"


def test_points_that_cannot_define_a_line_get_none():
    assert "no line" in plot("scatter", x="wing", y="mass", where="wing = 1").text


def test_a_series_is_in_time_order_with_units_and_a_break(drawn):
    output = plot("series", table="tide", y="height")
    (axes,) = drawn[0].axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == (
        "time, 2020-01-01 to 2020-01-04",
        "height (m)",
    )
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), [1, np.nan, 4, 2])
    assert "maximum 4 at 2020-01-03" in output.text


def test_several_values_at_one_time_are_not_joined(drawn):
    plot("series", x="wing", y="mass")
    assert drawn[0].axes[0].lines[0].get_linestyle() == "None"


@pytest.mark.parametrize("kind", ["series", "scatter"])
def test_thinning_many_rows_keeps_an_outlier(kind, drawn):
    y = np.random.default_rng(0).normal(size=200_000)
    y[123_456] = 50
    plot(kind, pd.DataFrame({"x": range(len(y)), "y": y, "g": y > 0}), x="x", y="y", group="g")
    shown = np.concatenate([line.get_ydata() for line in drawn[0].axes[0].lines])
    assert len(shown) < 40_000
    assert np.nanmax(shown) == 50


def test_a_crowded_scatter_shades_every_row(drawn):
    x, y = np.random.default_rng(0).normal(size=(2, 50_000))
    plot("scatter", pd.DataFrame({"x": x, "y": y}), x="x", y="y")
    assert drawn[0].axes[0].collections[0].get_array().sum() == 50_000


def test_labels_stay_text(drawn):
    name = r"$\oops^$ 5%"
    plot("histogram", pd.DataFrame({name: [1, 2], "g": [name, "_b"]}), x=name, group="g")
    labels = [text.get_text() for text in drawn[0].legends[0].get_texts()]
    assert labels == [f"{name} (n = 1)", "_b (n = 1)"]


@pytest.mark.parametrize("values", [[0.0], [1e300, 1e300], [1, np.inf], [1e16, 1e16 + 2]])
def test_degenerate_samples(values):
    (layer,) = plot("histogram", pd.DataFrame({"v": values})).data["layers"]
    assert sum(layer["counts"]) == np.isfinite(values).sum()


def test_calls_side_by_side_draw_the_same_image():
    with ThreadPoolExecutor(3) as pool:
        images = pool.map(lambda _: plot("scatter", x="wing", y="mass").figures, range(3))
        assert len(set(images)) == 1


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("scatter", {"x": "wing"}, "needs both x and y"),
        ("histogram", {"x": "wing", "y": "mass"}, "takes x alone"),
        ("series", {"x": "kind", "y": "mass"}, "kind holds text"),
        ("histogram", {"x": "wing", "where": "mass = 1"}, "nothing to draw"),
        ("histogram", {"table": ["tide", "depth"], "x": "height"}, r"unit \(m and ft\)"),
        ("histogram", {"data": pd.DataFrame({"v": range(11)}), "group": "v"}, "11 values"),
    ],
)
def test_what_cannot_be_drawn_says_why(kind, arguments, message):
    with pytest.raises(ToolError, match=message):
        plot(kind, **arguments)
