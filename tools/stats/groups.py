"""The `compare_groups` tool's work."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Json, Output
from inquiro.tools.stats import labels, means
from inquiro.tools.stats.arguments import Alternative, Given, GroupTest, Reference
from inquiro.tools.stats.rows import Rows, read_rows, side_by_side
from inquiro.tools.stats.samples import (
    Sample,
    given_rows,
    names_of,
    read_samples,
    require_one_unit,
    too_small_note,
)
from inquiro.tools.stats.verdict import Result, describe, report, with_holm
from inquiro.tools.tables.columns import Wanted

MAX_PAIRED_GROUPS = 8
_PAIRED = ("paired_t", "wilcoxon")
_RANKED = ("mann_whitney", "kruskal", "wilcoxon")


def of_samples(
    context: Context, given: list[Given], test: GroupTest | None, alternative: Alternative
) -> Output:
    if not 2 <= len(given) <= (2 if test in _PAIRED else labels.MAX_LEVELS):
        raise ToolError(f"Give 2 samples, or up to {labels.MAX_LEVELS} if they are not paired.")
    if test in _PAIRED:
        return _paired(context, given, test, alternative)
    return _compare(read_samples(context, given), [], test, alternative, context.alpha)


def of_split(
    context: Context,
    source: Reference,
    by: str,
    wanted: list[str] | None,
    test: GroupTest | None,
    alternative: Alternative,
) -> Output:
    if test in _PAIRED:
        raise ToolError(
            "A paired test needs each pair in one row: give samples, as two columns of one table. "
            "query_data can join the groups by subject."
        )
    if alternative != "two_sided" and not wanted:
        raise ToolError("A one-sided test needs groups, to say which is a and which is b.")
    rows = read_rows(
        context, source.table, [(source.column, "number"), (by, "label")], source.where
    )
    levels, places = labels.encode(rows.columns[1], wanted)
    samples, notes = [], [f"Values of {rows.columns[0].name} by {rows.columns[1].name}."]
    if not wanted and (unlabelled := np.count_nonzero(places < 0)):
        notes.append(f"{unlabelled} rows with no {by} were dropped.")
    for at, level in enumerate(levels):
        group = rows.only(0).take(places == at).usable()
        if len(group) < 2 and not wanted:
            notes.append(f"{level} was left out as too small: {group.counts}.")
        else:
            samples.append(Sample.of(level, group))
    if len(samples) < 2:
        raise ToolError(" ".join(["The test cannot apply to fewer than two groups.", *notes]))
    return _compare(samples, notes, test, alternative, context.alpha)


def _compare(
    samples: list[Sample],
    notes: list[str],
    test: GroupTest | None,
    alternative: Alternative,
    alpha: float,
) -> Output:
    if len(samples) == 2 and test not in ("anova", "kruskal"):
        result = _pair_test(test)(*samples, alternative, alpha)
        if test in _RANKED:
            notes.append(too_small_note(samples[0], samples[1], alternative, alpha))
        finding = _pair_verdict(result, samples, test, alternative, alpha)
        return _report(finding, samples, [result], notes, {}, alpha)
    if alternative != "two_sided":
        raise ToolError("A one-sided test needs exactly two groups, and welch or mann_whitney.")
    overall = _overall(samples, test, notes)
    centre = "median" if test in _RANKED else "mean"
    ordered = sorted(samples, key=lambda sample: sample.summary[centre])
    claim = f"the groups' {'ranks' if test in _RANKED else 'means'} differ"
    extremes = f"; the {centre} is highest in {ordered[-1].name} and lowest in {ordered[0].name}"
    apart = ordered[0].summary[centre] < ordered[-1].summary[centre]
    finding = overall.verdict(alpha, claim + extremes * apart, claim)
    pairs, data = _pairs(samples, test, notes, alpha)
    return _report(finding, samples, [overall, *pairs], notes, {"pairs": data}, alpha)


def _overall(samples: list[Sample], test: GroupTest | None, notes: list[str]) -> Result:
    if test in _RANKED:
        from inquiro.tools.stats import ranks

        return ranks.kruskal(samples)
    if test == "welch" or any(sample.inflation > 1 for sample in samples):
        return means.welch_anova(samples)
    variances = [sample.variance for sample in samples]
    if max(variances) > 4 * min(variances):
        notes.append("The spreads differ more than twofold; the classic ANOVA takes them as equal.")
        if test is None and min(variances):
            return means.welch_anova(samples)
    return means.anova(samples)


def _pairs(
    samples: list[Sample], test: GroupTest | None, notes: list[str], alpha: float
) -> tuple[list[Result], list[Json]]:
    if not 2 < len(samples) <= MAX_PAIRED_GROUPS:
        if len(samples) > 2:
            notes.append(f"For pairs, choose at most {MAX_PAIRED_GROUPS} groups.")
        return [], []
    tested = []
    for pair in combinations(samples, 2):
        try:
            tested.append((list(pair), _pair_test(test)(*pair, "two_sided", alpha)))
        except ToolError as error:
            notes.append(f"{pair[0].name} against {pair[1].name}: {error}")
    results, data = with_holm([result for _, result in tested]), []
    for ((a, b), _), result in zip(tested, results, strict=True):
        verdict = _pair_verdict(result, [a, b], test, "two_sided", alpha)
        notes.append(f"{a.name} against {b.name}. {verdict} {describe(result.figures, alpha)}.")
        data.append({"a": a.name, "b": b.name} | result.data(alpha))
    return results, data


def _pair_test(test: GroupTest | None) -> Callable[..., Result]:
    if test not in _RANKED:
        return means.paired_t if test == "paired_t" else means.welch
    from inquiro.tools.stats import ranks  # scipy.stats is slow to import

    return ranks.wilcoxon if test == "wilcoxon" else ranks.mann_whitney


def _pair_verdict(
    result: Result,
    pair: list[Sample],
    test: GroupTest | None,
    alternative: Alternative,
    alpha: float,
) -> str:
    a, b = (sample.name for sample in pair)
    seen = "larger" if result.sign > 0 else "smaller"
    side = seen if alternative == "two_sided" else alternative.removeprefix("a_")
    if test in _RANKED:
        claim, differ = f"{a} tends to be {side} than {b}", f"{a} and {b} differ in rank"
    else:
        claim, differ = f"{a} has a {side} mean than {b}", f"the means of {a} and {b} differ"
    return result.verdict(alpha, claim, differ if alternative == "two_sided" else claim)


def _paired(
    context: Context, given: list[Given], test: GroupTest | None, alternative: Alternative
) -> Output:
    rows = _pair_rows(context, given).usable()
    first, second = rows.columns
    names = names_of(context, given, rows.columns)
    require_one_unit(rows.columns)
    steps = _differences(first.values, second.values)
    change = replace(rows, columns=[replace(first, values=steps), second])
    differences = Sample.of(" minus ".join(names), change)
    samples = [
        Sample(name, column.values, column.unit, rows.dropped)
        for name, column in zip(names, rows.columns, strict=True)
    ]
    result = _pair_test(test)(differences, alternative, context.alpha)
    notes = list(differences.notes)
    if test == "wilcoxon" and (1 + (alternative == "two_sided")) * 0.5 ** len(rows) > context.alpha:
        notes.append("So few pairs cannot reach significance, however much they differ.")
    finding = _pair_verdict(result, samples, test, alternative, context.alpha)
    return _report(finding, samples, [result], notes, {}, context.alpha)


def _differences(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """To 14 digits: in binary 20.6 - 18.4 and 12.3 - 10.1 differ, and a tie would be missed."""
    size = np.maximum(np.maximum(abs(a), abs(b)), 1e-280)
    scale = 10.0 ** (13 - np.floor(np.log10(size)))
    return np.asarray(np.round((a - b) * scale) / scale)


def _pair_rows(context: Context, given: list[Given]) -> Rows:
    match given:
        case [Reference() as a, Reference() as b] if (a.table, a.where) == (b.table, b.where):
            wanted: list[Wanted] = [(a.column, "number"), (b.column, "number")]
            return read_rows(context, a.table, wanted, a.where)
    filtered = any(isinstance(one, Reference) and one.where for one in given)
    return side_by_side([given_rows(context, one) for one in given], filtered=filtered)


def _report(
    finding: str,
    samples: list[Sample],
    results: list[Result],
    notes: list[str],
    more: Json,
    alpha: float,
) -> Output:
    data = results[0].data(alpha) | more | {"groups": [s.counts() | s.summary for s in samples]}
    if len(samples) == 2:
        data |= {"n_a": samples[0].n, "n_b": samples[1].n}
    lines = [f"{describe(results[0].figures, alpha)}."]
    lines += [sample.line(describe(sample.summary, alpha)) for sample in samples]
    lines += [*notes, *(note for sample in samples for note in sample.notes)]
    return report(finding, lines, data, results, alpha)
