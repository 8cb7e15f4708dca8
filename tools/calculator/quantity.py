"""A number with its units, and the arithmetic that keeps the units right."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal, TypeVar

from inquiro.base.errors import ToolError
from inquiro.tools.calculator import exact
from inquiro.tools.calculator.units import Unit, named

K = TypeVar("K")
_DERIVED = ("newton", "joule", "watt", "pascal", "coulomb", "volt", "ohm", "farad", "tesla")
_TEMPERATURE = (
    "It is unclear whether {} is a temperature or a difference. For a temperature in a formula "
    "write (20 degC to K); for a difference write delta_degC or delta_degF."
)


@dataclass(frozen=True)
class Quantity:
    """`form` remembers how it was written, where that decides what a later step means."""

    size: Fraction
    units: dict[Unit, Fraction] = field(default_factory=dict)
    form: Literal["", "unit", "percent", "difference", "converted"] = ""

    def __str__(self) -> str:
        return f"{exact.show(self.size)} {self.unit}".strip()

    @property
    def unit(self) -> str:
        def part(unit: Unit, power: Fraction) -> str:
            return unit.symbol if power == 1 else f"{unit.symbol}^{exact.show(power)}"

        above = " ".join(part(u, p) for u, p in self.units.items() if p > 0)
        below = [part(u, -p) for u, p in self.units.items() if p < 0]
        if not above:
            return " ".join(part(u, p) for u, p in self.units.items())
        return "/".join([above, *below])

    @property
    def offset(self) -> Fraction:
        """Not zero only for a reading in degrees Celsius or Fahrenheit."""
        return sum((unit.offset for unit in self.units), Fraction(0))

    @property
    def factor(self) -> Fraction:
        factor = Fraction(1)
        for unit, power in self.units.items():
            factor = exact.bounded(factor * exact.power(unit.factor, power))
        return factor

    @property
    def base(self) -> dict[str, Fraction]:
        return _total((name, p * q) for unit, p in self.units.items() for name, q in unit.base)

    @property
    def dimension(self) -> dict[str, Fraction]:
        return {name: p for name, p in self.base.items() if name not in ("radian", "count")}

    def plain(self) -> Fraction:
        """As a pure number; an angle is in radians."""
        if self.dimension:
            raise ToolError(f"A pure number is needed where {self} stands.")
        return self.size * self.factor

    def size_in(self, other: "Quantity") -> Fraction:
        if self.units == other.units:
            return self.size
        if self.dimension != other.dimension:
            first, second = (q.unit or "a pure number" for q in (self, other))
            raise ToolError(f"{first} and {second} measure different things.")
        if self.dimension == {"second": -1} and self.base != other.base:
            raise ToolError(
                f"Between {self.unit} and {other.unit} a factor of 2 pi is in doubt. "
                "Count the turns, as in 60 rpm / turn to Hz, or 1 Hz * turn to rad/s."
            )
        return exact.bounded((self.size * self.factor + self.offset - other.offset) / other.factor)

    def as_difference(self) -> "Quantity":
        if not self.offset:
            return self
        units = {named(f"delta_{u.name}") if u.offset else u: p for u, p in self.units.items()}
        return replace(self, units=units)


def convert(value: Quantity, target: Quantity) -> Quantity:
    if target.size != 1 or not target.units:
        raise ToolError("Only a unit can follow 'to', as in 5 km/h to m/s.")
    if _is_difference(value):
        target = target.as_difference()
    elif (value.offset and _is_difference(target)) or (
        target.offset and value.form == "difference"
    ):
        raise ToolError(_TEMPERATURE.format(value))
    return Quantity(value.size_in(target), target.units, "converted")


def add(a: Quantity, b: Quantity) -> Quantity:
    if b.offset and not a.offset and _is_difference(a):
        a, b = b, a
    if b.offset:
        raise ToolError(_TEMPERATURE.format(b))
    if b.form == "percent" and a.form != "percent":
        raise ToolError("Adding a percentage is ambiguous: write x * 1.1, or x + 0.1.")
    size = a.size + b.size_in(a.as_difference())
    return Quantity(exact.bounded(size), a.units, "percent" if a.form == "percent" else "")


def subtract(a: Quantity, b: Quantity) -> Quantity:
    if a.offset and b.offset:
        return Quantity(a.size - b.size_in(a), a.units).as_difference()
    if b.offset or (a.offset and a.dimension == b.dimension and not _is_difference(b)):
        raise ToolError(_TEMPERATURE.format(b))
    result = add(a, negate(b))
    return replace(result, form="difference") if a.units and not _is_difference(b) else result


def negate(a: Quantity) -> Quantity:
    return replace(a, size=-a.size)


def multiply(a: Quantity, b: Quantity) -> Quantity:
    if b.form == "unit" and not a.units:
        return Quantity(a.size * b.size, b.units)
    for side in (a, b):
        # Inside a unit such as degC/decade or J/(kg degC), a degree is a difference.
        if side.offset and "unit" not in (side.form, b.form):
            raise ToolError(_TEMPERATURE.format(side))
    units = _total([*a.as_difference().units.items(), *b.as_difference().units.items()])
    form: Literal["unit", ""] = "unit" if a.form == b.form == "unit" else ""
    return Quantity(exact.bounded(a.size * b.size), units, form)


def divide(a: Quantity, b: Quantity) -> Quantity:
    return multiply(a, power(b, Quantity(Fraction(-1))))


def power(a: Quantity, b: Quantity) -> Quantity:
    if a.offset and a.form != "unit":
        raise ToolError(_TEMPERATURE.format(a))
    exponent = b.plain()
    units = _total((u, exact.bounded(p * exponent)) for u, p in a.as_difference().units.items())
    return Quantity(exact.power(a.size, exponent), units, "unit" if a.form == "unit" else "")


def modulo(a: Quantity, b: Quantity) -> Quantity:
    return Quantity(exact.bounded(a.size % b.size_in(a)), a.units)


def floor_divide(a: Quantity, b: Quantity) -> Quantity:
    return Quantity(exact.bounded(Fraction(divide(a, b).plain() // 1)))


def in_si(value: Quantity) -> Quantity:
    """In SI base units, or in the derived unit that has the same ones."""
    size, base = exact.bounded(value.size * value.factor), value.base
    if len(base) > 1:
        for unit in map(named, _DERIVED):
            if dict(unit.base) == base:
                return Quantity(size, {unit: Fraction(1)})
    return Quantity(size, {named(name): power for name, power in base.items()})


def tidy(value: Quantity) -> Quantity:
    """Where nobody chose the units, like ones merge, and more than two that remain go into SI."""
    if value.form == "converted" or len(value.units) < 2:
        return value
    first = {unit.base: unit for unit in reversed(value.units)}
    merged = Quantity(Fraction(1), _total((first[u.base], p) for u, p in value.units.items()))
    if len(merged.units) > 2 or not value.base:
        return in_si(value)
    return Quantity(value.size_in(merged), merged.units)


def _is_difference(value: Quantity) -> bool:
    return any(unit.name.startswith("delta_") for unit in value.units)


def _total(powers: Iterable[tuple[K, Fraction]]) -> dict[K, Fraction]:
    total: dict[K, Fraction] = {}
    for key, power in powers:
        total[key] = total.get(key, Fraction(0)) + power
    return {key: power for key, power in total.items() if power}
