"""The statistics tools on synthetic data, against SciPy and published values."""

import json
import math

import numpy as np
import pytest
from scipy import optimize, stats

from inquiro.tools import Context, Registry, ToolError, attach, run_tool

A = [10.0, 10.3, 9.73, 9.11, 9.55, 9.01, 10.06, 11.34, 9.51]
B = [11.26, 12.59, 12.43, 12.13, 10.88, 11.96, 12.83, 10.39, 11.45]
LOW, HIGH = [1, 2, 3, 4, 5], [11, 12, 13, 14, 15]


def close(value, rel=1e-9):
    return pytest.approx(value, rel=rel, abs=0)


def run(name, columns=None, /, **arguments):
    """Run a tool, with `columns` attached as the table t."""
    with Context(attach({"t": columns} if columns else {})) as context:
        return run_tool(name, arguments, context)


def column(name, where=None):
    return {"table": "t", "column": name, "where": where}


def as_the_model(question, name, **arguments):
    """Unlike with `run_tool`, the arguments do not count as the user's words."""
    with Context() as context:
        context.hear(question)
        found, parsed = Registry([name]).prepare(name, json.dumps(arguments), context)
        return found.run(parsed)


@pytest.mark.parametrize(
    "samples",
    [
        ({"table": "A"}, {"table": "B"}),
        ({"table": "A", "column": "A"}, "B"),
        (A, B),
        (str(A), [str(x) for x in B]),
    ],
)
def test_two_lists_in_a_question(samples):
    a, b = samples
    output = as_the_model(f"Do A = {A} and B = {B} differ?", "ks_test", sample_a=a, sample_b=b)
    assert output.data["statistic"] == close(8 / 9)
    assert output.data["p_value"] == close(0.00074044, 1e-5)
    assert (output.data["n_a"], output.data["n_b"], output.tests) == (9, 9, 1)
    assert "rejected" in output.finding
    assert "A tends to be smaller" in output.finding


@pytest.mark.parametrize("retyped", [A[:-1], [*A[:-1], 9.15]])
def test_a_retyped_list_is_refused(retyped):
    with pytest.raises(ToolError, match="match no whole list"):
        as_the_model(f"A = {A}, B = {B}", "ks_test", sample_a=retyped, sample_b=B)


def test_numbers_stored_as_text_are_compared_as_numbers():
    table = {"a": ["8", "9", "7", "6"], "b": ["7.5", "10", "11", "5"]}
    output = run("ks_test", table, sample_a=column("a"), sample_b=column("b"))
    assert output.data["p_value"] == close(0.771, 1e-3)
    assert "no evidence" in output.finding
    assert "same" not in output.text


@pytest.mark.parametrize("test", ["ks", "welch", "mann_whitney", "wilcoxon", "paired_t"])
@pytest.mark.parametrize("alternative", ["a_smaller", "a_larger"])
def test_one_sided_tests_point_the_way_that_they_say(test, alternative):
    if test == "ks":
        output = run("ks_test", sample_a=LOW, sample_b=HIGH, alternative=alternative)
    else:
        high = [11, 13, 12, 16, 15] if test == "paired_t" else HIGH
        output = run("compare_groups", samples=[LOW, high], test=test, alternative=alternative)
    assert output.data["significant"] == (alternative == "a_smaller")
    assert alternative.removeprefix("a_") in output.finding


