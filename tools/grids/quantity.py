"""The unit in which a variable is reported."""

from dataclasses import dataclass

from inquiro.tools.grids.dataset import Field, attribute
from inquiro.tools.output import number


@dataclass(frozen=True)
class Unit:
    """The file's own unit, except that pressures are in hPa, as people quote them."""

    name: str
    divisor: float = 1

    @classmethod
    def of(cls, field: Field) -> "Unit":
        name = attribute(field.variable, "units")
        if name.lower() in ("pa", "pascal", "pascals") and "stress" not in field.title.lower():
            return cls("hPa", 100)
        return cls("" if name == "1" else name)

    def amount(self, value: float) -> str:
        return f"{number(value)} {self.name}".rstrip()

    def level(self, value: float) -> str:
        """An amount that is not a difference. No anomaly is as large as the Earth's kelvins."""
        if self.name.lower() in ("k", "degk", "kelvin") and 150 < value < 400:
            return f"{self.amount(value)} ({number(round(value - 273.15, 4))} °C)"
        return self.amount(value)
