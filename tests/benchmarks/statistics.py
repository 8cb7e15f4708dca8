"""The statistics tools: speed beside SciPy, and false positives on simulated time series."""

import subprocess
import sys
import time
import timeit

import numpy as np
from scipy import signal, stats

from inquiro.tools.stats import correlation, ks, least_squares, means, ranks, regression
from inquiro.tools.stats.rows import Rows
from inquiro.tools.stats.samples import Sample
from inquiro.tools.tables.columns import Column

ALPHA = 0.05
TRIALS = 1000
SERIES = [(0.0, 30), (0.0, 365), (0.5, 30), (0.5, 365), (0.8, 30), (0.8, 365), (0.95, 365)]
MAKE = "import numpy as np; a, b = np.random.default_rng(0).normal(size=(2, {n}))\n"
OURS = """from inquiro.tools.stats import ks; from inquiro.tools.stats.samples import Sample
ks.two_sample_test(ks.in_order(Sample("a", a)), ks.in_order(Sample("b", b)), "two_sided")"""
SCIPY = "from scipy import stats; stats.ks_2samp(a, b)"


def process_seconds(code):
    def run():
        subprocess.run([sys.executable, "-c", code], check=True)

    return min(timeit.repeat(run, timer=time.perf_counter, number=1, repeat=3))


def speed():
    print("| KS test on arrays, whole process | Inquiro | SciPy |\n|---|---|---|")
    for n in (1000, 500_000, 5_000_000):
        ours, peer = (process_seconds(MAKE.format(n=n) + code) for code in (OURS, SCIPY))
        print(f"| 2 x {n:,} values | {ours:.2f} s | {peer:.2f} s |")


def series(*columns):
    return Rows([Column("x", "", values, ()) for values in columns], [], series=True)


def rejections(x, y):
    """For each test on two unrelated series, whether Inquiro rejects, and whether SciPy does."""
    a, b = (Sample.of("x", series(values.copy())) for values in (x, y))
    steps = np.arange(float(len(x)))
    trend = regression.coefficient_test(least_squares.fit(steps, x, series=True), 1, "", ALPHA)
    tests = {
        "Welch t": (means.welch(a, b, "two_sided", ALPHA), stats.ttest_ind(x, y, equal_var=False)),
        "Paired t": (
            means.paired_t(Sample.of("x", series(x - y)), "two_sided", ALPHA),
            stats.ttest_rel(x, y),
        ),
        "Mann-Whitney": (ranks.mann_whitney(a, b, "two_sided", ALPHA), stats.mannwhitneyu(x, y)),
        "KS": (ks.two_sample_test(*map(ks.in_order, (a, b)), "two_sided"), stats.ks_2samp(x, y)),
        "Pearson": (correlation.pair_test(series(x, y), "pearson", ALPHA), stats.pearsonr(x, y)),
        "Trend": (trend, stats.linregress(steps, x)),
    }
    return {name: (r.rejects(ALPHA), peer.pvalue < ALPHA) for name, (r, peer) in tests.items()}


def false_positives():
    random = np.random.default_rng(0)
    print(f"\nFalse positives at {ALPHA}, of {TRIALS} trials; SciPy's plain test in brackets.\n")
    for at, (phi, n) in enumerate(SERIES):
        noise = signal.lfilter([1], [1, -phi], random.normal(size=(TRIALS, 2, n + 200)))
        trials = [rejections(x, y) for x, y in noise[..., 200:]]
        if at == 0:
            print(f"| Lag-1 autocorrelation | n | {' | '.join(trials[0])} |")
            print("|---" * (len(trials[0]) + 2) + "|")
        rates = np.mean([list(trial.values()) for trial in trials], axis=0)
        print(f"| {phi} | {n} | {' | '.join(f'{a:.1%} ({b:.0%})' for a, b in rates)} |")


def main():
    speed()
    false_positives()


if __name__ == "__main__":
    main()
