"""The tools as the model sees them."""

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.stats.arguments import (
    Alternative,
    Correlation,
    CountRow,
    Given,
    GivenOrLaw,
    GroupTest,
    Reference,
)
from inquiro.tools.tool import tool

_on_data = tool(read_only=True, replayable=True, applies=Context.has_data)


@tool(read_only=True, replayable=True)
def ks_test(
    context: Context,
    sample_a: Given,
    sample_b: GivenOrLaw,
    alternative: Alternative = "two_sided",
) -> Output:
    """Kolmogorov-Smirnov test: do two samples come from one distribution? Name each sample's
    table, as in {"table": "A"}, with its column and an SQL condition if needed. sample_b may
    instead be a distribution.
    """
    from inquiro.tools.stats import ks

    return ks.run(context, sample_a, sample_b, alternative)


@_on_data
def compare_groups(
    context: Context,
    table: str | None = None,
    column: str | None = None,
    by: str | None = None,
    groups: list[str] | None = None,
    where: str | None = None,
    samples: list[Given] | None = None,
    test: GroupTest | None = None,
    alternative: Alternative = "two_sided",
) -> Output:
    """Do groups differ in mean or rank? Give table, column and by, or else samples. Gives each
    group's mean and the effect size; for three or more groups, also Holm-adjusted pairs.

    Args:
        by: The column that names each row's group.
        groups: Which of its values to compare, in order: a, b. Default: all.
        where: SQL condition.
        samples: For paired tests, two columns of one table, or two of the user's lists.
        test: Default: welch for two groups, ANOVA for more.
    """
    from inquiro.tools.stats import groups as comparison

    if samples and not (by or groups or table or column or where):
        return comparison.of_samples(context, samples, test, alternative)
    if table and by and not samples:
        source = Reference(table=table, column=column, where=where)
        return comparison.of_split(context, source, by, groups, test, alternative)
    raise ToolError("Give either table, column and by (with groups and where), or samples alone.")


@_on_data
def contingency_test(
    context: Context,
    table: str | None = None,
    factors: list[str] | None = None,
    count_columns: list[str] | None = None,
    where: str | None = None,
    counts: list[CountRow] | None = None,
    ratio: list[float] | None = None,
) -> Output:
    """Chi-squared and Fisher tests on a table's two category columns (factors; count_columns if
    rows are totals) or the user's rows of counts. One factor or row is tested against ratio.
    """
    from inquiro.tools.stats import contingency

    return contingency.run(context, table, factors or [], count_columns or [], where, counts, ratio)


@_on_data
def normality_test(
    context: Context, table: str, column: str | None = None, where: str | None = None
) -> Output:
    """Is a column, or one of the user's lists, normally distributed? Shapiro-Wilk test, with the
    mean, standard deviation, skewness and kurtosis.
    """
    from inquiro.tools.stats import normality

    return normality.run(context, Reference(table=table, column=column, where=where))


@_on_data
def correlate(
    context: Context,
    columns: list[str],
    table: str | None = None,
    where: str | None = None,
    method: Correlation = "pearson",
) -> Output:
    """Correlation of each pair of a table's columns, with interval and p-value. With no table,
    columns are the names of the user's lists or of one-series tables.
    """
    from inquiro.tools.stats import correlation

    return correlation.run(context, table, columns, where, method)


@_on_data
def regress(
    context: Context,
    y: str,
    x: list[str],
    table: str | None = None,
    where: str | None = None,
    y_error: str | None = None,
    x_error: str | None = None,
) -> Output:
    """Linear regression of column y on one or more columns x. y_error and x_error are columns of
    one-sigma measurement errors. With no table, the names are those of the user's lists.
    """
    from inquiro.tools.stats import regression

    return regression.run(context, table, y, x, where, y_error, x_error)


@_on_data
def trend(
    context: Context,
    table: str,
    column: str | None = None,
    time: str | None = None,
    where: str | None = None,
) -> Output:
    """Linear trend of a time series, with an interval and p-value that allow for autocorrelation.

    Args:
        time: The time column. Default: the table's own; for a list, its order.
    """
    from inquiro.tools.stats import trends

    return trends.run(context, Reference(table=table, column=column, where=where), time)
