"""An expression's value as a tool's result."""

import sys
from collections.abc import Mapping
from decimal import InvalidOperation, Overflow, Subnormal
from fractions import Fraction

from inquiro.base.errors import ToolError
from inquiro.tools.calculator import exact
from inquiro.tools.calculator.parser import Parser
from inquiro.tools.calculator.quantity import Quantity, tidy
from inquiro.tools.output import Json, Output, Table

MAX_SHOWN = 100


def evaluate(expression: str, tables: Mapping[str, Table]) -> Output:
    parser = Parser(expression, tables)
    try:
        value = parser.evaluate()
        items = [item and tidy(item) for item in (value if isinstance(value, list) else [value])]
        shown = ", ".join(str(item or "missing") for item in items[:MAX_SHOWN])
    except ToolError as error:  # a name that was read as a constant may be the cause
        raise ToolError(" ".join([str(error), *(f"({note})" for note in parser.notes)])) from None
    except ZeroDivisionError:
        raise ToolError("The expression divides by zero.") from None
    except (Overflow, Subnormal, InvalidOperation, OverflowError):
        limit = exact.MAX_EXPONENT
        raise ToolError(
            f"A number is too large or too small: sizes run from 1e-{limit} to 1e{limit}."
        ) from None
    notes = list(parser.notes)
    sizes = [item and _json(item.size) for item in items]
    units = [item.unit for item in items if item]
    data: Json = {"value": sizes, "unit": units[0] if len(set(units)) == 1 else units}
    if isinstance(value, Quantity):
        data["value"] = sizes[0]
    else:
        shown = f"[{shown}]"
        if len(items) > MAX_SHOWN:
            notes.append(f"the first {MAX_SHOWN} of {len(items)} values are shown")
    asked = " ".join(expression.split()).rstrip("=? ")
    finding = f"{asked if len(asked) <= 200 else asked[:200] + '...'} = {shown}"
    typed = [exact.literal(literal) for literal in parser.literals]
    echo = typed == [item and abs(item.size) for item in items]
    return Output(
        f"{finding}\n({'; '.join(notes)})" if notes else finding,
        data,
        finding=finding,
        evidence="" if echo else shown,
        operands=tuple(parser.literals),
    )


def _json(size: Fraction) -> int | float | str:
    """A number, or its digits as text where a float cannot hold it."""
    if size.denominator == 1 and exact.show(size) == str(size):
        return size.numerator
    return float(size) if sys.float_info.min < abs(size) < sys.float_info.max else exact.show(size)
