"""A test's result, and how it is put into words."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from inquiro.base.errors import ToolError
from inquiro.tools.output import Json, Output, number
from inquiro.tools.stats.arguments import Alternative

SMALLEST_P = 1e-300
TOO_DEPENDENT = (
    "successive values depend on each other so much that too few independent ones remain"
)
_SPELLINGS = {
    "hedges_g": "Hedges' g",
    "cohens_dz": "Cohen's dz",
    "cohens_w": "Cohen's w",
    "cramers_v": "Cramér's V",
    "yates_statistic": "with Yates's correction, chi-squared",
    "yates_p_value": "p",
}


@dataclass(frozen=True)
class Result:
    """`p` is None where no valid one exists. One below `floor` is reported as that bound."""

    test: str
    symbol: str
    statistic: float
    p: float | None
    figures: Json = field(default_factory=dict)  # effect sizes and the like; a pair is an interval
    floor: float = SMALLEST_P
    holm: float | None = None
    sign: float = 0  # positive where the first sample is the larger
    why: str = TOO_DEPENDENT  # there is no p-value

    def __post_init__(self) -> None:
        if self.p is not None and math.isnan(self.p):
            raise ToolError(f"The {self.test} is undefined for these values.")

    def adding(self, **figures: float) -> "Result":
        return replace(self, figures=self.figures | figures)

    def valid_if(self, condition: bool, why: str = TOO_DEPENDENT) -> "Result":
        """Otherwise with no p-value, and no interval, which would be as invalid."""
        if condition:
            return self
        figures = {key: value for key, value in self.figures.items() if key not in ("ci", "df")}
        return replace(self, p=None, figures=figures, why=why)

    def rejects(self, alpha: float) -> bool:
        return self.p is not None and max(self.holm or self.p, self.floor) < alpha

    def verdict(self, alpha: float, found: str, not_found: str) -> str:
        """One line. `not_found` goes on from "no evidence that"."""
        statistic = f"{self.symbol} = {number(self.statistic)}"
        if self.p is None:
            return f"{self.test}: {statistic}. There is no valid p-value: {self.why}."
        p = self._p(self.p) + ("" if self.holm is None else f", Holm-adjusted {self._p(self.holm)}")
        if self.rejects(alpha):
            words = f"Significant at {alpha:g} (null hypothesis rejected): {found}"
        else:
            words = f"Not significant at {alpha:g}: no evidence that {not_found}"
        return f"{self.test}: {statistic}, {p}. {words}."

    def data(self, alpha: float) -> Json:
        data: Json = {"test": self.test, "statistic": self.statistic, "p_value": None}
        if self.p is not None:
            data |= {"p_value": max(self.p, self.floor), "p_is_upper_bound": self.p < self.floor}
        if self.holm is not None:
            data["p_holm"] = max(self.holm, self.floor)
        return data | {"alpha": alpha, "significant": self.rejects(alpha)} | self.figures

    def _p(self, p: float) -> str:
        return f"p < {self.floor:g}" if p < self.floor else f"p = {number(p)}"


def with_holm(results: Sequence[Result]) -> list[Result]:
    """Adjusted as one family, if there are several."""
    adjusted = list(results)
    ranked = sorted((r.p, at) for at, r in enumerate(results) if r.p is not None)
    highest = 0.0
    for rank, (p, at) in enumerate(ranked if len(ranked) > 1 else []):
        highest = max(highest, min(1.0, (len(ranked) - rank) * p))
        adjusted[at] = replace(results[at], holm=highest)
    return adjusted


def describe(figures: Json, alpha: float) -> str:
    """Figures in the words of their keys, so that the text and the data cannot disagree."""

    def one(key: str, value: Any) -> str:
        if isinstance(value, tuple):
            return f"{100 * (1 - alpha):g}% CI {number(value[0])} to {number(value[1])}"
        return f"{_SPELLINGS.get(key) or key.replace('_', ' ')} = {number(value)}"

    return ", ".join(one(key, value) for key, value in figures.items() if value is not None)


def sidedness(alternative: Alternative) -> str:
    return "" if alternative == "two_sided" else " (one-sided)"


def report(
    finding: str, lines: Iterable[str], data: Json, results: Sequence[Result], alpha: float
) -> Output:
    text = [finding, *dict.fromkeys(filter(None, lines))]
    tests = [result for result in results if result.p is not None]
    if not all(result.rejects(alpha) for result in tests):
        text.append("A result that is not significant does not show that there is no effect.")
    return Output("\n".join(text), data, finding=finding, tests=len(tests))
