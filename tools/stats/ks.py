"""The `ks_test` tool's work."""

import warnings
from collections.abc import Callable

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

# Smaller values make the cumulative share rise sooner, so SciPy calls "a_smaller" "greater".
_SCIPY = {"two_sided": "two-sided", "a_smaller": "greater", "a_larger": "less"}
_SIDE: dict[Alternative, Callable[..., np.ndarray]] = {
    "two_sided": np.maximum,
    "a_smaller": lambda above, _: above,
    "a_larger": lambda _, below: below,
}


def run(context: Context, a: Given, b: Given | Law, alternative: Alternative) -> Output:
    if isinstance(b, Law):
        return _one_sample(read_samples(context, [a])[0], b, alternative, context.alpha)
    first, second = read_samples(context, [a, b])
    return _two_samples(first, second, alternative, context.alpha)


def _two_samples(a: Sample, b: Sample, alternative: Alternative, alpha: float) -> Output:
    x, y = _sorted(a), _sorted(b)
    above, below = kolmogorov.lead(x, y), kolmogorov.lead(y, x)
    d = float(_SIDE[alternative](above, below))
    if a.too_dependent or b.too_dependent:
        p = None
    elif max(a.n, b.n) > kolmogorov.EXACT_UP_TO or max(a.inflation, b.inflation) > 1:
        two_sided = alternative == "two_sided"
        p = kolmogorov.large_sample_p(d, a.effective, b.effective, two_sided=two_sided)
    else:
        from scipy import stats

        p = float(stats.ks_2samp(x, y, _SCIPY[alternative]).pvalue)
    result = Result(f"Kolmogorov-Smirnov test{sidedness(alternative)}", "D", d, p)
    claim = f"{a.name} and {b.name} come from different distributions"
    finding = result.verdict(alpha, *_claims(claim, a.name, b.name, alternative, above, below))
    data = result.data(alpha) | {"alternative": alternative}
    lines = []
    for sample, values, suffix in ((a, x, "_a"), (b, y, "_b")):
        median = float(values[(sample.n - 1) // 2] + values[sample.n // 2]) / 2
        data |= sample.counts(suffix) | {f"median{suffix}": median}
        lines.append(sample.line(f"median = {number(median)}"))
    lines.append(too_small_note(a, b, alternative, alpha))
    if _has_ties(x) or _has_ties(y):
        lines.append("Some values are tied, which makes the p-value conservative.")
    return report(finding, [*lines, *a.notes, *b.notes], data, [result], alpha)


def _one_sample(sample: Sample, law: Law, alternative: Alternative, alpha: float) -> Output:
    from inquiro.tools.stats.distributions import FAMILIES, SIMULATIONS

    distribution, parameters = law.distribution, law.parameters
    family, values = FAMILIES[distribution], _sorted(sample)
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
    result = Result(f"Kolmogorov-Smirnov test{sidedness(alternative)}", "D", d, p, floor=floor)
    named = family.named(location, scale)
    other = f"{'the fitted' if fitted else 'the given'} {distribution} distribution"
    claims = _claims(f"{sample.name} departs from {other}", sample.name, other, alternative)
    lines = [sample.line(f"against {describe(named, alpha)}"), *sample.notes]
    if fitted:
        lines.append(
            "The parameters are this sample's own estimates, so the usual p-value would be "
            "invalid; this one is simulated to allow for the fit (Lilliefors)."
        )
    if _has_ties(values):
        lines.append("Some values are tied; coarse rounding alone can cause a rejection.")
    data = result.data(alpha) | sample.counts("_a") | {"parameters": named, "fitted": fitted}
    return report(result.verdict(alpha, *claims), lines, data, [result], alpha)


def _claims(
    differ: str, a: str, b: str, alternative: Alternative, above: float = 0, below: float = 0
) -> tuple[str, str]:
    """What a rejection shows, and what was looked for."""
    if alternative != "two_sided":
        claim = f"{a} tends to be {alternative.removeprefix('a_')} than {b}"
        return claim, claim
    if min(above, below) >= max(above, below) / 2:
        return differ + (", in spread or shape" if above else ""), differ
    return f"{differ}, and {a} tends to be {'smaller' if above > below else 'larger'}", differ


def _sorted(sample: Sample) -> np.ndarray:
    """In place where possible, since a copy of a large sample is the memory that matters."""
    values = np.require(sample.values, requirements="W")
    values.sort()
    return values


def _has_ties(ordered: np.ndarray) -> bool:
    return bool((ordered[1:] == ordered[:-1]).any())
