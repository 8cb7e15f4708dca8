"""Kolmogorov-Smirnov statistics and p-values, on sorted samples."""

import math

import numpy as np

EXACT_UP_TO = 10_000  # SciPy's own limit for exact p-values
_LIMIT_FROM = 100_000
_BLOCK = 256


def lead(a: np.ndarray, b: np.ndarray) -> float:
    """The most by which a's cumulative share exceeds b's: large when a's values are smaller.

    Both shares only rise, so the ends of a block of a's values bound the lead inside it. Only the
    few blocks that could hold the maximum are searched, and nothing as long as a sample is made.
    """
    m, n = len(a), len(b)
    starts = np.arange(0, m, _BLOCK)
    behind = np.searchsorted(b, a[starts], side="right") * m
    best = int(((starts + 1) * n - behind).max())
    for start in starts[(starts + _BLOCK) * n - behind > best]:
        block = a[start : start + _BLOCK]
        ahead = np.arange(start + 1, start + len(block) + 1) * n
        best = max(best, int((ahead - np.searchsorted(b, block, side="right") * m).max()))
    return max(best, 0) / (m * n)


def gaps(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far a sample rises above, and falls below, the distribution that gave it `shares`."""
    n = shares.shape[-1]
    above = np.arange(1, n + 1) / n - shares
    return above.max(axis=-1), 1 / n - above.min(axis=-1)


def one_sample_p(d: float, n: float, *, two_sided: bool) -> float:
    n = max(round(n), 1)
    if two_sided and n > _LIMIT_FROM:
        return _near_limit(d * math.sqrt(n), n)
    from scipy import stats

    return float((stats.kstwo if two_sided else stats.ksone).sf(d, n))


def large_sample_p(d: float, m: float, n: float, *, two_sided: bool) -> float:
    """The approximations of `scipy.stats.ks_2samp`, for sizes that need not be whole."""
    joint = m * n / (m + n)
    if two_sided:
        return one_sample_p(d, joint, two_sided=True)
    z = math.sqrt(joint) * d
    correction = (max(m, n) + 2 * min(m, n)) / math.sqrt(m * n * (m + n))  # Hodges's
    return math.exp(-2 * z**2 - 2 * z * correction / 3)


def _near_limit(z: float, n: int) -> float:
    """Kolmogorov's series with corrections for finite n, which spares a slow import and sum."""
    if z < 0.15:
        return 1.0
    shifted = z + 1 / (6 * math.sqrt(n))
    # SciPy leaves this term out above a million, where it no longer matters.
    second_order = (4 * z**2 * (1 - z**2) / 9 + 1 / 18) / n if n <= 10**6 else 0
    terms = ((-1) ** (k - 1) * math.exp(-2 * (k * shifted) ** 2) for k in range(1, 40))
    return min(1.0, 2 * math.fsum(terms) * math.exp(second_order))
