"""The `contingency_test` tool's work."""

import math
from dataclasses import replace

import numpy as np
from scipy import special, stats

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Output, number
from inquiro.tools.stats import dependence
from inquiro.tools.stats.arguments import Given
from inquiro.tools.stats.counts import Counts, of_table, of_typed
from inquiro.tools.stats.verdict import Result, describe, report

SIMULATIONS = 19_999
_MAX_SHOWN = 200  # cells
_MAX_EXACT = 1_000_000  # observations


def run(
    context: Context,
    table: str | None,
    factors: list[str],
    count_columns: list[str],
    where: str | None,
    typed: list[Given] | None,
    ratio: list[float] | None,
) -> Output:
    if bool(table) == bool(typed):
        raise ToolError("Give either a table with its factors, or counts.")
    counts = (
        of_table(context, table, factors, count_columns, where)
        if table
        else of_typed(context, typed or [])
    )
    if counts.one_way:
        expected, results = _against_ratio(counts, ratio)
        claim = f"the counts depart from {'the given ratio' if ratio else 'equal shares'}"
    elif ratio:
        raise ToolError("ratio goes with one factor, or one row of counts.")
    else:
        counts = counts.without_empty()
        expected, results = _independence(counts, context.alpha)
        claim = f"{counts.title} are associated"
    return _report(counts, expected, results, claim, context.alpha)


def _against_ratio(counts: Counts, ratio: list[float] | None) -> tuple[np.ndarray, list[Result]]:
    observed, n = counts.cells[0], counts.n
    shares = np.array(ratio or [1.0] * len(observed))
    if len(observed) < 2 or not n:
        raise ToolError("The test cannot apply: it needs counts in two or more categories.")
    if len(shares) != len(observed) or not (np.isfinite(shares) & (shares > 0)).all():
        raise ToolError(f"ratio needs a positive number for each of: {', '.join(counts.columns)}.")
    expected = n * shares / shares.sum()
    result = _chi_squared(counts, expected[None], len(observed) - 1)
    result = result.adding(cohens_w=math.sqrt(result.statistic / n))
    if expected.min() < 5 and counts.inflation == 1:
        drawn = np.random.default_rng(0).multinomial(n, expected / n, SIMULATIONS)
        result = _simulated(result, np.sum((drawn - expected) ** 2 / expected, axis=1))
    return expected[None], [result]


def _independence(counts: Counts, alpha: float) -> tuple[np.ndarray, list[Result]]:
    """The test that suits the table comes first."""
    cells, n = counts.cells, counts.n
    if min(cells.shape) < 2:
        raise ToolError("The test cannot apply: it needs two rows and two columns with counts.")
    expected = np.outer(cells.sum(axis=1) / n, cells.sum(axis=0))
    result = _chi_squared(counts, expected, (cells.shape[0] - 1) * (cells.shape[1] - 1))
    result = result.adding(cramers_v=math.sqrt(result.statistic / n / (min(cells.shape) - 1)))
    sparse = expected.min() < 5
    if counts.inflation > 1:
        return expected, [result]
    if cells.shape == (2, 2) and n <= _MAX_EXACT:
        yates = stats.chi2_contingency(cells)
        result = result.adding(yates_statistic=yates.statistic)
        if yates.pvalue > result.floor:
            result = result.adding(yates_p_value=yates.pvalue)
        fisher = _fisher(cells, alpha).adding(cramers_v=result.figures["cramers_v"])
        return expected, [fisher] if sparse else [fisher, result]
    if sparse and cells.size <= _MAX_SHOWN and n <= _MAX_EXACT:
        margins = stats.random_table(cells.sum(axis=1), cells.sum(axis=0), seed=0)
        drawn = margins.rvs(SIMULATIONS)
        return expected, [_simulated(result, np.sum((drawn - expected) ** 2 / expected, (1, 2)))]
    if expected.min() < 1 or np.mean(expected < 5) > 0.2:  # Cochran's rule
        result = result.valid_if(False, "too many categories are rare; merge some")
    return expected, [result]


def _chi_squared(counts: Counts, expected: np.ndarray, df: int) -> Result:
    statistic = float(np.sum((counts.cells - expected) ** 2 / expected))
    p = float(special.chdtrc(df, statistic / counts.inflation))
    result = Result("Chi-squared test", "chi-squared", statistic, p, {"df": df})
    enough = expected.min() / counts.inflation >= dependence.MIN_EFFECTIVE
    return result.valid_if(counts.inflation == 1 or enough)


def _simulated(result: Result, statistics: np.ndarray) -> Result:
    as_large = int(np.count_nonzero(statistics >= result.statistic * (1 - 1e-12)))
    p = (as_large + 1) / (SIMULATIONS + 1) if as_large else 0.0
    test = "Chi-squared test, simulated since expected counts are small"
    return replace(result, test=test, p=p, floor=1 / (SIMULATIONS + 1))


def _fisher(cells: np.ndarray, alpha: float) -> Result:
    odds, p = map(float, stats.fisher_exact(cells))
    if cells.min() >= 100:  # Woolf's interval is then as good, and the exact one is slow
        margin = special.ndtri(1 - alpha / 2) * math.sqrt(np.sum(1 / cells))
        low, high = odds * math.exp(-margin), odds * math.exp(margin)
    else:
        low, high = stats.contingency.odds_ratio(cells).confidence_interval(1 - alpha)
    figures = {"odds_ratio": odds, "ci": (float(low), float(high))}
    return Result("Fisher's exact test", "odds ratio", odds, p, figures)


def _report(
    counts: Counts, expected: np.ndarray, results: list[Result], claim: str, alpha: float
) -> Output:
    cells = counts.cells
    row, column = np.unravel_index(np.argmax((cells - expected) / np.sqrt(expected)), cells.shape)
    cell = f"{counts.rows[row]}, " * (not counts.one_way) + counts.columns[column]
    excess = f"{cells[row, column]} against {expected[row, column]:.1f} expected"
    finding = results[0].verdict(alpha, f"{claim}; {cell} is most in excess ({excess})", claim)
    lines = [f"{describe(results[0].figures, alpha)}."]
    for other in results[1:]:
        lines.append(f"{other.verdict(alpha, claim, claim)} {describe(other.figures, alpha)}.")
    lines.append(f"n = {counts.n} ({counts.dropped} rows dropped as missing).")
    for name, values in zip(counts.rows, cells, strict=True) if cells.size <= _MAX_SHOWN else []:
        shares = (
            f"{label} {count} ({number(round(100 * count / values.sum(), 3))}%)"
            for label, count in zip(counts.columns, values, strict=True)
        )
        lines.append(f"{name}: {', '.join(shares)}")
    if counts.inflation > 1:
        effective = f"{counts.n / counts.inflation:.1f}"
        lines.append(f"Allowing for dependence in time: about {effective} rows are independent.")
    data = results[0].data(alpha) | {"n": counts.n, "dropped": counts.dropped}
    data |= {"rows": counts.rows, "columns": counts.columns, "counts": cells, "expected": expected}
    if len(results) > 1:
        data["chi_squared_test"] = results[1].data(alpha)
    return report(finding, [*lines, *counts.notes], data, results[:1], alpha)
