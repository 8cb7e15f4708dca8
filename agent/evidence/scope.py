"""Some of the evidence, indexed for each kind of look-up when that is first needed."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import Any, TypeVar

from inquiro.agent.evidence.passage import Hit, Passage
from inquiro.agent.evidence.quantities import every_value
from inquiro.agent.evidence.units import UNITS, Unit

BARE, PRINTED = "no unit", "any unit, as printed"  # the other tables are named by their dimension
_BREAK = "\0"
A = TypeVar("A")
T = TypeVar("T")


class Joined:
    """One form of every passage, as a single string: a search then runs at the speed of `find`."""

    def __init__(self, scope: "Scope", form: Callable[[Passage], str]) -> None:
        texts = [form(passage) for passage in scope.passages]
        self._passages, self.text = scope.passages, _BREAK.join(texts)
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]

    def hit(self, offset: int) -> Hit:
        """The position is scaled, and so approximate, if the form has another length."""
        index = bisect_right(self._starts, offset) - 1
        start, end, passage = self._starts[index], self._starts[index + 1], self._passages[index]
        return Hit(passage, (offset - start) * (len(passage.text) + 1) // (end - start))

    def find(self, literal: str, before: str = r"\w", after: str = r"\w") -> Iterator[Hit]:
        """Each place where the literal stands, unless those patterns match beside it."""
        offset = self.text.find(literal)
        while offset >= 0:
            end = offset + len(literal)
            left, right = self.text[max(0, offset - 2) : offset], self.text[end : end + 8]
            if not re.search(f"(?:{before})\\Z", left) and not re.match(after, right):
                yield self.hit(offset)
            offset = self.text.find(literal, end)


class Scope:
    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = list(passages)
        self._cache: dict[object, Any] = {}

    def cached(self, build: Callable[["Scope", A], T], argument: A) -> T:
        """An index of this scope, built once however many claims use it."""
        if (build, argument) not in self._cache:
            self._cache[build, argument] = build(self, argument)
        built: T = self._cache[build, argument]
        return built

    @cached_property
    def folded(self) -> Joined:
        return Joined(self, lambda passage: passage.folded)

    def matches(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        """The pattern's matches in `folded`."""
        return self.cached(Scope._matches, pattern)

    def mentions(self, word: str) -> list[Hit]:
        return list(self.folded.find(word))

    def _matches(self, pattern: re.Pattern[str]) -> list[re.Match[str]]:
        return list(pattern.finditer(self.folded.text))

    def _sorted(self, table: str) -> list[float]:
        return sorted(self._tables[table])

    def between(self, table: str, low: float, high: float) -> Iterator[Hit]:
        """The table's numbers in that range, those nearest its middle first."""
        if not (tokens := self._tables.get(table)):
            return
        values = self.cached(Scope._sorted, table)
        first, last = bisect_left(values, low), bisect_right(values, high)
        middle = bisect_left(values, (low + high) / 2)
        nearby = values[max(first, middle - 8) : min(last, middle + 8)]
        for value in sorted(nearby, key=lambda value: abs(2 * value - low - high)):
            token = tokens[value]
            for passage in islice(self.passages, self._first_holders[token], None):
                if token in passage.tokens:
                    yield Hit(passage, passage.offsets[passage.tokens[token]])

    @cached_property
    def _first_holders(self) -> dict[str, int]:
        """For each token, the index of the first passage that has it. Early passages come last."""
        holders: dict[str, int] = {}
        for index, passage in reversed(list(enumerate(self.passages))):
            holders |= dict.fromkeys(passage.tokens, index)
        return holders

    @cached_property
    def _tables(self) -> dict[str, dict[float, str]]:
        """For each table, a token that spells each value."""
        tables: dict[str, dict[float, str]] = defaultdict(dict)
        bare, printed = tables[BARE], tables[PRINTED]
        unit: Unit | None
        for token in self._first_holders:
            # Most tokens are plain, or plain with a unit, and a megabyte can hold 100,000 of them.
            try:
                if token[-1].isdigit():
                    bare[float(token)] = token
                    continue
                digits, _, symbol = token.replace("%", " %").partition(" ")
                values, unit = [float(digits)], UNITS[symbol]
            except (ValueError, KeyError):
                values, unit = every_value(token)
            for value in values:
                if unit:
                    printed[value] = tables[unit.dimension][value * unit.factor] = token
                else:
                    bare[value] = token
        return tables
