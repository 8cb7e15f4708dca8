"""The `normality_test` tool's work."""

import math

import numpy as np
from scipy import stats

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.stats.arguments import Reference
from inquiro.tools.stats.samples import Sample, read_samples
from inquiro.tools.stats.verdict import Result, describe, report

_SHAPIRO_UP_TO = 5000  # its p-value is calibrated no further


def run(context: Context, source: Reference) -> Output:
    [sample] = read_samples(context, [source], at_least=3)
    if not sample.variance:
        raise ToolError(f"The test cannot apply: {sample.name} is constant.")
    scores = (sample.values - sample.mean) / np.std(sample.values - sample.mean)
    notes = list(sample.notes)
    result = _test(sample, scores, notes)
    shape = {"skewness": np.mean(scores**3), "excess_kurtosis": np.mean(scores**4) - 3}
    claim = f"{sample.name} departs from a normal distribution"
    if result.rejects(context.alpha):
        notes.append("The skewness and kurtosis say how large the departure is; 0 is normal.")
    figures = sample.summary | shape
    data = result.data(context.alpha) | sample.counts() | figures
    lines = [sample.line(describe(figures, context.alpha)), *notes]
    return report(result.verdict(context.alpha, claim, claim), lines, data, [result], context.alpha)


def _test(sample: Sample, scores: np.ndarray, notes: list[str]) -> Result:
    spaced = scores[:: math.ceil(sample.inflation)]
    if sample.inflation > 1 and (len(spaced) < 8 or not np.ptp(spaced)):
        return Result("Shapiro-Wilk test", "W", stats.shapiro(scores[:_SHAPIRO_UP_TO])[0], None)
    if sample.inflation > 1:
        notes.append(
            f"The test used {len(spaced)} evenly spaced values, which are near independent."
        )
    if len(spaced) <= _SHAPIRO_UP_TO:
        name, symbol, test = "Shapiro-Wilk test", "W", stats.shapiro(spaced)
    else:
        name, symbol, test = "D'Agostino-Pearson test", "K2", stats.normaltest(spaced)
    return Result(name, symbol, float(test.statistic), float(test.pvalue))
