"""The distributions that one sample can be tested against."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from inquiro.base.errors import ToolError
from inquiro.tools.stats import kolmogorov
from inquiro.tools.stats.arguments import Distribution

SIMULATIONS = 9_999
_SIMULATED_SIZE = 400  # beyond it, the scaled statistic's distribution hardly changes
Pair = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Family:
    """A standard distribution that can be shifted and scaled."""

    parameters: tuple[str, ...]
    cdf: Callable[[np.ndarray], np.ndarray]
    draw: Callable[[np.random.Generator, tuple[int, int]], np.ndarray]
    fit: Callable[[np.ndarray], Pair]  # location and scale, along the first axis
    convergence: float = 0.5  # the fit's error falls as this power of n

    def place(self, given: list[float]) -> tuple[float, float]:
        if len(given) != len(self.parameters):
            raise ToolError(f"parameters must be [{', '.join(self.parameters)}], or left out.")
        location = given[0] if len(given) > 1 else 0.0
        scale = given[-1] - (location if "high" in self.parameters else 0)
        if not (0 < scale < math.inf and math.isfinite(location)):
            raise ToolError(f"[{', '.join(self.parameters)}] = {given} leaves no positive spread.")
        return location, scale

    def named(self, location: float, scale: float) -> dict[str, float]:
        values = [location, scale + (location if "high" in self.parameters else 0)]
        return dict(zip(self.parameters, values[-len(self.parameters) :], strict=True))

    def is_fit(self, values: np.ndarray, location: float, scale: float) -> bool:
        """Whether these are the sample's own estimates: far nearer to them than chance allows."""
        tolerance = 0.05 * scale / len(values) ** self.convergence
        return bool(np.allclose(self.fit(values), (location, scale), rtol=0, atol=tolerance))

    def fitted_p(self, d: float, n: int, side: Callable[..., np.ndarray]) -> float:
        """Lilliefors's method: simulate samples, and fit each one as the real one was fitted."""
        size = min(n, _SIMULATED_SIZE)
        draws = np.sort(self.draw(np.random.default_rng(0), (SIMULATIONS, size))).T
        location, scale = self.fit(draws)
        simulated = side(*kolmogorov.gaps(self.cdf((draws - location) / scale).T))
        as_large = np.count_nonzero(_scaled(simulated, size) >= _scaled(np.float64(d), n))
        return (int(as_large) + 1) / (SIMULATIONS + 1) if as_large else 0.0


def _scaled(d: np.ndarray | np.float64, n: int) -> np.ndarray:
    return np.asarray(d * math.sqrt(n) + 1 / (6 * math.sqrt(n)))


def _normal(*parameters: str) -> Family:
    return Family(
        parameters,
        special.ndtr,
        lambda random, shape: random.normal(size=shape),
        lambda x: (x.mean(axis=0), x.std(axis=0, ddof=1)),
    )


FAMILIES: dict[Distribution, Family] = {
    "normal": _normal("mean", "sd"),
    "lognormal": _normal("mean_of_logs", "sd_of_logs"),
    "exponential": Family(
        ("mean",),
        lambda z: -np.expm1(-np.maximum(z, 0)),
        lambda random, shape: random.exponential(size=shape),
        lambda x: (np.zeros_like(x[0]), x.mean(axis=0)),
    ),
    "uniform": Family(
        ("low", "high"),
        lambda z: np.clip(z, 0, 1),
        lambda random, shape: random.uniform(size=shape),
        lambda x: (x.min(axis=0), np.ptp(x, axis=0)),
        convergence=1,
    ),
}
