"""Recursive descent over an expression, computing as it goes. From loosest to tightest:

conversion (`to`), sum, product, sign, juxtaposition (`2 km`), power, postfix (`!`, `%`, `[0]`).
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from itertools import takewhile

from inquiro.base.errors import ToolError
from inquiro.tools.calculator import exact, functions, quantity, units
from inquiro.tools.calculator.quantity import Quantity
from inquiro.tools.calculator.tokens import Token, ambiguous_comma, check_commas, tokens
from inquiro.tools.output import Table

MAX_DEPTH = 40
MAX_OPERATIONS = 100_000
Value = Quantity | list[Quantity | None]  # None is a missing value, which keeps its place
_SUMS = {"+": quantity.add, "-": quantity.subtract}
_PRODUCTS = {
    "*": quantity.multiply,
    "/": quantity.divide,
    "//": quantity.floor_divide,
    "%": quantity.modulo,
    "mod": quantity.modulo,
}


class Parser:
    """Evaluates one expression, and keeps its `literals` and `notes` on how it was read."""

    def __init__(self, expression: str, tables: Mapping[str, Table]) -> None:
        self.literals: list[str] = []
        self.notes: dict[str, None] = {}
        self._tokens, self._tables = tokens(expression), tables
        self._at = self._depth = self._operations = 0
        self._unit_at = -9  # where the latest unit ended
        self._units_only = False

    def evaluate(self) -> Value:
        value = self._conversion()
        self._expect("")
        return value

    def _conversion(self) -> Value:
        value = self._sum()
        while self._converts():
            self._at += 1
            self._units_only = True
            value = self._apply(quantity.convert, value, self._product())
            self._units_only = False
        return value

    def _sum(self) -> Value:
        value = self._product()
        while sign := self._take(*_SUMS):
            value = self._apply(_SUMS[sign], value, self._product())
        return value

    def _product(self) -> Value:
        value = self._signed(self._juxtaposed)
        while sign := self._take(*_PRODUCTS):
            right = self._signed(lambda: self._juxtaposed(divisor=sign != "*"))
            value = self._apply(_PRODUCTS[sign], value, right)
        return value

    def _signed(self, rest: Callable[[], Value]) -> Value:
        negative = False
        while sign := self._take("+", "-"):
            negative ^= sign == "-"
        return self._apply(quantity.negate, rest()) if negative else rest()

    def _juxtaposed(self, *, divisor: bool = False) -> Value:
        """Binds tighter than division, so that 10 km / 2 h is a speed."""
        value = self._power()
        while self._starts_operand() and self._peek().kind != "number":
            right = self._power()
            if divisor and not (isinstance(right, Quantity) and right.form == "unit"):
                raise ToolError("A divisor like the one in 1/2 pi is ambiguous; add parentheses.")
            value = self._apply(quantity.multiply, value, right)
        return value

    def _power(self) -> Value:
        value = self._postfix()
        if not self._take("^", "**"):
            return value
        with self._nested():
            value = self._apply(quantity.power, value, self._signed(self._power))
        if isinstance(value, Quantity) and value.form == "unit":
            self._unit_at = self._at
        return value

    def _postfix(self) -> Value:
        value = self._atom()
        if isinstance(value, list) and self._take("["):
            value = self._item(value)
        if self._take("!"):
            value = self._apply(functions.SCALARS["factorial"], value)
        if self._peek().text == "%" and not self._starts_operand(1):
            if self._peek().spaced and self._peek(1).text in _SUMS:
                raise ToolError("This % is ambiguous: write 5% for a percentage, or 5 mod -3.")
            self._at += 1
            value = self._apply(lambda x: Quantity(x.plain() / 100, form="percent"), value)
        return value

    def _atom(self) -> Value:
        token = self._peek()
        if token.kind == "number":
            self._at += 1
            self.literals.append(token.text)
            return Quantity(exact.literal(token.text))
        if token.kind == "name":
            self._at += 1
            return self._call(token.text) if self._calls(token) else self._name(token.text)
        if self._take("["):
            return _flat(self._items("]", pair_is_usual=True))
        outer = self._units_only
        self._units_only |= self._opens_divisor_of_unit()
        self._expect("(")
        with self._nested():
            value = self._conversion()
        self._expect(")")
        self._units_only = outer
        return value

    def _opens_divisor_of_unit(self) -> bool:
        """As in J/(g*K) or mg/(kg*h), but not eV/(h*c) or m/(2*g)."""
        if self._peek(-1).text != "/" or self._unit_at != self._at - 1:
            return False
        inside = list(takewhile(lambda token: token.text != ")", self._tokens[self._at + 1 :]))
        return len(inside) > 1 and all(
            token.text in ("*", "g", "h")
            or (token.kind == "name" and token.text not in (*units.CONSTANTS, *self._tables))
            for token in inside
        )

    def _items(self, closing: str, *, pair_is_usual: bool) -> list[Value]:
        commas = []
        with self._nested():
            items = [self._conversion()]
            while self._take(",") and self._peek().text != closing:
                commas.append((self._peek(-2), self._peek()))
                items.append(self._conversion())
        self._expect(closing)
        check_commas(commas, pair_is_usual=pair_is_usual or len(items) > 2)
        return items

    def _item(self, items: list[Quantity | None]) -> Quantity:
        match self._items("]", pair_is_usual=True):
            case [Quantity(size=at)] if at.denominator == 1 and -len(items) <= at < len(items):
                self.notes["positions count from 0"] = None
                if item := items[int(at)]:
                    return item
        raise ToolError(f"No value has that position; they run from 0 to {len(items) - 1}.")

    def _calls(self, name: Token) -> bool:
        following = self._peek()
        if following.text != "(" or name.text in functions.MATHS:
            return False
        return not following.spaced or self._peek(-2).kind != "number"  # not 5 min (2 + 3)

    def _call(self, written: str) -> Value:
        name = functions.ALIASES.get(written.lower(), written.lower())
        if name not in functions.SCALARS and name not in functions.SUMMARIES:
            known = ", ".join([*functions.SUMMARIES, *functions.SCALARS])
            raise ToolError(f"There is no function {written}. The functions are: {known}.")
        self._expect("(")
        given = self._items(")", pair_is_usual=name in ("comb", "perm", "gcd", "lcm"))
        if name in functions.CONVENTIONS:
            self.notes[functions.CONVENTIONS[name]] = None
        if name in functions.SUMMARIES:
            return self._summary(name, given)
        try:
            return self._apply(functions.SCALARS[name], *given)
        except TypeError:
            raise ToolError(f"{name} does not take {len(given)} argument(s).") from None
        except ValueError:
            raise ToolError(f"{name} has no real value there.") from None

    def _summary(self, name: str, given: list[Value]) -> Quantity:
        if len(given) == 1 and isinstance(given[0], Quantity):
            raise ToolError(f"{name} needs a list, as in {name}([1, 2]). {self._lists()}")
        items = _flat(given)
        self._spend(len(items))
        if not (present := [item for item in items if item]):
            raise ToolError(f"{name} was given only missing values.")
        dropped = len(items) - len(present)
        left_out = f", leaving out {dropped} missing" if dropped else ""
        self.notes[f"{name} of {len(present)} values{left_out}"] = None
        return functions.SUMMARIES[name](present)

    def _name(self, name: str) -> Value:
        """In 2 h and km/h, h is an hour; on its own, it is Planck's constant. Likewise g and A."""
        before = self._peek(-2)
        goes_on = self._unit_at == self._at - (2 if before.text == "/" else 1)
        as_unit = self._units_only or goes_on or before.kind == "number" or before.text == "]"
        if name in self._tables and not (as_unit and units.find(name)):
            return self._list(self._tables[name])
        if name in functions.MATHS:
            return Quantity(functions.MATHS[name])
        if (
            name in units.CONSTANTS
            and not self._units_only
            and not (as_unit and name in ("g", "h"))
        ):
            unit = units.named(units.CONSTANTS[name])
            value = quantity.in_si(Quantity(Fraction(1), {unit: Fraction(1)}))
            self.notes[f"{name} is the {unit.name.replace('_', ' ')}, {value}"] = None
            return value
        if (found := units.find(name)) is None:
            raise ToolError(f"{name} is not a known constant, linear unit or list. {self._lists()}")
        self._unit_at = self._at
        return Quantity(Fraction(1), {found: Fraction(1)}, "unit")

    def _list(self, table: Table) -> Value:
        columns = list(table.columns.values())
        if len(columns) != 1 or not all(isinstance(x, int | float | None) for x in columns[0]):
            raise ToolError(f"{table.name} is not one list of numbers; use query_data on it.")
        self._spend(len(columns[0]))
        return [
            Quantity(Fraction(str(x))) if x is not None and math.isfinite(x) else None
            for x in columns[0]
        ]

    def _lists(self) -> str:
        names = [name for name, table in self._tables.items() if len(table.columns) == 1]
        return f"Named lists: {', '.join(names) or 'none'}."

    def _apply(self, function: Callable[..., Quantity], *given: Value) -> Value:
        """Call a function of single values; with lists, on each position in turn."""
        lengths = {len(value) for value in given if isinstance(value, list)}
        if not lengths:
            return function(*given)
        if len(lengths) > 1:
            raise ToolError(f"Lists of {min(lengths)} and {max(lengths)} values do not pair up.")
        self._spend(length := lengths.pop())
        rows = zip(*(v if isinstance(v, list) else [v] * length for v in given), strict=True)
        return [function(*row) if all(row) else None for row in rows]

    def _spend(self, operations: int) -> None:
        self._operations += operations
        if self._operations > MAX_OPERATIONS:
            raise ToolError(f"That is over {MAX_OPERATIONS:,} operations on lists; use query_data.")

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ToolError(f"The expression is nested more than {MAX_DEPTH} deep.")
        yield
        self._depth -= 1

    def _converts(self, ahead: int = 0) -> bool:
        """Whether `to` comes next. So does `in`, unless it is the inch of `5 in to cm`."""
        word, following = self._peek(ahead).text, self._peek(ahead + 1)
        if word == "in":
            return following.kind == "name" and following.text not in ("to", "in", "mod")
        return word in ("to", "->")

    def _starts_operand(self, ahead: int = 0) -> bool:
        token = self._peek(ahead)
        if token.kind == "name":
            return token.text != "mod" and not self._converts(ahead)
        return token.kind == "number" or token.text == "("

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)]

    def _take(self, *texts: str) -> str:
        if (text := self._peek().text) not in texts:
            return ""
        self._at += 1
        return text

    def _expect(self, text: str) -> None:
        token = self._peek()
        if token.text == text:
            self._at += 1
        elif token.text == "," and self._peek(-1).kind == self._peek(1).kind == "number":
            raise ambiguous_comma(self._peek(-1), self._peek(1))
        elif token.kind == "end":
            raise ToolError("The expression is incomplete.")
        else:
            read = "".join(" " * t.spaced + t.text for t in self._tokens[: self._at + 1])
            raise ToolError(f"Unexpected {token.text!r} at the end of: {read[-60:].strip()}")


def _flat(values: list[Value]) -> list[Quantity | None]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]
