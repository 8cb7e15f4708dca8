"""Statistics tools. Each reads its data by reference, and loads NumPy and SciPy when it runs."""

from inquiro.tools.stats.tools import (
    compare_groups,
    contingency_test,
    correlate,
    ks_test,
    normality_test,
    regress,
    trend,
)

__all__ = [
    "compare_groups",
    "contingency_test",
    "correlate",
    "ks_test",
    "normality_test",
    "regress",
    "trend",
]
