"""How a period stands against the whole record, and against the same dates in other years."""

import calendar

import numpy as np

from inquiro.tools.grids.quantity import Unit
from inquiro.tools.grids.times import DAY, MONTH, YEAR, Period, Times
from inquiro.tools.grids.values import Floats
from inquiro.tools.output import Json

_COMPLETE = 0.9  # the share of the period's steps that another year needs to be compared


def against_record(means: Floats, times: Times, period: Period, unit: Unit) -> tuple[str, Json]:
    own, known = means[period.steps], means[~np.isnan(means)]
    low, high = (int(find(means)) for find in (np.nanargmin, np.nanargmax))
    data: Json = {
        "steps": len(known),
        "mean": known.mean(),
        "anomaly": np.nanmean(own) - known.mean(),
        "minimum": {"value": means[low], "time": times.label(low)},
        "maximum": {"value": means[high], "time": times.label(high)},
    }
    text = (
        f"Whole record ({times.span()}, {len(known)} steps): mean {unit.level(data['mean'])}, so "
        f"the period is {_offset(data['anomaly'], unit)} it; minimum {unit.amount(means[low])} on "
        f"{times.label(low)}, maximum {unit.amount(means[high])} on {times.label(high)}. "
        f"{_extremes_among(own, known, data)}"
    )
    return text, data


def against_season(
    means: Floats, times: Times, period: Period, unit: Unit
) -> tuple[str, Json] | None:
    """The period moved by whole years, never overlapping itself, is what it is compared with."""
    own = means[period.steps]
    years = (period.last - period.first) // YEAR + 1
    shift, count = years * YEAR, np.count_nonzero(~np.isnan(own))
    before, after = ((period.first - times.stamps[0]), (times.stamps[-1] - period.first))
    windows = [
        means[times.between(period.first + k * shift, period.last + k * shift)]
        for k in range(-(before // shift) - 1, after // shift + 1)
    ]
    windows = [known for w in windows if len(known := w[~np.isnan(w)]) >= _COMPLETE * count]
    if len(windows) < 2:
        return None
    pooled, each = np.concatenate(windows), np.array([window.mean() for window in windows])
    mean = own[~np.isnan(own)].mean()
    data: Json = {
        "periods": len(windows),
        "steps": len(pooled),
        "mean": pooled.mean(),
        "anomaly": mean - pooled.mean(),
        "sd_of_means": each.std(ddof=1),
    }
    rank, data["rank_from_lowest"] = _rank(mean, each)
    text = (
        f"{_season(period, years)} ({len(windows)}, this one included): mean "
        f"{unit.level(data['mean'])}, so the period is {_offset(data['anomaly'], unit)} it, and "
        f"its mean is {rank} of the {len(windows)} (standard deviation of their means "
        f"{unit.amount(data['sd_of_means'])})."
    )
    return text + (f" {_extremes_among(own, pooled, data)}" if count > 1 else ""), data


def _extremes_among(own: Floats, every: Floats, data: Json) -> str:
    low, data["rank_of_minimum"] = _rank(np.nanmin(own), every)
    high, data["rank_of_maximum"] = _rank(np.nanmax(own), every)
    if np.count_nonzero(~np.isnan(own)) == 1:
        return f"This value is {low} of the {len(every)} steps."
    return f"Of these {len(every)} steps, the period's minimum is {low} and its maximum {high}."


def _rank(value: float, every: Floats) -> tuple[str, int]:
    """The value's place in words, from the nearer end, and its rank from the lowest."""
    below, above = int((every < value).sum()), int((every > value).sum())
    place = min(below, above) + 1
    ending = "th" if 10 < place % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    joint = "joint " if below + above + 1 < len(every) else ""
    ordinal = f"{place}{ending} " if place > 1 else ""
    return f"the {joint}{ordinal}{'lowest' if below <= above else 'highest'}", below + 1


def _offset(difference: float, unit: Unit) -> str:
    return f"{unit.amount(abs(difference))} {'below' if difference < 0 else 'above'}"


def _season(period: Period, years: int) -> str:
    if years > 1:
        return f"Like periods, every {years} years"
    days = period.first // DAY % 100, period.last // DAY % 100
    if days == (1, 31) and period.first // MONTH == period.last // MONTH:
        return f"{calendar.month_name[period.first // MONTH % 100]} in all years"
    return "The same dates in all years"
