"""The `ks_test` tool's work."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Output, number
from inquiro.tools.stats import kolmogorov
from inquiro.tools.stats.arguments import Alternative, Given, Law
from inquiro.tools.stats.samples import Sample, read_samples, too_small_note
from inquiro.tools.stats.verdict import SMALLEST_P, Result, describe, report, sidedness

# SciPy then uses its approximation, which needs no word on the user's terminal.
warnings.filterwarnings("ignore", "ks_2samp: Exact calculation unsuccessful")

_TEST = "Kolmogorov-Smirnov test"
# Smaller values make the cumulative share rise sooner, so SciPy calls "a_smaller" "greater".
_SCIPY = {"two_sided": "two-sided", "a_smaller": "greater", "a_larger": "less"}
_SIDE: dict[Alternative, Callable[..., np.ndarray]] = {
    "two_sided": np.maximum,
    "a_smaller": lambda above, _: above,
    "a_larger": lambda _, below: below,
}


def run(context: Context, a: Given, b: Given | Law, alternative: Alternative) -> Output:
    if isinstance(b, Law):
        return _one_sample(in_order(read_samples(context, [a])[0]), b, alternative, context.alpha)
    first, second = map(in_order, read_samples(context, [a, b]))
    return _two_samples(first, second, alternative, context.alpha)


def two_sample_test(a: Sample, b: Sample, alternative: Alternative) -> Result:
    """On sorted samples. Its sign is zero where the two distributions cross."""
    above, below = kolmogorov.lead(a.values, b.values), kolmogorov.lead(b.values, a.values)
    d = float(_SIDE[alternative](above, below))
    if max(a.n, b.n) > kolmogorov.EXACT_UP_TO or max(a.inflation, b.inflation) > 1:
        two_sided = alternative == "two_sided"
        p = kolmogorov.large_sample_p(d, a.effective, b.effective, two_sided=two_sided)
    else:
        from scipy import stats

        p = float(stats.ks_2samp(a.values, b.values, _SCIPY[alternative]).pvalue)
    sign = below - above if min(above, below) < max(above, below) / 2 else 0
    result = Result(_TEST + sidedness(alternative), "D", d, p, sign=sign)
    return result.valid_if(not (a.too_dependent or b.too_dependent))


def _two_samples(a: Sample, b: Sample, alternative: Alternative, alpha: float) -> Output:
    result = two_sample_test(a, b, alternative)
    claim = f"{a.name} and {b.name} come from different distributions"
    found = claim + ", in spread or shape"
    if result.sign:
        found = f"{claim}, and {a.name} tends to be {'larger' if result.sign > 0 else 'smaller'}"
    one_sided = _one_sided(a.name, b.name, alternative)
    finding = result.verdict(alpha, one_sided or found, one_sided or claim)
    data = result.data(alpha) | {"alternative": alternative}
    lines = []
    for sample, suffix in ((a, "_a"), (b, "_b")):
        median = float(sample.values[[(sample.n - 1) // 2, sample.n // 2]].mean())
        data |= sample.counts(suffix) | {f"median{suffix}": median}
        lines.append(sample.line(f"median = {number(median)}"))
    lines.append(too_small_note(a, b, alternative, alpha))
    if _has_ties(a.values) or _has_ties(b.values):
        lines.append("Some values are tied, which makes the p-value conservative.")
    return report(finding, [*lines, *a.notes, *b.notes], data, [result], alpha)


def _one_sample(sample: Sample, law: Law, alternative: Alternative, alpha: float) -> Output:
    from inquiro.tools.stats.distributions import FAMILIES, SIMULATIONS

    distribution, parameters = law.distribution, law.parameters
    family, values = FAMILIES[distribution], sample.values
    if {"lognormal": values[0] <= 0, "exponential": values[0] < 0}.get(distribution):
        raise ToolError(f"{sample.name} holds {number(values[0])}: it cannot be {distribution}.")
    values = np.log(values) if distribution == "lognormal" else values
    fitted = not parameters or family.is_fit(values, *family.place(parameters))
    if fitted and (sample.n < 4 or values[0] == values[-1]):
        raise ToolError("The test cannot apply: a fit needs at least 4 values, not all equal.")
    location, scale = map(float, family.fit(values)) if fitted else family.place(parameters or [])
    above, below = map(float, kolmogorov.gaps(family.cdf((values - location) / scale)))
    d = float(_SIDE[alternative](above, below))
    if sample.too_dependent or (fitted and sample.effective < 4):
        p = None
    elif fitted:
        p = family.fitted_p(d, round(sample.effective), _SIDE[alternative])
    else:
        p = kolmogorov.one_sample_p(d, sample.effective, two_sided=alternative == "two_sided")
    floor = 1 / (SIMULATIONS + 1) if fitted else SMALLEST_P
    result = Result(_TEST + sidedness(alternative), "D", d, p, floor=floor)
    named = family.named(location, scale)
    other = f"{'the fitted' if fitted else 'the given'} {distribution} distribution"
    claim = _one_sided(sample.name, other, alternative) or f"{sample.name} departs from {other}"
    lines = [sample.line(f"against {describe(named, alpha)}"), *sample.notes]
    if fitted:
        lines.append(
            "The parameters are this sample's own estimates, so the usual p-value would be "
            "invalid; this one is simulated to allow for the fit (Lilliefors)."
        )
    if _has_ties(values):
        lines.append("Some values are tied; coarse rounding alone can cause a rejection.")
    data = result.data(alpha) | sample.counts("_a") | {"parameters": named, "fitted": fitted}
    return report(result.verdict(alpha, claim, claim), lines, data, [result], alpha)


def _one_sided(a: str, b: str, alternative: Alternative) -> str:
    side = alternative.removeprefix("a_")
    return "" if alternative == "two_sided" else f"{a} tends to be {side} than {b}"


def in_order(sample: Sample) -> Sample:
    """Sorted in place where possible, since a copy of a large sample is the memory that matters."""
    values = np.require(sample.values, requirements="W")
    values.sort()
    return replace(sample, values=values)


def _has_ties(ordered: np.ndarray) -> bool:
    return bool((ordered[1:] == ordered[:-1]).any())
