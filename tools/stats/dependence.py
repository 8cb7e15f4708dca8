"""How much less a time series tells than as many independent values would."""

import math

import numpy as np

MIN_LENGTH = 8  # below this, autocorrelation cannot be told from chance
MIN_EFFECTIVE = 3
_CLEAR = 2.0  # standard errors of a lag-1 autocorrelation
_CLEAR_IN_RESIDUALS = 1.0  # less, since a chance trend absorbs the very memory that caused it
_NEGLIGIBLE = 0.02


def lag_one(series: np.ndarray) -> float:
    centred = series - series.mean()
    total = float(centred @ centred)
    return float(centred[1:] @ centred[:-1]) / total if total else 0.0


def inflation(series: np.ndarray, weights: np.ndarray | None = None, *, fitted: int = 1) -> float:
    """The factor by which autocorrelation raises the variance of a series' mean or weighted sum.

    It is 1 unless the autocorrelation is clear. Otherwise it is the larger of two estimates: that
    of a first-order autoregression, which is steady in short series, and the sum of the observed
    autocorrelations up to their first zero, which sees longer memory. `fitted` counts the
    parameters that were fitted to get the series, each of which hides some autocorrelation.
    """
    n = len(series)
    if n < MIN_LENGTH:
        return 1.0
    observed = lag_one(series)
    phi = min(observed + (fitted + (fitted + 2) * observed) / (n - fitted), 1 - 1 / n)
    clear = _CLEAR if fitted == 1 else _CLEAR_IN_RESIDUALS
    if observed + fitted / n < max(clear / math.sqrt(n), _NEGLIGIBLE):
        return 1.0
    lags = np.arange(1, n)
    shared = 1 - lags / n if weights is None else _autocorrelation(weights)
    measured = _autocorrelation(series)
    reach = int(np.argmax(measured <= 0))
    estimates = (phi**lags @ shared, measured[:reach] @ shared[:reach])
    return min(max(1.0, 1 + 2 * float(max(estimates))), n)


def joint_inflation(x: np.ndarray, y: np.ndarray) -> float:
    """The same for a correlation, which suffers only as far as both series have memory."""
    return max(inflation(x, y), inflation(y, x))


def _autocorrelation(series: np.ndarray) -> np.ndarray:
    """At lags 1 to n - 1."""
    size = 1 << (2 * len(series)).bit_length()
    covariance = np.fft.irfft(np.abs(np.fft.rfft(series - series.mean(), size)) ** 2, size)
    return np.asarray(covariance[1 : len(series)] / (covariance[0] or 1))
