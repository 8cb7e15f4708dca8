"""The functions that an expression can call."""

import math
import statistics
from collections.abc import Callable
from decimal import Overflow
from fractions import Fraction
from functools import reduce

from inquiro.base.errors import ToolError
from inquiro.tools.calculator import exact
from inquiro.tools.calculator.exact import PI, ROUNDED
from inquiro.tools.calculator.quantity import Quantity, add, multiply, power

Scalar = Callable[..., Quantity]
Summary = Callable[[list[Quantity]], Quantity]
_ZERO, _HALF = Quantity(Fraction(0)), Quantity(Fraction(1, 2))
MATHS = {"pi": PI, "π": PI, "tau": 2 * PI, "e": Fraction(ROUNDED.exp(1))}


def _pure(function: Callable[..., Fraction | int]) -> Scalar:
    return lambda *given: Quantity(exact.bounded(Fraction(function(*(q.plain() for q in given)))))


def _floating(function: Callable[..., float]) -> Scalar:
    def call(*given: Fraction) -> Fraction:
        result = function(*map(float, given))
        if any(x and not float(x) for x in given) or (function is math.erfc and not result):
            raise OverflowError
        return Fraction(repr(result))

    return _pure(call)


def _sin(x: Fraction) -> Fraction:
    """Reduced exactly to a quarter turn, so that sin(pi) is 0 and sin(30 deg) is 0.5."""
    if abs(x) > 10**20:
        raise ValueError
    half_turns = round(x / PI)
    rest = x - half_turns * PI
    if abs(rest) == PI / 6:
        sine = rest / PI * 3
    else:
        sine = rest if abs(rest) < 1e-20 else Fraction(repr(math.sin(rest)))
    return -sine if half_turns % 2 else sine


def _log(x: Fraction, base: Fraction = MATHS["e"]) -> Fraction:
    if x <= 0 or base <= 0 or base == 1:
        raise ValueError
    return exact.rounded(ROUNDED.divide(*(ROUNDED.ln(exact.decimal(y)) for y in (x, base))))


def _whole(x: Fraction) -> int:
    if x.denominator != 1:
        raise ToolError(f"A whole number is needed where {exact.show(x)} stands.")
    return x.numerator


def _arrangements(n: Fraction, k: Fraction, *, ordered: bool) -> int:
    """Refused before the work starts, if a lower bound on the count is already too large."""
    total, chosen = _whole(n), _whole(k)
    steps = chosen if ordered else min(chosen, total - chosen)
    if 0 < steps <= total and steps * max(1, (total // steps).bit_length() - 1) > 4000:
        raise Overflow
    return math.perm(total, chosen) if ordered else math.comb(total, chosen)


def _round(x: Quantity, digits: Quantity = _ZERO) -> Quantity:
    """Halves go away from zero, as on paper."""
    scale = exact.power(Fraction(10), Fraction(_whole(digits.plain())))
    size = math.floor(abs(x.size) * scale + _HALF.size) / scale
    return Quantity(size if x.size > 0 else -size, x.units, x.form)


def _keeping_units(function: Callable[[Fraction], Fraction | int]) -> Scalar:
    return lambda x: Quantity(Fraction(function(x.size)), x.units, x.form)


def _cbrt(x: Quantity) -> Quantity:
    root = power(Quantity(abs(x.size), x.units), Quantity(Fraction(1, 3)))
    return Quantity(root.size if x.size > 0 else -root.size, root.units)


def _hypot(*sides: Quantity) -> Quantity:
    return power(reduce(add, (multiply(side, side) for side in sides)), _HALF)


def _of_sizes(function: Callable[[list[Fraction]], Fraction]) -> Summary:
    return lambda items: Quantity(function([q.size_in(items[0]) for q in items]), items[0].units)


def _spread(*, lost: int, root: bool) -> Summary:
    def call(items: list[Quantity]) -> Quantity:
        if len(items) <= lost:
            raise ToolError("A sample's spread needs at least two values.")
        sizes = [q.size_in(items[0]) for q in items]
        mean = _mean(sizes)
        squares = _mean([(x - mean) ** 2 for x in sizes]) * len(sizes) / (len(sizes) - lost)
        step = Quantity(Fraction(1), items[0].units).as_difference()
        variance = Quantity(squares, multiply(step, step).units)
        return power(variance, _HALF) if root else variance

    return call


def _mean(sizes: list[Fraction]) -> Fraction:
    return reduce(lambda total, x: exact.bounded(total + x), sizes) / len(sizes)


_FLOATING = "asin acos atan sinh cosh tanh asinh acosh atanh erf erfc gamma lgamma log1p expm1"
SCALARS: dict[str, Scalar] = {
    **{name: _floating(getattr(math, name)) for name in _FLOATING.split()},
    "sqrt": lambda x: power(x, _HALF),
    "cbrt": _cbrt,
    "pow": power,
    "hypot": _hypot,
    "exp": _pure(lambda x: exact.rounded(ROUNDED.exp(exact.decimal(x)))),
    "ln": _pure(lambda x: _log(x)),
    "log": _pure(_log),
    "log10": _pure(lambda x: _log(x, Fraction(10))),
    "log2": _pure(lambda x: _log(x, Fraction(2))),
    "sin": _pure(_sin),
    "cos": _pure(lambda x: _sin(x + PI / 2)),
    "tan": _pure(lambda x: _sin(x) / _sin(x + PI / 2)),
    "atan2": lambda y, x: _floating(math.atan2)(Quantity(y.size), Quantity(x.size_in(y))),
    "degrees": _pure(lambda x: x * 180 / PI),
    "radians": lambda x: Quantity(x.plain() if x.units else x.size * PI / 180),
    "abs": _keeping_units(abs),
    "floor": _keeping_units(math.floor),
    "ceil": _keeping_units(math.ceil),
    "round": _round,
    "factorial": _pure(lambda n: _arrangements(n, n, ordered=True)),
    "perm": _pure(lambda n, k: _arrangements(n, k, ordered=True)),
    "comb": _pure(lambda n, k: _arrangements(n, k, ordered=False)),
    "gcd": _pure(lambda a, b: math.gcd(_whole(a), _whole(b))),
    "lcm": _pure(lambda a, b: math.lcm(_whole(a), _whole(b))),
}
SUMMARIES: dict[str, Summary] = {
    "sum": lambda items: reduce(add, items),
    "prod": lambda items: reduce(multiply, items),
    "count": lambda items: Quantity(Fraction(len(items))),
    "first": lambda items: items[0],
    "last": lambda items: items[-1],
    "mean": _of_sizes(_mean),
    "median": _of_sizes(statistics.median),
    "min": _of_sizes(min),
    "max": _of_sizes(max),
    "stdev": _spread(lost=1, root=True),
    "variance": _spread(lost=1, root=False),
    "pstdev": _spread(lost=0, root=True),
    "pvariance": _spread(lost=0, root=False),
}
ALIASES = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan")},
    "average": "mean",
    "avg": "mean",
    "len": "count",
    "var": "variance",
    "std": "stdev",
    "sd": "stdev",
    "stddev": "stdev",
}
# Said with the result, where conventions differ.
CONVENTIONS = {
    "log": "log(x) is the natural logarithm",
    "stdev": "stdev divides by n - 1",
    "variance": "variance divides by n - 1",
    **dict.fromkeys(("sin", "cos", "tan"), "an angle with no unit is in radians; write 30 deg"),
    **dict.fromkeys(("asin", "acos", "atan", "atan2"), "inverse functions give radians"),
}
