"""Tests of ranks: Mann-Whitney, Wilcoxon and Kruskal-Wallis."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from inquiro.base.errors import ToolError
from inquiro.tools.stats.arguments import Alternative
from inquiro.tools.stats.samples import Sample
from inquiro.tools.stats.student import interval, t_p
from inquiro.tools.stats.verdict import Result, sidedness

_EXACT_UP_TO = 20_000  # pairs of values; SciPy would try any number, however slowly
_SCIPY = {"two_sided": "two-sided", "a_smaller": "less", "a_larger": "greater"}


def mann_whitney(a: Sample, b: Sample, alternative: Alternative, alpha: float) -> Result:
    _require_spread([a, b])
    method = "auto" if a.n * b.n <= _EXACT_UP_TO else "asymptotic"
    test = stats.mannwhitneyu(a.values, b.values, alternative=_SCIPY[alternative], method=method)
    share, p = float(test.statistic) / (a.n * b.n), float(test.pvalue)
    if max(a.inflation, b.inflation) > 1:
        parts = [1 / (12 * s.df) for s in (a, b)]
        p = t_p((share - 0.5) / math.sqrt(sum(parts)), a.df + b.df, alternative)
    figures = {"probability_first_is_larger": share, "ci": _share_interval(a, b, share, alpha)}
    name = f"Mann-Whitney test{sidedness(alternative)}"
    result = Result(name, "U", float(test.statistic), p, figures, sign=share - 0.5)
    return result.valid_if(not (a.too_dependent or b.too_dependent))


def _share_interval(a: Sample, b: Sample, share: float, alpha: float) -> tuple[float, float] | None:
    """DeLong's variance, on the logit scale. Samples that do not overlap give no interval."""
    if share in (0, 1):
        return None
    variance = 0.0
    for one, other in ((a, b), (b, a)):
        x, y = np.sort(one.values), np.sort(other.values)
        places = (np.searchsorted(y, x, "left") + np.searchsorted(y, x, "right")) / (2 * other.n)
        variance += float(places.var(ddof=1)) / one.effective
    error = math.sqrt(variance) / (share * (1 - share))
    low, high = special.expit(interval(special.logit(share), error, a.df + b.df, alpha))
    return float(low), float(high)


def wilcoxon(differences: Sample, alternative: Alternative, alpha: float) -> Result:
    changed = differences.values[differences.values != 0]
    if not len(changed):
        raise ToolError("The test cannot apply: the two values are equal in every pair.")
    test = stats.wilcoxon(differences.values, alternative=_SCIPY[alternative])
    signed = np.sign(changed) * stats.rankdata(abs(changed))
    effect, p = float(signed.sum() / abs(signed).sum()), float(test.pvalue)
    if differences.inflation > 1:
        z = signed.sum() / math.sqrt(signed @ signed * differences.n / differences.df)
        p = t_p(z, differences.df, alternative)
    figures = {
        "median_difference": float(np.median(differences.values)),
        "rank_biserial_correlation": effect,
        "equal_pairs_left_out": differences.n - len(changed),
    }
    name = f"Wilcoxon signed-rank test{sidedness(alternative)}"
    result = Result(name, "W", float(test.statistic), p, figures, sign=effect)
    return result.valid_if(not differences.too_dependent)


def kruskal(samples: Sequence[Sample]) -> Result:
    _require_spread(samples)
    h = float(stats.kruskal(*(sample.values for sample in samples)).statistic)
    df, n = len(samples) - 1, sum(sample.n for sample in samples)
    p = float(special.chdtrc(df, h / max(sample.inflation for sample in samples)))
    result = Result("Kruskal-Wallis test", "H", h, p, {"df": df, "epsilon_squared": h / (n - 1)})
    return result.valid_if(not any(sample.too_dependent for sample in samples))


def _require_spread(samples: Sequence[Sample]) -> None:
    if all((sample.values == samples[0].values[0]).all() for sample in samples):
        raise ToolError("The test cannot apply: all the values are equal, so there are no ranks.")
