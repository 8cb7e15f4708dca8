"""Student's t, from the part of SciPy that is quick to import."""

from scipy import special

from inquiro.tools.stats.arguments import Alternative


def t_p(t: float, df: float, alternative: Alternative = "two_sided") -> float:
    if alternative == "two_sided":
        return 2 * float(special.stdtr(df, -abs(t)))
    return float(special.stdtr(df, t if alternative == "a_smaller" else -t))


def interval(estimate: float, error: float, df: float, alpha: float) -> tuple[float, float]:
    """Two-sided, at the confidence level that goes with `alpha`."""
    margin = float(special.stdtrit(df, 1 - alpha / 2)) * error
    return estimate - margin, estimate + margin