def test_missing_and_infinite_values_are_dropped_and_counted():
    output = run("ks_test", sample_a=[*LOW, math.nan, math.inf, None, "NA"], sample_b=HIGH)
    assert (output.data["n_a"], output.data["dropped_a"]) == (5, 4)
    assert output.data["p_value"] == close(stats.ks_2samp(LOW, HIGH).pvalue)
    assert "4 dropped" in output.text


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("ks_test", {"sample_a": [1], "sample_b": HIGH}, "needs at least 2"),
        ("ks_test", {"sample_a": [], "sample_b": HIGH}, "n = 0"),
        ("ks_test", {"sample_a": [2] * 5, "sample_b": {"distribution": "normal"}}, "not all equal"),
        ("ks_test", {"sample_a": [-1, 2], "sample_b": {"distribution": "lognormal"}}, "cannot be"),
        ("ks_test", {"sample_a": column("m (kg)"), "sample_b": column("m (g)")}, "different units"),
        ("compare_groups", {"samples": [[1, 1, 1], [2, 2, 2]]}, "constant"),
        ("compare_groups", {"samples": [[1, 1], [1, 1]], "test": "mann_whitney"}, "are equal"),
        ("compare_groups", {"samples": [[1, 1], [2, 2], [3, 3]]}, "constant"),
        ("compare_groups", {"samples": [LOW, LOW], "test": "wilcoxon"}, "equal in every pair"),
        (
            "compare_groups",
            {"samples": [[0.1, 1.1], [0.3, 1.3]], "test": "paired_t"},
            "same amount",
        ),
        ("compare_groups", {"samples": [LOW, A], "test": "paired_t"}, "do not pair up"),
        (
            "compare_groups",
            {"samples": [column("x", "x < 3"), column("x", "x > 3")], "test": "paired_t"},
            "pairing is unknown",
        ),
        ("compare_groups", {"table": "t", "column": "x", "by": "g", "groups": ["c"]}, "has: a, b"),
        ("compare_groups", {"table": "t", "column": "x", "by": "flat"}, "fewer than two groups"),
        ("normality_test", {"table": "t", "column": "flat"}, "constant"),
        ("correlate", {"table": "t", "columns": ["x", "flat"]}, "constant"),
        ("regress", {"table": "t", "y": "x", "x": ["flat"]}, "constant"),
        ("regress", {"table": "t", "y": "x", "x": ["m (kg)", "m (g)"]}, "linear combination"),
        ("regress", {"table": "t", "y": "x", "x": ["m (g)"], "y_error": "flat"}, "positive"),
        ("trend", {"table": "t", "column": "x"}, "Give time"),
        ("contingency_test", {"counts": [[0.5, 0.5], [0.2, 0.8]]}, "whole numbers"),
        ("contingency_test", {"counts": [[0, 0], [2, 8]]}, "two rows and two columns"),
    ],
)
def test_a_test_that_cannot_apply_says_why(name, arguments, cause):
    table = {"x": LOW, "flat": [0] * 5, "g": list("aabbb"), "m (kg)": A[:5]}
    with pytest.raises(ToolError, match=cause):
        run(name, table | {"m (g)": [1000 * x for x in A[:5]]}, **arguments)


def test_tiny_samples_are_said_to_be_unable_to_reject():
    assert "cannot reach significance" in run("ks_test", sample_a=[1, 2], sample_b=[8, 9]).text


@pytest.mark.parametrize(
    ("sizes", "shift", "digits", "rel"),
    [
        ((700, 40), 0.2, 1, 1e-12),
        ((12_000, 900), 0.05, 2, 1e-12),
        ((210_000, 200_000), 0, 9, 1e-5),
        ((210_000, 200_000), 0.05, 2, 1e-5),
    ],
)
def test_ks_agrees_with_scipy_at_every_size(sizes, shift, digits, rel):
    random = np.random.default_rng(0)
    a, b = random.normal(size=sizes[0]).round(digits), random.normal(shift, size=sizes[1])
    b, before = b.round(digits), a.copy()
    with Context(attach({"a": a, "b": b})) as context:
        for ours, theirs in (("two_sided", "two-sided"), ("a_smaller", "greater")):
            arguments = {"sample_a": "a", "sample_b": "b", "alternative": ours}
            data, peer = run_tool("ks_test", arguments, context).data, stats.ks_2samp(a, b, theirs)
            assert data["statistic"] == close(peer.statistic)
            assert data["p_value"] == close(peer.pvalue, rel)
    assert (a == before).all()


