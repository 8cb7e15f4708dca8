"""Numbers in all their usual spellings. One pattern reads both the answer and the evidence."""

import re
from typing import NamedTuple

from inquiro.agent.evidence.units import SCALES, SUFFIXES, UNITS, Unit, any_of

_NAME = r"[A-Za-z\dα-ωΑ-Ω]"
_GROUP = r"(?:[ '’]|\\,)"
# What Markdown, LaTeX and HTML put between a number, its power of ten and its unit.
_GAP = r"(?:[\s~$]|\*\*|\\[,;:! ]|\\(?:text|mathrm|rm)\{?|&nbsp;){0,5}+"
_DIGITS = (
    # A plain character class comes first, which lets the engine skip quickly through prose.
    r"[-−–.\d](?:"
    rf"(?<=\d)(?:(?<!{_NAME}.)|(?<=\dT.))(?<!\d\..)(?<![A-Z]-.)\d*+"  # not H2O or GPT-4
    rf"|(?<=[-−–])(?<!{_NAME}.)(?<![-)\]%/°±\0].)"  # a sign, not a range's dash
    r"(?:(?<== .) )?(?=\.?\d)\d*+"
    r"|(?<=\.)(?<![\w.)\]].)\d++)"
    rf"(?:(?<!\d{{4}}){_GROUP}\d{{3}}(?!\d))*+(?:(?:[.,]|·(?!10[\^⁻])|\{{,\}})\d++)*+"
)
_INTEGER = r"[-−–+]?\d+"
_POWER = (
    rf"(?: ?(?:\^|\*\*) ?(?:[{{(]{_GAP}{_INTEGER}[}})]|{_INTEGER})"
    rf"|<sup>{_INTEGER}</sup>|\([-−–]\d+\)|[⁻⁺]?[⁰¹²³⁴-⁹]+)"
)
_EXPONENT = (
    r"[eE][-−+]?[0-2]?[0-9]{1,2}(?!\w)|\\(?:text|mathrm)\{[eE]\}?\{?[-+]?\d{1,3}\}?"
    rf"|{_GAP}(?:[×x*·⋅]|\\times|\\cdot){_GAP}10(?:{_POWER}|[-−–]\d++|\(\d+\))"
    rf"|(?<=10)(?<![\d.,]10){_POWER}"
)


def _pattern(group: str) -> str:
    return (
        rf"({group}{_DIGITS})({group}{_EXPONENT})?"
        rf"({group}\s(?:{any_of(SCALES)})\b|(?:{any_of(SUFFIXES)})\b)?"
        rf"(?:(?:-|{_GAP})({group}{any_of(UNITS)})(?![^\W_])(?:\}}(?!\{{))?)?"
    )


TOKEN = re.compile(f"({_pattern('?:')})")  # one group, so that `split` alternates words and numbers
_GROUPING = re.compile(_GROUP)
_PARTS = re.compile(_pattern(""))
_PLAIN = str.maketrans("−–⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹·", "---+0123456789.", "{}()")
_LONGEST = 60  # digits; a longer run is a hash or a sequence


class Quantity(NamedTuple):
    value: float
    step: float  # the value of the last digit printed
    digits: int  # how many are significant, trailing zeros of a whole number aside
    unit: Unit | None = None


class Readings(NamedTuple):
    """What a token can mean: any one of `whole`, or else a list of the `pieces`."""

    whole: list[Quantity]
    pieces: list[Quantity]


def read(token: str, decimal_commas: bool = False) -> Readings:
    """With `decimal_commas`, 1,016 may be about one, and 1.016 about a thousand."""
    if token.startswith(("- ", "− ", "– ")):  # as some journals print it: r = − 0.54
        token = token.replace(" ", "", 1)
    if not (parts := _PARTS.match(token)):
        return Readings([], [])
    digits, exponent, scale, unit = parts.groups("")
    if scale in SUFFIXES:  # 5M may be millions, or molar
        plain, times = read(token[: parts.start(3)], decimal_commas), SUFFIXES[scale]
        scaled = [q._replace(value=q.value * times, step=q.step * times) for q in plain.whole]
        return Readings(plain.whole + scaled, plain.pieces)
    digits = _GROUPING.sub(" ", digits).translate(_PLAIN)
    sign, digits = ("-", digits[1:]) if digits[0] == "-" else ("", digits)
    power = exponent and re.search(r"[-−–]?\d+(?=[})]?$|</)|⁻?[⁰¹²³⁴-⁹]+", exponent)
    if power and not re.search("[eE]|10", exponent[: power.start()]):
        digits = "1"  # a bare power of ten
    places = int(power[0].translate(_PLAIN)[:5]) if power else 0
    factor = 10.0 ** max(-320, min(places, 290)) * SCALES.get(scale.strip(), 1)

    def quantity(plain: str) -> Quantity:
        whole, _, decimals = plain.partition(".")
        significant = (whole + decimals if decimals else whole.rstrip("0")).lstrip("-0")
        step = 10.0 ** -len(decimals) * factor
        return Quantity(float(plain) * factor, step, len(significant), UNITS.get(unit))

    if not decimal_commas and len(digits) <= _LONGEST and digits.replace(".", "", 1).isdecimal():
        return Readings([quantity(sign + digits)], [])  # most numbers, and much quicker
    spellings = _spellings(digits.replace(" ", ""), decimal_commas)
    pieces = [p for part in re.split("[, ]", digits) for p in _undotted(part)]
    pieces[0] = sign + pieces[0]
    return Readings(
        [quantity(sign + plain) for plain in spellings if len(plain) <= _LONGEST],
        [quantity(piece) for piece in pieces if len(pieces) > 1 and len(piece) <= _LONGEST],
    )


def _spellings(digits: str, decimal_commas: bool) -> list[str]:
    english, continental = digits.replace(",", ""), digits.replace(".", "").replace(",", ".")
    found = []
    if re.fullmatch(r"\d*\.?\d+|[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
        found.append(english)
    if re.fullmatch(r"\d+,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d+)?", digits) and (
        decimal_commas or not found
    ):
        found.append(continental)
    return found


def _undotted(part: str) -> list[str]:
    return [piece for piece in part.split(".") if piece] if part.count(".") > 1 else [part]


def every_value(token: str) -> tuple[list[float], Unit | None]:
    """All that a token in the evidence may stand for. The 250 of 1,250 is no number of its own."""
    whole, pieces = read(token)
    found = whole if re.match(r"[-−–]?[1-9]\d{0,2},\d{3}(?![\d,])", token) else whole + pieces
    return [quantity.value for quantity in found], found[0].unit if found else None
