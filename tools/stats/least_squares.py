"""Linear fits, as plain numerics."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from inquiro.base.errors import ToolError
from inquiro.tools.stats import dependence

_POOR_FIT = 0.05  # the chance of so large a chi-squared, below which stated errors are too small


@dataclass(frozen=True)
class Fit:
    """Each array has the intercept first, then one entry for each predictor."""

    coefficients: np.ndarray
    errors: np.ndarray  # standard errors
    df: np.ndarray  # of each coefficient's t; infinite where the measurement errors are trusted
    inflation: np.ndarray  # of each coefficient's variance, by autocorrelation
    residuals: np.ndarray  # in units of the measurement errors, if there are any
    explained: float  # the sum of squares that the predictors account for
    exact: bool  # the points lie on the line, to rounding error
    widened: float = 1.0  # the factor on the errors, where the scatter exceeds the stated ones
    scatter: float = 0.0  # added to y's errors in quadrature, where a fit does that instead

    @property
    def residual_df(self) -> int:
        return len(self.residuals) - len(self.coefficients)

    @property
    def squares(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def r_squared(self) -> float:
        return self.explained / (self.explained + self.squares)


def fit(
    x: np.ndarray, y: np.ndarray, sigma: np.ndarray | None = None, *, series: bool = False
) -> Fit:
    """Least squares of y on x's columns and a constant. `series` says that rows are in time order.

    Centring and a QR factorisation keep the digits that the normal equations would lose.
    """
    x = x.reshape(len(y), -1)
    n, k = x.shape
    weights = np.ones(n) if sigma is None else 1 / sigma
    shares = weights**2 / (weights @ weights)
    middle, level = shares @ x, shares @ y
    design, target = (x - middle) * weights[:, None], (y - level) * weights
    solver = _solver(design)
    slopes = solver @ target
    residuals = target - design @ slopes
    # Each coefficient is a weighted sum of the y values, which is what gives its variance.
    sums = np.vstack([shares / weights - middle @ solver, solver])
    inflation = np.ones(k + 1)
    exact = bool(np.linalg.norm(residuals) <= 1e-14 * np.linalg.norm(y * weights))
    if series and not exact:
        inflation[0] = dependence.inflation(residuals, fitted=k + 1)
        if inflation[0] > 1:
            inflation[1:] = [dependence.inflation(residuals, row, fitted=k + 1) for row in solver]
    squares = float(residuals @ residuals)
    df = n / inflation - k - 1
    variance = squares / (np.maximum(df, 1e-3) * inflation)
    widened = 1.0
    if sigma is not None:
        if special.chdtrc(n - k - 1, squares) < _POOR_FIT:
            widened = math.sqrt(squares / (n - k - 1))
        else:
            variance, df = np.ones(k + 1), np.where(inflation > 1, df, np.inf)
    errors = np.sqrt(variance * inflation) * np.linalg.norm(sums, axis=1)
    coefficients = np.array([level - middle @ slopes, *slopes])
    explained = float(np.sum((design @ slopes) ** 2))
    return Fit(coefficients, errors, df, inflation, residuals, explained, exact, widened)


def fit_with_x_errors(
    x: np.ndarray, y: np.ndarray, x_sigma: np.ndarray, y_sigma: np.ndarray, *, series: bool = False
) -> Fit:
    """York's line, with as much intrinsic scatter in y as the errors leave unexplained.

    Without that, the line would tilt to explain the scatter, and find a slope in unrelated data.
    """
    from scipy.optimize import brentq

    if x.var(ddof=1) <= np.median(x_sigma) ** 2:
        raise ToolError("x varies no more than its errors, so it cannot fix a slope.")
    plain = _york(x, y, x_sigma, y_sigma, series)
    if plain.widened == 1:
        return plain

    def scattered(scatter: float) -> Fit:
        return _york(x, y, x_sigma, np.hypot(y_sigma, scatter), series)

    most = 2 * float(y.std())
    scatter = brentq(lambda s: scattered(s).squares - plain.residual_df, 0, most, xtol=1e-7 * most)
    best = scattered(scatter)
    return replace(best, scatter=scatter, df=np.minimum(best.df, best.residual_df))


def _york(
    x: np.ndarray, y: np.ndarray, x_sigma: np.ndarray, y_sigma: np.ndarray, series: bool
) -> Fit:
    """The line with the least chi-squared when both coordinates have errors."""
    from scipy.optimize import minimize_scalar

    scale = float(y.std() / x.std())

    def line(angle: float) -> tuple[float, np.ndarray, np.ndarray]:
        slope = scale * math.tan(angle)
        sigma = np.hypot(y_sigma, slope * x_sigma)
        offsets = y - slope * x
        return slope, sigma, (offsets - np.average(offsets, weights=sigma**-2)) / sigma

    def chi_squared(angle: float) -> float:
        return float(np.sum(line(angle)[2] ** 2))

    step = math.pi / 60  # a coarse scan first, since chi-squared can have two minima
    start = min(np.arange(step / 2, math.pi, step), key=chi_squared)
    bounds = (start - step, start + step)
    slope, sigma, residuals = line(
        minimize_scalar(chi_squared, bounds=bounds, options={"xatol": 1e-12}).x
    )
    # At the likeliest true x values, a weighted fit gives that same line, and York's errors.
    shift = slope * x_sigma**2 * residuals / sigma
    return fit(x + shift, y + slope * shift, sigma, series=series)


def _solver(design: np.ndarray) -> np.ndarray:
    """The matrix that turns centred y values into slopes."""
    lengths = np.linalg.norm(design, axis=0)
    q, r = np.linalg.qr(design / lengths)
    if np.abs(np.diag(r)).min() < 1e-10:
        raise ToolError("One predictor is a linear combination of the others; leave it out.")
    return np.asarray(np.linalg.inv(r) @ q.T / lengths[:, None])