@pytest.mark.parametrize("z", [0.1, 0.3, 0.8, 1.4, 2, 6, 15])
def test_the_ks_p_value_for_millions_of_values_agrees_with_scipy(z):
    from inquiro.tools.stats.kolmogorov import large_sample_p

    d = z / math.sqrt(2.5e6)
    assert large_sample_p(d, 5e6, 5e6, two_sided=True) == close(stats.kstwo.sf(d, 2_500_000), 2e-6)


def test_a_p_value_that_underflows_is_given_as_a_bound():
    table = {"a": np.arange(11_000.0), "b": np.arange(11_000.0) + 1e6}
    output = run("ks_test", table, sample_a=column("a"), sample_b=column("b"))
    assert "p < 1e-300" in output.finding
    assert (output.data["p_value"], output.data["p_is_upper_bound"]) == (1e-300, True)


@pytest.mark.parametrize(
    ("distribution", "parameters", "peer"),
    [
        ("normal", [10.5, 1], stats.norm(10.5, 1)),
        ("lognormal", [2.2, 0.1], stats.lognorm(0.1, scale=math.exp(2.2))),
        ("exponential", [20], stats.expon(scale=20)),
        ("uniform", [8, 13], stats.uniform(8, 5)),
    ],
)
def test_one_sample_against_a_given_distribution(distribution, parameters, peer):
    law = {"distribution": distribution, "parameters": parameters}
    data = run("ks_test", sample_a=A, sample_b=law).data
    assert (data["statistic"], data["p_value"]) == close(tuple(stats.kstest(A, peer.cdf)))


@pytest.mark.parametrize("retyped", [False, True])
def test_parameters_fitted_to_the_sample_never_get_the_plain_p_value(retyped):
    x = np.random.default_rng(1).gamma(4, size=60)
    fitted = [round(x.mean(), 2), round(x.std(ddof=1), 2)]
    law = {"distribution": "normal", "parameters": fitted if retyped else None}
    p = run("ks_test", sample_a=x.tolist(), sample_b=law).data["p_value"]
    assert p == pytest.approx(
        stats.goodness_of_fit(stats.norm, x, statistic="ks", rng=1).pvalue, abs=0.02
    )
    assert p < stats.kstest(x, stats.norm(*fitted).cdf).pvalue - 0.1


@pytest.mark.parametrize(
    ("test", "peer"),
    [
        (None, lambda a, b: stats.ttest_ind(a, b, equal_var=False)),
        ("paired_t", stats.ttest_rel),
        ("mann_whitney", stats.mannwhitneyu),
        ("wilcoxon", stats.wilcoxon),
        ("anova", stats.f_oneway),
        ("kruskal", stats.kruskal),
    ],
)
def test_two_groups_agree_with_scipy(test, peer):
    data, expected = run("compare_groups", samples=[A, B], test=test).data, peer(A, B)
    assert (data["statistic"], data["p_value"]) == close((expected.statistic, expected.pvalue))
    if hasattr(expected, "confidence_interval"):
        assert data["ci"] == close(list(expected.confidence_interval()))


def test_a_pair_is_dropped_whole():
    table = {"before": [None, *A], "after": [99, *B]}
    data = run(
        "compare_groups", table, samples=[column("before"), column("after")], test="paired_t"
    ).data
    assert data["p_value"] == close(stats.ttest_rel(A, B).pvalue)
    assert [group["dropped"] for group in data["groups"]] == [1, 1]


