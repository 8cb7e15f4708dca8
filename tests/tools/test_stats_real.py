"""The statistics tools on public data with known answers."""

import re

import pytest

from inquiro.tools import Context, attach, run_tool
from tests.support import SHARED
from tests.tools.test_stats import close

pytestmark = pytest.mark.shared


def run(path, name, **arguments):
    with Context(attach({"t": SHARED / "data" / path})) as context:
        return run_tool(name, {"table": "t", **arguments}, context).data


def certified(path, label):
    """The numbers that follow a label in a NIST file's header."""
    text = (SHARED / "data" / path).read_text()
    return [
        float(x) for x in re.search(rf"{label}((?:\s+-?[\d.]+(?:E[-+]\d+)?)+)", text)[1].split()
    ]


def test_penguins():
    data = run("tables/penguins.csv", "compare_groups", column="body_mass_g", by="species")
    adelie, _, gentoo = data["groups"]
    assert (adelie["n"], adelie["dropped"], adelie["mean"]) == (151, 1, close(3700.662, 1e-7))
    assert (gentoo["n"], gentoo["mean"]) == (123, close(5076.016, 1e-7))
    assert data["statistic"] == close(343.626, 1e-6)
    pair = data["pairs"][0]
    assert (pair["a"], pair["b"]) == ("Adelie", "Chinstrap")
    assert (pair["statistic"], pair["p_value"]) == close((-0.5431, 0.5879), 1e-4)


@pytest.mark.parametrize(("name", "rel"), [("Michelso", 1e-9), ("NumAcc4", 1e-8)])
def test_nist_summaries(name, rel):
    path = f"nist/univariate/{name}.dat"
    data = run(path, "normality_test")
    assert [data["mean"], data["sd"]] == close(
        certified(path, "ybar:") + certified(path, " s:"), rel
    )


@pytest.mark.parametrize(
    ("name", "columns", "rel"),
    [("SiRstv", ("Resistance", "Instrument"), 1e-9), ("SmLs07", ("Response", "Treatment"), 1e-4)],
)
def test_nist_analysis_of_variance(name, columns, rel):
    path = f"nist/anova/{name}.dat"
    data = run(path, "compare_groups", column=columns[0], by=columns[1], test="anova")
    _, between, _, f = certified(path, f"Between {columns[1]}")
    assert (data["sum_of_squares_between"], data["statistic"]) == close((between, f), rel)
    assert [data["eta_squared"]] == close(certified(path, "R-Squared"), rel)
    assert [data["residual_sd"]] == close(certified(path, "Standard Deviation"), rel)


@pytest.mark.parametrize(
    ("name", "x"), [("Norris", ["x"]), ("Longley", [f"x{i}" for i in range(1, 7)])]
)
def test_nist_regression(name, x):
    path = f"nist/regression/{name}.dat"
    data = run(path, "regress", y="y", x=x)
    for at, found in enumerate(data["coefficients"]):
        assert [found["estimate"], found["standard_error"]] == close(certified(path, f"B{at}"))
    assert [data["r_squared"]] == close(certified(path, "R-Squared"))
    assert [data["residual_sd"]] == close(certified(path, "Standard Deviation"))


def test_carbon_dioxide_rises_in_a_file_with_no_header():
    data = run("tables/co2_mm_mlo_2018.txt", "trend", column="column4")
    assert (data["n"], data["dropped"], data["unit"]) == (712, 7, "per year")
    assert (data["slope"], data["significant"]) == (close(1.5438, 1e-4), True)
    assert data["effective_n"] < 50


def test_daily_pressure_is_not_independent():
    with Context(attach({"era": SHARED / "data/netcdf/erainterim_msl_2000-2010.nc"})) as context:
        point = {"name": "era", "variable": "msl", "lat": 35, "lon": -5}
        table = run_tool("extract_grid", point, context).table.name
        trend = run_tool("trend", {"table": table}, context).data
        normality = run_tool("normality_test", {"table": table}, context)
    assert "autocorrelation of msl is 0.817" in normality.text
    assert trend["effective_n"] < 4018 * (1 - 0.81) / (1 + 0.81)
