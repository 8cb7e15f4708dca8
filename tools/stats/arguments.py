"""How the model names its data."""

import math
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema

from inquiro.tools.number_lists import number_lists

Alternative = Literal["two_sided", "a_smaller", "a_larger"]
Distribution = Literal["normal", "lognormal", "exponential", "uniform"]
GroupTest = Literal["welch", "paired_t", "mann_whitney", "wilcoxon", "anova", "kruskal"]
Correlation = Literal["pearson", "spearman", "kendall"]


class Reference(BaseModel):
    table: str
    column: str | None = None
    where: str | None = None


class Law(BaseModel):
    distribution: Distribution
    parameters: list[float] | None = Field(
        None,
        description="[mean, sd] (lognormal: of the logs), [mean] or [low, high]; omit to fit",
    )


def _as_meant(given: Any) -> Any:
    """Models also send a table's bare name, or a list inside a string."""
    if isinstance(given, str):
        lists = [found for found in number_lists(given) if found.text == given.strip()]
        return lists[0].values if lists else {"table": given}
    return [_cell(item) for item in given] if isinstance(given, list) else given


def _cell(item: Any) -> Any:
    if isinstance(item, str):
        missing = item.lower().lstrip("+-") in (
            "na",
            "n/a",
            "nan",
            "null",
            "none",
            "inf",
            "infinity",
        )
        return None if missing else item
    return None if isinstance(item, float) and not math.isfinite(item) else item


Given = Annotated[Reference | list[float | None], BeforeValidator(_as_meant)]
GivenOrLaw = Annotated[Reference | list[float | None] | Law, BeforeValidator(_as_meant)]
CountRow = Annotated[Given, WithJsonSchema({"type": "array", "items": {"type": "integer"}})]