def test_several_groups_get_holm_adjusted_pairs():
    c = [x + 1 for x in A]
    table = {"y": [*A, *B, *c, 5, 6], "g": [*"a" * 9, *"b" * 9, *"c" * 9, None, "lone"]}
    output = run("compare_groups", table, table="t", column="y", by="g")
    assert output.data["p_value"] == close(stats.f_oneway(A, B, c).pvalue)
    low, middle, high = sorted(output.data["pairs"], key=lambda pair: pair["p_value"])
    assert (low["p_holm"], middle["p_holm"]) == (3 * low["p_value"], 2 * middle["p_value"])
    assert high["p_holm"] == max(high["p_value"], middle["p_holm"])
    assert output.tests == 4
    assert "lone was left out" in output.text
    assert "1 rows with no g" in output.text


def test_unequal_spreads_get_welchs_anova():
    samples = [A, B, [1, 9, 30, 14]]
    data = run("compare_groups", samples=samples).data
    assert data["p_value"] == close(stats.f_oneway(*samples, equal_var=False).pvalue)


def test_the_significance_level_is_the_users():
    output = run_tool("compare_groups", {"samples": [A, B]}, Context(alpha=1e-6))
    assert "Not significant at 1e-06" in output.finding
    assert "99.9999% CI" in output.text


def test_counts_in_every_layout_give_one_result():
    cells = [[12, 5], [9, 20]]
    long = {"arm": list("aabb"), "outcome": list("xyxy"), "n": [12, 5, 9, 20]}
    raw = {name: np.repeat(long[name], long["n"]).tolist() for name in ("arm", "outcome")}
    wide = {"arm": list("ab"), "x": [12, 9], "y": [5, 20]}
    for output in (
        run("contingency_test", counts=cells),
        run("contingency_test", raw, table="t", factors=["arm", "outcome"]),
        run("contingency_test", long, table="t", factors=["arm", "outcome"], count_columns=["n"]),
        run("contingency_test", wide, table="t", factors=["arm"], count_columns=["x", "y"]),
        as_the_model("Counts: 12, 5, 9, 20", "contingency_test", counts=cells),
    ):
        assert output.data["counts"] == cells
        assert output.data["p_value"] == close(stats.fisher_exact(cells).pvalue)
        chi_squared = output.data["chi_squared_test"]
        assert chi_squared["p_value"] == close(stats.chi2_contingency(cells, False).pvalue)
    with pytest.raises(ToolError, match="match no whole list"):
        as_the_model("[[12, 5], [9, 20]]", "contingency_test", counts=[[12, 5], [9, 21]])


def test_small_expected_counts_get_no_asymptotic_p_value():
    assert "chi_squared_test" not in run("contingency_test", counts=[[3, 1], [1, 3]]).data
    # Of the 90 ways to deal six subjects into three pairs, 6 match the rows perfectly.
    data = run("contingency_test", counts=[[2, 0, 0], [0, 2, 0], [0, 0, 2]]).data
    assert data["p_value"] == pytest.approx(6 / 90, abs=0.006)


def test_one_row_of_counts_against_a_ratio():
    data = run("contingency_test", counts=[[315, 108, 101, 32]], ratio=[9, 3, 3, 1]).data
    peer = stats.chisquare([315, 108, 101, 32], np.array([9, 3, 3, 1]) * 556 / 16)
    assert (data["statistic"], data["p_value"]) == close(tuple(peer))


@pytest.mark.parametrize(("n", "peer"), [(50, stats.shapiro), (6000, stats.normaltest)])
def test_normality_agrees_with_scipy(n, peer):
    x = np.random.default_rng(0).gamma(30, size=n)
    data = run("normality_test", {"x": x}, table="t").data
    assert (data["statistic"], data["p_value"]) == close(tuple(peer(x)), 1e-6)
    assert (data["skewness"], data["excess_kurtosis"]) == close((stats.skew(x), stats.kurtosis(x)))


@pytest.mark.parametrize(
    ("method", "peer"),
    [("pearson", stats.pearsonr), ("spearman", stats.spearmanr), ("kendall", stats.kendalltau)],
)
def test_correlation_of_two_lists_agrees_with_scipy(method, peer):
    data = as_the_model(f"A = {A}, B = {B}", "correlate", columns=["A", "B"], method=method).data
    assert (data["statistic"], data["p_value"]) == close(tuple(peer(A, B)))
    if method == "pearson":
        assert data["ci"] == close(list(peer(A, B).confidence_interval()))


