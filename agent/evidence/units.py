"""The units that the check can tell apart and convert between. It ignores all others."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    factor: float


PERCENT = Unit("ratio", 0.01)
_PREFIXES = {"n": 1e-9, "µ": 1e-6, "μ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 1e-2, "d": 0.1}
_PREFIXES |= {"p": 1e-12, "h": 1e2, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
# A symbol, its unit, and the prefixes that it takes in practice.
_SYMBOLS = [
    ("Pa", Unit("pressure", 1), "hkMG"),
    ("bar", Unit("pressure", 1e5), "mk"),
    ("g", Unit("mass", 1), "pnµμumk"),
    ("m", Unit("length", 1), "nµμumck"),
    ("s", Unit("time", 1), "pnµμum"),
    ("L", Unit("volume", 1), "µμumd"),
    ("l", Unit("volume", 1), "µμumd"),
    ("mol", Unit("amount", 1), "pnµμum"),
    ("Hz", Unit("frequency", 1), "mkMGT"),
    ("W", Unit("power", 1), "mkMGT"),
    ("J", Unit("energy", 1), "mkMG"),
    ("eV", Unit("electronvolts", 1), "mkMGT"),
    ("V", Unit("voltage", 1), "µμumk"),
    ("pc", Unit("parsecs", 1), "kMG"),
    ("yr", Unit("years", 1), "kMG"),
]
UNITS = {
    prefix + symbol: Unit(unit.dimension, unit.factor * _PREFIXES.get(prefix, 1))
    for symbol, unit, prefixes in _SYMBOLS
    for prefix in ("", *prefixes)
}
del UNITS["W"]  # more often west than watts
UNITS |= {"mM": Unit("molarity", 1e-3), "nM": Unit("molarity", 1e-9), "μM": Unit("molarity", 1e-6)}
UNITS |= {"grams": UNITS["g"], "kilograms": UNITS["kg"], "µM": UNITS["μM"]}
UNITS |= {
    f"{s}{plural}": Unit(f"{s}s", 1) for s in ("year", "month", "week") for plural in ("", "s")
}
UNITS |= dict.fromkeys(("%", "\\%", "percent", "per cent", "por ciento"), PERCENT)
# Never converted, but told apart: 18 °F is no account of 18 °C, nor 5°E of 5°W.
UNITS |= {
    f"{degree}{letter}": Unit(f"degrees {letter}", 1)
    for letter in "CFNSEW"
    for degree in ("°", "° ")
}

SUFFIXES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9}
SCALES = {"thousand": 1e3, "million": 1e6, "millones": 1e6, "billion": 1e9, "trillion": 1e12}


def any_of(words: Iterable[str]) -> str:
    """A pattern for the words, grouped by first letter so that a miss is quick."""
    by_first: dict[str, list[str]] = {}
    for word in sorted(words, key=lambda word: (-len(word), word)):
        by_first.setdefault(word[0], []).append(re.escape(word[1:]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in by_first.items())


def is_mentioned(unit: Unit, text: str) -> bool:
    """Whether the text names the unit apart from any number, as a column's heading does."""
    names = {name for name, other in UNITS.items() if other == unit}
    names |= {"pct", "percentage"} if unit == PERCENT else set()
    return bool(re.search(rf"(?<![^\W\d_])(?:{any_of(names)})(?![^\W_])", text))
