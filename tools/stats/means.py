"""Tests of means: t-tests and analyses of variance."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from inquiro.base.errors import ToolError
from inquiro.tools.stats.arguments import Alternative
from inquiro.tools.stats.samples import Sample
from inquiro.tools.stats.student import interval, t_p
from inquiro.tools.stats.verdict import Result, sidedness

_CONSTANT = "The test cannot apply: {}, so there is no spread to judge a difference by."


def welch(a: Sample, b: Sample, alternative: Alternative, alpha: float) -> Result:
    if not a.variance and not b.variance:
        raise ToolError(_CONSTANT.format(f"{a.name} and {b.name} are each constant"))
    difference = a.mean_from(a.values[0]) - b.mean_from(a.values[0])
    total = a.squared_error + b.squared_error
    df = 1 / sum((s.squared_error / total) ** 2 / s.df for s in (a, b))
    pooled = math.sqrt(((a.n - 1) * a.variance + (b.n - 1) * b.variance) / (a.n + b.n - 2))
    g = difference / pooled * (1 - 3 / (4 * (a.n + b.n) - 9))
    result = _t_test("Welch t-test", difference, math.sqrt(total), df, alternative, alpha)
    return result.adding(hedges_g=g).valid_if(not (a.too_dependent or b.too_dependent))


def paired_t(differences: Sample, alternative: Alternative, alpha: float) -> Result:
    if not differences.variance:
        raise ToolError(_CONSTANT.format("every pair differs by the same amount"))
    mean, error = differences.mean, math.sqrt(differences.squared_error)
    result = _t_test("Paired t-test", mean, error, differences.df, alternative, alpha)
    d = mean / math.sqrt(differences.variance)
    return result.adding(cohens_dz=d).valid_if(not differences.too_dependent)


def _t_test(
    name: str, difference: float, error: float, df: float, alternative: Alternative, alpha: float
) -> Result:
    t = difference / error
    figures = {"df": df, "mean_difference": difference}
    ci = interval(difference, error, df, alpha)
    p = t_p(t, df, alternative)
    return Result(name + sidedness(alternative), "t", t, p, figures | {"ci": ci}, sign=t)


def anova(samples: Sequence[Sample]) -> Result:
    sizes, means = _sizes_and_means(samples)
    between = float(sizes @ (means - np.average(means, weights=sizes)) ** 2)
    within = sum((sample.n - 1) * sample.variance for sample in samples)
    if not within:
        raise ToolError(_CONSTANT.format("each group is constant"))
    df_between, df_within = len(samples) - 1, int(sizes.sum()) - len(samples)
    f = between / df_between / (within / df_within)
    figures = {
        "df_between": df_between,
        "df_within": df_within,
        "eta_squared": between / (between + within),
        "sum_of_squares_between": between,
        "sum_of_squares_within": within,
        "residual_sd": math.sqrt(within / df_within),
    }
    return Result("One-way ANOVA", "F", f, float(special.fdtrc(df_between, df_within, f)), figures)


def welch_anova(samples: Sequence[Sample]) -> Result:
    """Weighs each mean by its own error, so it holds for unequal spreads and for time series."""
    if constant := [sample.name for sample in samples if not sample.variance]:
        raise ToolError(_CONSTANT.format(f"{constant[0]} is constant") + " Try kruskal.")
    k, means = len(samples), _sizes_and_means(samples)[1]
    weights = np.array([1 / sample.squared_error for sample in samples])
    doubt = float(np.sum((1 - weights / weights.sum()) ** 2 / [sample.df for sample in samples]))
    spread = float(weights @ (means - np.average(means, weights=weights)) ** 2) / (k - 1)
    f, df = spread / (1 + 2 * (k - 2) * doubt / (k**2 - 1)), (k**2 - 1) / (3 * doubt)
    eta = anova(samples).figures["eta_squared"]
    figures = {"df_between": k - 1, "df_within": df, "eta_squared": eta}
    result = Result("Welch's ANOVA", "F", f, float(special.fdtrc(k - 1, df, f)), figures)
    return result.valid_if(not any(sample.too_dependent for sample in samples))


def _sizes_and_means(samples: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
    origin = samples[0].values[0]
    return np.array([s.n for s in samples]), np.array([s.mean_from(origin) for s in samples])