def test_three_ranks_in_order_are_no_evidence():
    table = {"x": [1, 2, 3], "y": [2, 5, 9]}
    data = run("correlate", table, table="t", columns=["x", "y"], method="spearman").data
    assert data["p_value"] == close(1 / 3)


def test_each_pair_of_columns_uses_its_own_complete_rows():
    table = {"a": A, "b": B, "c": [None, *range(8)]}
    output = run("correlate", table, table="t", columns=["a", "b", "c"])
    assert [pair["n"] for pair in output.data["pairs"]] == [9, 8, 8]
    assert output.tests == 3


def test_regression_agrees_with_scipy():
    data, peer = run("regress", {"x": A, "y": B}, y="y", x=["x"]).data, stats.linregress(A, B)
    assert (data["slope"], data["standard_error"]) == close((peer.slope, peer.stderr))
    assert (data["intercept"], data["p_value"]) == close((peer.intercept, peer.pvalue))
    assert data["coefficients"][0]["standard_error"] == close(peer.intercept_stderr)


@pytest.mark.parametrize(("scale", "trusted"), [(1, True), (0.1, False)])
def test_stated_errors_are_trusted_unless_the_scatter_belies_them(scale, trusted):
    sigma = scale * np.linspace(0.6, 1.4, 9)
    data = run("regress", {"x": A, "y": B, "e": sigma}, y="y", x=["x"], y_error="e").data
    line, covariance = optimize.curve_fit(
        lambda x, a, b: a + b * x, A, B, sigma=sigma, absolute_sigma=trusted
    )
    assert [c["estimate"] for c in data["coefficients"]] == close(line, 1e-4)
    errors = [c["standard_error"] for c in data["coefficients"]]
    assert errors == close(np.sqrt(np.diag(covariance)), 1e-4)


def test_errors_in_both_coordinates_give_yorks_line():
    """Pearson's points with York's weights, the usual check of such fits."""
    table = {
        "x": [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4],
        "y": [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5],
        "sx": np.array([1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1]) ** -0.5,
        "sy": np.array([1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500]) ** -0.5,
    }
    data = run("regress", table, y="y", x=["x"], y_error="sy", x_error="sx").data
    assert (data["slope"], data["intercept"]) == close((-0.4805334, 5.4799102), 1e-6)
    assert (data["standard_error"], data["chi_squared"]) == close((0.057985, 11.86635), 1e-5)


def test_small_errors_on_unrelated_points_make_no_slope():
    x, y = np.random.default_rng(0).normal(size=(2, 200))
    table = {"x": x, "y": y, "small": np.full(200, 0.1), "large": np.full(200, 2.0)}
    data = run("regress", table, y="y", x=["x"], y_error="small", x_error="small").data
    assert data["p_value"] == close(stats.linregress(x, y).pvalue, 0.05)
    assert data["intrinsic_scatter"] == close(1, 0.1)
    with pytest.raises(ToolError, match="no more than its errors"):
        run("regress", table, y="y", x=["x"], y_error="small", x_error="large")


def test_an_exact_line_gets_no_p_value():
    output = run("regress", {"x": A, "y": [3 * x + 0.1 for x in A]}, y="y", x=["x"])
    assert (output.data["slope"], output.data["p_value"], output.tests) == (close(3), None, 0)
    assert "exact" in output.finding


def test_only_ks_test_is_offered_without_data():
    context, tools = Context(), Registry(["ks_test", "trend", "compare_groups"])
    assert [found.name for found in tools.offered(context)] == ["ks_test"]
    context.hear(f"A = {A}")
    assert len(tools.offered(context)) == 3
