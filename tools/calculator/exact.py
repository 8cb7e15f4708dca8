"""Numbers as fractions of bounded size, so that 20.6 - 18.4 is 2.2 and 9^9^9 is refused."""

from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow, Subnormal
from fractions import Fraction

from inquiro.base.errors import ToolError

MAX_EXPONENT = 1000
_EXACT_BITS = 4000
PI = Fraction("3.1415926535897932384626433832795028841971693993751")
# For whatever has no exact value. Its traps are what enforces the limit on size.
ROUNDED = Context(
    prec=40,
    Emax=MAX_EXPONENT,
    Emin=-MAX_EXPONENT,
    traps=[DivisionByZero, InvalidOperation, Overflow, Subnormal],
)


def decimal(x: Fraction) -> Decimal:
    return ROUNDED.divide(x.numerator, x.denominator)


def rounded(x: Decimal) -> Fraction:
    """Less its last digits, which are noise: that makes 8^(1/3) exactly 2."""
    return Fraction(f"{x:.34e}") if x else Fraction(0)


def bounded(x: Fraction) -> Fraction:
    if _bits(x) < 3 * MAX_EXPONENT:
        return x
    near = decimal(x)
    return x if _bits(x) < _EXACT_BITS else Fraction(near)


def literal(text: str) -> Fraction:
    # Rounded first, since 1e999999999 must never be written out.
    near = ROUNDED.create_decimal(text.replace("_", ""))
    return bounded(Fraction(Decimal(text))) if near else Fraction(0)


def power(base: Fraction, exponent: Fraction) -> Fraction:
    whole = exponent.denominator == 1
    if base == 0 or (whole and _bits(base) * abs(exponent) < 2 * _EXACT_BITS):
        return bounded(base ** (exponent.numerator if base else (exponent > 0) - (exponent < 0)))
    if base < 0 and not whole:
        raise ToolError("A negative number has no real fractional power; cbrt gives cube roots.")
    # The base keeps more digits than the exponent has, or (1 + 1e-50)^1e50 would be 1.
    wide = ROUNDED.copy()
    wide.prec += max(0, decimal(exponent).adjusted())
    size = ROUNDED.power(wide.divide(abs(base.numerator), base.denominator), decimal(exponent))
    return -rounded(size) if base < 0 and exponent.numerator % 2 else rounded(size)


def show(x: Fraction) -> str:
    """Fifteen significant digits, or every digit of a whole number that is not mostly zeros."""
    if x.denominator == 1 and (abs(x) < 10**21 or x % 10**6):
        return str(x)
    near = Decimal(f"{decimal(x):.14e}").normalize(ROUNDED)
    return f"{near:f}" if -5 < near.adjusted() < 15 else f"{near:e}"


def _bits(x: Fraction) -> int:
    return max(x.numerator.bit_length(), x.denominator.bit_length())
