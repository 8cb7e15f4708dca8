"""Which numbers the model may type into a calculation whose result is to count as evidence."""

import math
import re
from collections.abc import Iterable

from inquiro.agent.evidence.numbers import NumberClaim
from inquiro.agent.evidence.passage import Passage
from inquiro.agent.evidence.quantities import Readings, read
from inquiro.agent.evidence.scope import Scope
from inquiro.agent.evidence.units import PERCENT, UNITS

# Counting numbers and the factors between units need no source.
_FREE = {*range(13), 0.5, 1.8, 1.96, 24, 32, 60, 180, 273.15, 360, 365, 365.25, 3600, 86400}
_FREE |= {9.8, 3e8, 101325}
# Nor do these, in SI units, when they are rounded to three digits or more.
_CONSTANTS = (
    f"pi {math.pi}, e {math.e}, g 9.80665, c 299792458, G 6.67430e-11, h 6.62607015e-34, "
    "hbar 1.054571817e-34, charge 1.602176634e-19, k 1.380649e-23, N 6.02214076e23, R 8.314462618, "
    "sigma 5.670374419e-8, electron 9.1093837e-31, proton 1.67262192e-27, eps 8.85418782e-12"
)


def size(operand: str) -> float:
    return next((quantity.value for quantity in _readings(operand).whole), math.nan)


def is_known(operand: str, earlier: Iterable[Scope]) -> bool:
    value, claim = size(operand), NumberClaim(0, 0, _readings(operand), either_sign=True)
    if value in _FREE or (value >= 100 and math.log10(value) % 1 == 0):
        return True
    if any(claim.find(scope) or _is_restated(value, scope) for scope in earlier):
        return True
    constants = Scope([Passage(_CONSTANTS, "constants", "tool")])
    return bool(claim.find(constants)) and claim.digits >= 3


def _readings(operand: str) -> Readings:
    return read(re.sub(r"^[-+]|_|\.$", "", operand.strip()))


def _is_restated(value: float, scope: Scope) -> bool:
    """0.035 is 35 mL under another prefix, and 1.05 or 0.95 is a change of 5%."""
    forms = {(unit.dimension, value * unit.factor) for unit in UNITS.values()}
    forms.add((PERCENT.dimension, abs(value - 1)))
    hits = (any(scope.between(table, v * (1 - 1e-9), v * (1 + 1e-9))) for table, v in forms)
    return math.isfinite(value) and any(hits)
