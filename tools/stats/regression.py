"""The `regress` tool's work."""

import math

import numpy as np
from scipy import special

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Json, Output, number
from inquiro.tools.stats import least_squares
from inquiro.tools.stats.least_squares import Fit
from inquiro.tools.stats.rows import Rows, read_named
from inquiro.tools.stats.samples import dependence_note
from inquiro.tools.stats.student import interval, t_p
from inquiro.tools.stats.verdict import Result, describe, report, with_holm
from inquiro.tools.tables.columns import Column

MAX_PREDICTORS = 30


def run(
    context: Context,
    table: str | None,
    y: str,
    x: list[str],
    where: str | None,
    y_error: str | None,
    x_error: str | None,
) -> Output:
    if not 1 <= len(x) <= MAX_PREDICTORS or y in x:
        raise ToolError(f"x must name from 1 to {MAX_PREDICTORS} columns other than y.")
    if x_error and (len(x) > 1 or not y_error):
        raise ToolError("x_error needs a single x, and y_error too.")
    names = [y, *x, *filter(None, [y_error, x_error])]
    rows = read_named(context, table, names, where).usable()
    variables, errors = rows.columns[: len(x) + 1], rows.columns[len(x) + 1 :]
    require_fittable(rows, variables)
    return _report(_fit(variables, errors, rows.series), rows, len(errors), context.alpha)


def require_fittable(rows: Rows, variables: list[Column]) -> None:
    if len(rows) <= len(variables):
        needs = f"The fit needs at least {len(variables) + 1} points, and has {rows.counts}."
        raise ToolError(" ".join([needs, *rows.notes]))
    for column in variables:
        if not np.ptp(column.values):
            raise ToolError(f"There is nothing to fit: {column.name} is constant.")


def _fit(variables: list[Column], errors: list[Column], series: bool) -> Fit:
    y, *x = (column.values for column in variables)
    for at, column in enumerate(errors):
        if (wrong := np.count_nonzero(column.values < 0 if at else column.values <= 0)) > 0:
            raise ToolError(f"Errors must be positive, and {wrong} in {column.name} are not.")
    sigma = [column.values for column in errors]
    if len(sigma) == 2:
        return least_squares.fit_with_x_errors(x[0], y, sigma[1], sigma[0], series=series)
    return least_squares.fit(np.column_stack(x), y, *sigma, series=series)


def coefficient_test(fit: Fit, at: int, name: str, alpha: float) -> Result:
    """Whether one coefficient differs from zero. Its statistic is the coefficient itself."""
    estimate, error, df = (float(values[at]) for values in (fit.coefficients, fit.errors, fit.df))
    symbol = "slope" if at else "intercept"
    if fit.exact and math.isfinite(df):
        return Result(name, symbol, estimate, None, why="the fit is exact, with no scatter")
    if df < 1:
        return Result(name, symbol, estimate, None)
    figures = {
        "standard_error": error,
        "ci": interval(estimate, error, df, alpha),
        "t": estimate / error,
        "df": df if math.isfinite(df) else None,
    }
    return Result(name, symbol, estimate, t_p(estimate / error, df), figures)


def _report(fit: Fit, rows: Rows, errors: int, alpha: float) -> Output:
    y, *x = rows.columns[: len(fit.coefficients)]
    name = ("Linear regression", "Weighted linear regression", "York regression")[errors]
    intercept = coefficient_test(fit, 0, name, alpha)
    slopes = with_holm([coefficient_test(fit, at + 1, c.name, alpha) for at, c in enumerate(x)])
    lines = [_equation(fit, y, x), f"{rows.counts}, {describe(_quality(fit, errors), alpha)}."]
    verdicts = []
    for column, slope in zip(x, slopes, strict=True):
        change = f"{y.name} {'rises' if slope.statistic > 0 else 'falls'} with {column.name}"
        held = ", the other predictors held fixed" if len(x) > 1 else ""
        absent = f"{y.name} changes with {column.name}{held}"
        verdicts.append(slope.verdict(alpha, change + held, absent))
        figures = describe({"slope": slope.statistic} | slope.figures, alpha)
        lines += [verdicts[-1] if len(x) > 1 else "", f"{column.name}: {figures}."]
    lines.append(f"{describe({'intercept': intercept.statistic} | intercept.figures, alpha)}.")
    if fit.widened > 1:
        lines.append(
            "The points scatter more than their errors allow, so the standard errors were "
            f"multiplied by {number(fit.widened)}, the root of the reduced chi-squared."
        )
    if fit.scatter:
        lines.append(
            "The points scatter more than their errors allow, so the fit includes the intrinsic "
            f"scatter in {y.name} that makes the reduced chi-squared 1."
        )
    if fit.inflation[0] > 1:
        lines.append(dependence_note("the residuals", fit.residuals, fit.inflation[0]))
    data = {"n": len(rows), "dropped": rows.dropped} | _quality(fit, errors)
    data["coefficients"] = [
        {"name": term, "estimate": result.statistic} | result.data(alpha)
        for term, result in zip(
            ["intercept", *(c.name for c in x)], [intercept, *slopes], strict=True
        )
    ]
    data["intercept"] = intercept.statistic
    if len(x) == 1:
        data |= slopes[0].data(alpha) | {"test": name, "slope": slopes[0].statistic}
        return report(f"{name} on {verdicts[0]}", [*lines, *rows.notes], data, slopes, alpha)
    overall = _overall(fit, name, slopes)
    claim = f"the predictors explain some of {y.name}"
    finding = overall.verdict(alpha, f"{claim} (r squared = {number(fit.r_squared)})", claim)
    results = [overall, *slopes]
    return report(finding, [*lines, *rows.notes], data | overall.data(alpha), results, alpha)


def _overall(fit: Fit, name: str, slopes: list[Result]) -> Result:
    """The F test, at the effective size of the most affected slope."""
    k, df = len(slopes), float(fit.df[1:].min())
    if any(slope.p is None for slope in slopes):
        why = next(slope.why for slope in slopes if slope.p is None)
        return Result(name, "r squared", fit.r_squared, None, why=why)
    if math.isinf(df):
        return Result(
            name, "chi-squared explained", fit.explained, special.chdtrc(k, fit.explained)
        )
    f = fit.explained / k / (fit.squares / df)
    return Result(name, "F", f, float(special.fdtrc(k, df, f)))


def _quality(fit: Fit, errors: int) -> Json:
    mean_square = fit.squares / fit.residual_df
    if errors:
        reduced = {"reduced_chi_squared": mean_square, "residual_df": fit.residual_df}
        return {"chi_squared": fit.squares, **reduced, "intrinsic_scatter": fit.scatter or None}
    unexplained = (1 - fit.r_squared) * (len(fit.residuals) - 1) / fit.residual_df
    return {
        "r_squared": fit.r_squared,
        "adjusted_r_squared": 1 - unexplained,
        "residual_sd": 0.0 if fit.exact else math.sqrt(mean_square),
        "residual_df": fit.residual_df,
    }


def _equation(fit: Fit, y: Column, x: list[Column]) -> str:
    def label(column: Column) -> str:
        return f"{column.name} [{column.unit}]" if column.unit else column.name

    terms = (
        f" {'-' if slope < 0 else '+'} {number(abs(slope))} * {label(column)}"
        for slope, column in zip(fit.coefficients[1:], x, strict=True)
    )
    return f"{label(y)} = {number(fit.coefficients[0])}{''.join(terms)}"
