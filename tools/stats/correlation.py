"""The `correlate` tool's work."""

import math
from itertools import combinations, permutations

import numpy as np
from scipy import special

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Json, Output
from inquiro.tools.stats import dependence, least_squares
from inquiro.tools.stats.arguments import Correlation
from inquiro.tools.stats.rows import Rows, read_named
from inquiro.tools.stats.student import t_p
from inquiro.tools.stats.verdict import Result, describe, report, with_holm

MAX_COLUMNS = 10
_SYMBOLS = {"pearson": "r", "spearman": "rho", "kendall": "tau"}
_EXACT_UP_TO = 8  # pairs, for which every order of the ranks can be tried


def run(
    context: Context, table: str | None, names: list[str], where: str | None, method: Correlation
) -> Output:
    if not 2 <= len(set(names)) == len(names) <= MAX_COLUMNS:
        raise ToolError(f"Give from 2 to {MAX_COLUMNS} different columns.")
    alpha, rows = context.alpha, read_named(context, table, names, where)
    pairs = list(combinations(range(len(names)), 2))
    results = with_holm([pair_test(rows.only(*pair).usable(), method, alpha) for pair in pairs])
    verdicts, lines, data = [], [], []
    for pair, result in zip(pairs, results, strict=True):
        x, y = (rows.columns[at].name for at in pair)
        sign = "positively" if result.statistic > 0 else "negatively"
        both = f"{x} and {y} are"
        verdicts.append(result.verdict(alpha, f"{both} {sign} correlated", f"{both} correlated"))
        lines += [verdicts[-1], f"{x} and {y}: {describe(result.figures, alpha)}."]
        data.append({"x": x, "y": y} | result.data(alpha))
    if any("effective_n" in result.figures for result in results):
        lines.append("Allowing for dependence in time: the test and interval use the effective n.")
    if len(pairs) == 1:
        return report(verdicts[0], [*lines[1:], *rows.notes], data[0], results, alpha)
    found = sum(result.rejects(alpha) for result in results)
    strongest = max(range(len(pairs)), key=lambda at: abs(results[at].statistic))
    finding = (
        f"{found} of {len(pairs)} correlations are significant after Holm's adjustment. "
        f"The strongest: {verdicts[strongest]}"
    )
    return report(finding, [*lines, *rows.notes], {"pairs": data}, results, alpha)


def pair_test(rows: Rows, method: Correlation, alpha: float) -> Result:
    names, n = " and ".join(column.name for column in rows.columns), len(rows)
    if n < 3:
        raise ToolError(f"A correlation needs 3 pairs or more; {names} have {rows.counts}.")
    for column in rows.columns:
        if not np.ptp(column.values):
            raise ToolError(f"There is no correlation of {names}: {column.name} is constant.")
    x, y = (column.values for column in rows.columns)
    r, p = coefficient(x, y, method)
    inflation = _inflation(rows)
    effective = n / inflation
    figures: Json = {"n": n, "dropped": rows.dropped, "ci": _interval(r, effective, method, alpha)}
    if method == "pearson":
        figures["r_squared"] = r * r
    if inflation > 1:
        figures["effective_n"] = effective
        # The t formula is for r and rho; Greiner's relation carries tau to their scale.
        p = _p(math.sin(r * math.pi / 2) if method == "kendall" else r, max(effective, 3))
    result = Result(f"{method.title()} correlation", _SYMBOLS[method], r, p, figures)
    return result.valid_if(inflation == 1 or effective >= dependence.MIN_EFFECTIVE + 1)


def _inflation(rows: Rows) -> float:
    if not rows.series:
        return 1.0
    x, y = (column.values for column in rows.columns)
    for time, other in ((x, y), (y, x)):
        # Against time itself, the question is one of trend, and only the residuals' memory counts.
        is_axis = any(np.array_equal(time, axis.values) for axis in rows.axes)
        if is_axis and (np.diff(time) >= 0).all():
            return float(least_squares.fit(time, other, series=True).inflation[1])
    return dependence.joint_inflation(x, y)


def coefficient(x: np.ndarray, y: np.ndarray, method: Correlation) -> tuple[float, float]:
    """The correlation, and its two-sided p-value for independent pairs."""
    if method == "pearson":
        a, b = x - x.mean(), y - y.mean()
        r = float(np.clip(a @ b / np.linalg.norm(a) / np.linalg.norm(b), -1, 1))
        return r, _p(r, len(x))
    from scipy import stats

    if method == "kendall":
        tau, p = stats.kendalltau(x, y)
        return float(tau), float(p)
    a, b = stats.rankdata(x), stats.rankdata(y)
    rho, p = coefficient(a, b, "pearson")
    if len(x) <= _EXACT_UP_TO:  # the t formula would give p = 0 for three pairs in order
        a, b = a - a.mean(), b - b.mean()
        p = np.mean(np.abs(np.array(list(permutations(a))) @ b) >= abs(a @ b))
    return rho, float(p)


def _p(r: float, n: float) -> float:
    return t_p(r * math.sqrt((n - 2) / (1 - r * r)), n - 2) if abs(r) < 1 else 0.0


def _interval(r: float, n: float, method: Correlation, alpha: float) -> tuple[float, float] | None:
    """By Fisher's z, with the variances of Bonett and Wright for the rank methods."""
    variance, lost = {"pearson": (1, 3), "spearman": (1 + r * r / 2, 3), "kendall": (0.437, 4)}[
        method
    ]
    if n <= lost or abs(r) > 1 - 1e-12:
        return None
    margin = float(special.ndtri(1 - alpha / 2)) * math.sqrt(variance / (n - lost))
    return math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin)
