"""Dependence in time, on synthetic series."""

import numpy as np
import pytest
from scipy import signal, stats

from inquiro.tools import Context, ToolError, attach, run_tool
from inquiro.tools.stats import least_squares, means, regression
from inquiro.tools.stats.rows import Rows
from inquiro.tools.stats.samples import Sample
from inquiro.tools.tables.columns import Column
from tests.tools.test_stats import close, column, run

N = 1200
STEPS = np.arange(N)
DAYS = np.datetime64("2001-01-01") + STEPS
MONTHS = np.datetime64("1900-01") + STEPS


def persistent(seed, shape=N, phi=0.8):
    return signal.lfilter([1], [1, -phi], np.random.default_rng(seed).normal(size=shape))


def effective_share(table):
    data = run("normality_test", table, table="t", column="x").data
    return data["effective_n"] / data["n"]


@pytest.mark.parametrize(
    "times",
    [
        {"when": DAYS},
        {"time": DAYS.astype(str).tolist()},
        {"Time (s)": STEPS / 10},
        {"mjd": 5e4 + np.cumsum(np.random.default_rng(0).exponential(size=N))},
        {"year": 1900 + STEPS // 12, "month": 1 + STEPS % 12},
        {"year": 1900 + STEPS // 12, "Month": [f"{day:%B}" for day in MONTHS.tolist()]},
        {"year": 1700 + STEPS // 4, "quarter": 1 + STEPS % 4},
        {"year": 1700 + STEPS // 4, "qtr": [f"Q{1 + step % 4}" for step in STEPS]},
        {"year": 1990 + STEPS // 52, "week": 1 + STEPS % 52},
        {"year": 1990 + STEPS // 365, "DOY": 1 + STEPS % 365},
        {"date": DAYS[STEPS // 3]},
    ],
    ids=lambda times: "+".join(times),
)
def test_a_series_is_recognised_in_any_row_order(times):
    x = persistent(0)
    by_value = {
        name: np.array(values)[np.argsort(x)] for name, values in (times | {"x": x}).items()
    }
    assert 0.05 < effective_share(times | {"x": x}) < 0.2
    assert 0.05 < effective_share(by_value) < 0.2


@pytest.mark.parametrize(
    "others",
    [
        {"id": STEPS},
        {"year": 2007 + STEPS // 400},
        {"date": np.random.default_rng(1).permutation(DAYS)},
        {"date": np.random.default_rng(1).permutation(DAYS[STEPS // 30])},
        {"reaction_time": np.cumsum(np.random.default_rng(1).exponential(size=N))},
        {"birth_date": DAYS},
        {"T": STEPS},
    ],
    ids=lambda others: "+".join(others),
)
def test_sorted_independent_values_are_not_a_series(others):
    assert effective_share(others | {"x": np.sort(np.random.default_rng(0).normal(size=N))}) == 1


@pytest.mark.parametrize(("phi", "low", "high"), [(0, 1, 1), (0.8, 0.1, 0.12)])
def test_a_long_shuffled_series(phi, low, high):
    order = np.random.default_rng(0).permutation(400_000)
    table = {"time": order, "x": persistent(0, len(order), phi)[order]}
    assert low <= effective_share(table) <= high


BOTH = [column("x"), column("y")]
HALVES = [column("x", "half = 0"), column("x", "half = 1")]
THIRDS = {"table": "t", "column": "x", "by": "third"}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("ks_test", {"sample_a": HALVES[0], "sample_b": HALVES[1]}),
        ("ks_test", {"sample_a": BOTH[0], "sample_b": {"distribution": "normal"}}),
        *[("compare_groups", {"samples": HALVES, "test": t}) for t in ("welch", "mann_whitney")],
        *[("compare_groups", {"samples": BOTH, "test": t}) for t in ("paired_t", "wilcoxon")],
        *[("compare_groups", THIRDS | {"test": t}) for t in ("anova", "kruskal")],
        *[("correlate", {"columns": ["x", "y"], "method": m}) for m in ("pearson", "kendall")],
        ("regress", {"y": "y", "x": ["x"]}),
        ("regress", {"y": "y", "x": ["x", "half"]}),
        ("contingency_test", {"table": "t", "factors": ["half", "high"]}),
    ],
)
def test_every_test_is_more_cautious_on_a_series(name, arguments):
    x, y = persistent(3), persistent(4)
    table = {"x": x, "y": y, "half": STEPS // 600, "third": STEPS // 400, "high": 1 * (x > 0)}
    plain, dated = (run(name, table | times, **arguments) for times in ({}, {"time": DAYS}))
    assert dated.data["p_value"] > plain.data["p_value"]
    assert "in time" in dated.text
    assert "in time" not in plain.text


def test_a_drifting_series_gets_no_p_value():
    table = {"time": DAYS, "x": STEPS + persistent(0), "half": STEPS // 600}
    output = run("compare_groups", table, samples=HALVES)
    assert (output.data["p_value"], output.tests) == (None, 0)
    assert "no valid p-value" in output.finding
    assert output.data["mean_difference"] == close(-600, 0.01)
    assert "CI" not in output.text


def test_false_positives_stay_near_the_significance_level():
    def rejections(x, y):
        a, b = (Sample.of("x", Rows([Column("x", "", v, ())], [], series=True)) for v in (x, y))
        fit = least_squares.fit(STEPS[:300], x, series=True)
        tests = means.welch(a, b, "two_sided", 0.05), regression.coefficient_test(fit, 1, "", 0.05)
        return [test.rejects(0.05) for test in tests]

    rates = np.mean([rejections(*pair) for pair in persistent(0, (600, 2, 300))], axis=0)
    assert ((rates > 0.02) & (rates < 0.075)).all()


@pytest.mark.parametrize("dates", [DAYS, [int(str(day).replace("-", "")) for day in DAYS]])
def test_a_trend_is_per_year_and_allows_for_autocorrelation(dates):
    x = 2 * STEPS / 365.2425 + persistent(0)
    output = run("trend", {"date": dates, "level (cm)": x}, table="t")
    peer = stats.linregress(STEPS / 365.2425, x)
    assert (output.data["slope"], output.data["unit"]) == (close(peer.slope), "cm per year")
    assert 2.5 < output.data["standard_error"] / peer.stderr < 4  # 3 in theory
    assert output.data["ci"][0] < 2 < output.data["ci"][1]
    assert (output.data["start"], output.data["end"]) == ("2001-01-01", str(DAYS[-1]))
    assert "rises" in output.finding


@pytest.mark.parametrize("columns", [["year", "x"], ["x", "year"]])
def test_a_correlation_with_time_agrees_with_the_trend(columns):
    table = {"year": 1000 + STEPS, "x": STEPS / 1000 + persistent(0)}
    expected = run("trend", table, table="t").data["p_value"]
    assert run("correlate", table, columns=columns).data["p_value"] == close(expected, 1e-6)


def test_the_weeks_of_a_study_are_not_those_of_the_calendar():
    week = np.arange(1, 41)
    table = {"year": 2020 + week // 20, "week": week, "x": 2.0 * week + week % 2}
    assert run("trend", table, table="t", column="x").data["slope"] == pytest.approx(2, abs=0.01)


def test_rows_that_share_a_time_count_once_in_a_trend():
    years, x = np.arange(1990, 2020), np.random.default_rng(0).normal(size=30)
    data = run("trend", {"year": np.tile(years, 5), "x": np.tile(x, 5)}, table="t").data
    once = run("trend", {"year": years, "x": x}, table="t").data
    assert (data["n"], data["p_value"]) == (30, close(once["p_value"]))


def test_a_trend_in_a_list_keeps_the_place_of_a_missing_value():
    with Context() as context:
        context.hear("buoy = [18.4, 18.9, NaN, 20.1, 20.6]")
        data = run_tool("trend", {"table": "buoy"}, context).data
    assert (data["slope"], data["last_minus_first"]) == close((0.56, 2.2))


def test_series_from_two_tables_pair_up_only_at_the_same_times():
    tables = {
        name: {"time": DAYS + late, "x": persistent(seed)}
        for seed, (name, late) in enumerate([("a", 0), ("b", 0), ("c", 1)])
    }
    with Context(attach(tables)) as context:
        assert run_tool("correlate", {"columns": ["a", "b"]}, context).data["effective_n"] < N / 3
        with pytest.raises(ToolError, match="pairing is unknown"):
            run_tool("correlate", {"columns": ["a", "c"]}, context)
