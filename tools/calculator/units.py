"""Units and physical constants, looked up in Pint, which loads when the first one is named."""

import threading
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from inquiro.tools.calculator.exact import PI

_CONSTANTS = {
    "speed_of_light": "c",
    "planck_constant": "h",
    "dirac_constant": "hbar ħ",
    "newtonian_constant_of_gravitation": "G gravitational_constant",
    "standard_gravity": "g g_0 g0",
    "boltzmann_constant": "k k_B kB",
    "avogadro_constant": "N_A NA",
    "molar_gas_constant": "R",
    "stefan_boltzmann_constant": "sigma σ sigma_sb",
    "elementary_charge": "q_e",
    "electron_mass": "m_e",
    "proton_mass": "m_p",
    "neutron_mass": "m_n",
    "vacuum_permittivity": "epsilon_0 eps0",
    "vacuum_permeability": "mu_0 mu0",
    "fine_structure_constant": "alpha",
}
CONSTANTS = {short: name for name, rest in _CONSTANTS.items() for short in [name, *rest.split()]}
# Those of the Sun and planets are the nominal values of IAU 2015 Resolution B3.
_ADDED = (
    "solar_mass = 1.3271244e20 m**3 / s**2 / gravitational_constant = M_sun = Msun",
    "earth_mass = 3.986004e14 m**3 / s**2 / gravitational_constant = M_earth",
    "jupiter_mass = 1.2668653e17 m**3 / s**2 / gravitational_constant = M_jup",
    "solar_radius = 6.957e8 m = R_sun = Rsun",
    "earth_radius = 6.3781e6 m = R_earth",
    "jupiter_radius = 7.1492e7 m = R_jup",
    "solar_luminosity = 3.828e26 W = L_sun = Lsun",
    "jansky = 1e-26 W / m**2 / Hz = Jy",
)
# Pint's decade is a factor of ten, and its symbol for a year is a.
_RENAMED = {"°": "degree", "decade": "decayear", "decades": "decayear"}
_SYMBOLS = {"decayear": "decade"} | {
    f"{prefix}year": f"{letter}yr" for prefix, letter in (("", ""), ("mega", "M"), ("giga", "G"))
}
_LOCK = threading.Lock()  # a Pint registry changes as it is read


@dataclass(frozen=True)
class Unit:
    """x of this unit is `x * factor + offset` in the SI units of `base`."""

    name: str
    symbol: str
    factor: Fraction
    offset: Fraction
    base: tuple[tuple[str, Fraction], ...]


def find(name: str) -> Unit | None:
    """The unit of that name, unless there is none or it is logarithmic, like the decibel."""
    import pint

    with _LOCK:
        registry = _registry()
        try:
            name = registry.get_name(_RENAMED.get(name, name))
            zero, one, two = (
                registry.Quantity(Fraction(x), name).to_base_units() for x in range(3)
            )
            symbol = _SYMBOLS.get(name) or registry.get_symbol(name)
        except (pint.PintError, TypeError, AttributeError):
            return None
    offset, factor = Fraction(zero.magnitude), Fraction(one.magnitude - zero.magnitude)
    if abs((two.magnitude - one.magnitude) / factor - 1) > 1e-9:
        return None
    if (in_pi := (factor / PI).limit_denominator(10**10)) and abs(in_pi * PI / factor - 1) < 1e-40:
        factor = in_pi * PI  # so that 180 deg is this calculator's pi, to the last digit
    base = tuple(sorted((part, Fraction(power)) for part, power in one.unit_items()))
    return Unit(name, symbol, factor, offset, base)


def named(name: str) -> Unit:
    unit = find(name)
    assert unit, name
    return unit


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    for definition in _ADDED:
        registry.define(definition)
    return registry
