"""One sample of numbers, from a table or from a list that the user gave."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Json, number
from inquiro.tools.stats import dependence
from inquiro.tools.stats.arguments import Alternative, Given, Reference
from inquiro.tools.stats.rows import Rows, read_rows
from inquiro.tools.tables.columns import Column


@dataclass(frozen=True)
class Sample:
    name: str
    values: np.ndarray  # all finite
    unit: str = ""
    dropped: int = 0
    notes: tuple[str, ...] = ()
    inflation: float = 1.0  # of the mean's variance, by autocorrelation

    @classmethod
    def of(cls, name: str, rows: Rows, *, at_least: int = 2) -> "Sample":
        """From the first column of usable rows."""
        values, notes = rows.columns[0].values, rows.notes
        if len(values) < at_least:
            cause = f"{name} has {rows.counts}, and needs at least {at_least} values"
            raise ToolError(" ".join([f"The test cannot apply: {cause}.", *notes]))
        inflation = dependence.inflation(values) if rows.series else 1.0
        if inflation > 1:
            notes.append(dependence_note(name, values, inflation))
        return cls(name, values, rows.columns[0].unit, rows.dropped, tuple(notes), inflation)

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def effective(self) -> float:
        return self.n / self.inflation

    @property
    def df(self) -> float:
        return max(self.effective - 1, 1)

    @property
    def too_dependent(self) -> bool:
        return self.inflation > 1 and self.effective < dependence.MIN_EFFECTIVE

    @cached_property
    def mean(self) -> float:
        return float(self.values[0] + self.mean_from(self.values[0]))

    def mean_from(self, origin: float) -> float:
        """Measured from a nearby value, a mean keeps the digits in which samples differ."""
        return float(np.mean(self.values - origin))

    @cached_property
    def variance(self) -> float:
        return float(np.var(self.values - self.values[0], ddof=1))

    @property
    def squared_error(self) -> float:
        """Of the mean. Autocorrelation also hides part of the variance, hence the last factor."""
        return self.variance / self.effective * (self.n - 1) / max(self.n - self.inflation, 1)

    @cached_property
    def summary(self) -> Json:
        median = float(np.median(self.values))
        return {"mean": self.mean, "sd": math.sqrt(self.variance), "median": median}

    def line(self, figures: str) -> str:
        unit = f" [{self.unit}]" if self.unit else ""
        counts = f"n = {self.n} ({self.dropped} dropped as missing or infinite)"
        return f"{self.name}{unit}: {counts}, {figures}."

    def counts(self, suffix: str = "") -> Json:
        counts = {"name": self.name, "unit": self.unit, "n": self.n, "dropped": self.dropped}
        return {key + suffix: x for key, x in (counts | {"effective_n": self.effective}).items()}


def dependence_note(name: str, series: np.ndarray, inflation: float) -> str:
    return (
        f"Allowing for dependence in time: the lag-1 autocorrelation of {name} is "
        f"{number(dependence.lag_one(series))}, so {len(series)} values count as about "
        f"{len(series) / inflation:.1f} independent ones."
    )


def too_small_note(a: Sample, b: Sample, alternative: Alternative, alpha: float) -> str:
    """For tests on the order of the values, whose p-value cannot fall below one order's chance."""
    sides = 2 if alternative == "two_sided" else 1
    hopeless = a.n + b.n < 100 and sides / math.comb(a.n + b.n, a.n) >= alpha
    return "Samples this small cannot reach significance, however much they differ." * hopeless


def given_rows(context: Context, given: Given) -> Rows:
    if isinstance(given, Reference):
        return read_rows(context, given.table, [(given.column, "number")], given.where)
    if name := _list_name(context, given):  # so that it reads the same, typed or named
        return given_rows(context, Reference(table=name))
    if len(given) > 1:  # anything shorter is refused as too small
        context.require_known_list(given)
    return Rows([Column("value", "", np.array(given, dtype=float), ())], [])


def _list_name(context: Context, values: list[float | None]) -> str | None:
    return next((name for name, found in context.lists.items() if found.values == values), None)


def names_of(context: Context, given: list[Given], columns: list[Column]) -> list[str]:
    """Each named as the user would know it, and so that it is told from the others."""
    several_tables = len({one.table for one in given if isinstance(one, Reference)}) > 1

    def name(at: int, one: Given) -> str:
        if not isinstance(one, Reference):
            return _list_name(context, one) or f"sample {chr(ord('A') + at % 26)}"
        if one.table in context.lists:
            named = one.table
        else:
            named = f"{one.table}." * several_tables + columns[at].name
        return f"{named} where {one.where}" if one.where else named

    return [name(at, one) for at, one in enumerate(given)]


def read_samples(context: Context, given: list[Given], *, at_least: int = 2) -> list[Sample]:
    # Without their times, which would double the memory that large samples hold.
    each = [replace(given_rows(context, one).usable(), axes=[]) for one in given]
    columns = [rows.columns[0] for rows in each]
    require_one_unit(columns)
    names = names_of(context, given, columns)
    return [Sample.of(n, rows, at_least=at_least) for n, rows in zip(names, each, strict=True)]


def require_one_unit(columns: list[Column]) -> None:
    if len(known := sorted({column.unit for column in columns} - {""})) > 1:
        raise ToolError(
            f"The samples are in different units ({', '.join(known)}); "
            "convert one with query_data first."
        )
