"""Dates, which match whatever their spelling, and only as a whole."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from inquiro.agent.evidence.passage import Hit
from inquiro.agent.evidence.prose import Prose
from inquiro.agent.evidence.scope import BARE, Scope
from inquiro.agent.evidence.units import any_of

Date = tuple[int, int, int]  # year, month, day; 0 for a part that is not given
_MONTH_NAMES = [
    "january jan enero janvier januar janeiro",
    "february feb febrero février februar fevereiro",
    "march mar marzo märz março",
    "april apr abril avril",
    "may mayo mai maio",
    "june jun junio juin juni junho",
    "july jul julio juillet juli julho",
    "august aug agosto août",
    "september sep sept septiembre septembre setembro",
    "october oct octubre octobre oktober outubro",
    "november nov noviembre novembre novembro",
    "december dec diciembre décembre dezember dezembro",
]
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, start=1) for name in names.split()}
_MONTH = rf"(?:{any_of(_MONTHS)})\b"
_DAY, _YEAR = r"(?:3[01]|[12]\d|0?[1-9])(?!\d|[.,]\d| ?%)", r"[12]\d{3}(?!\d|[.,]\d)"
_DATE = re.compile(
    r"(?<![\w.^])(?<![\^{][-−–+])(?<!\d[eE][-−+])"  # not the end of a number or of its exponent
    rf"(?:(?P<y1>{_YEAR})[-/](?P<m1>0[1-9]|1[0-2])(?:[-/](?P<d1>{_DAY}))?(?![\d-])"
    rf"|(?P<d2>{_DAY})(?:st|nd|rd|th|er|\.)?(?: of| de)?[ -](?P<m2>{_MONTH})"
    rf"(?:\.?,?(?: de)?[ -](?P<y2>{_YEAR}))?"
    rf"|(?P<m3>{_MONTH})\.?(?= (?:de |of )?\d)(?: (?P<d3>{_DAY})(?:st|nd|rd|th)?\b)?"
    rf"(?:,?(?: de| of)? (?P<y3>{_YEAR}))?)",
    re.IGNORECASE,
)
# Cheap signs of a date. Only the text around them is worth the full pattern.
# One pattern for each mark, since a search for a single first character is many times quicker.
_ISO = [re.compile(mark + r"(?<=[12]\d{3}.)(?:0[1-9]|1[0-2])") for mark in "-/"]


@dataclass(frozen=True)
class DateClaim:
    start: int
    end: int
    date: Date

    def find(self, scope: Scope) -> Hit | None:
        year, month, day = self.date
        names, dates = _MONTH_NAMES[month - 1].split(), []
        for name in ("", *names):
            for (its_year, its_month, its_day), hit in scope.cached(_dates_spelled, name).items():
                if its_month != month:
                    continue
                dates.append((its_year, its_month, its_day))
                same_year = year in (0, its_year) or (day and not its_year and _has(scope, year))
                if same_year and day in (0, its_day):
                    return hit
        # A table can hold the parts of a date in separate columns, and a sentence far apart.
        if any(its_day if day else its_year for its_year, _, its_day in dates):
            return None
        parts = [_has(scope, part) for part in (year, day) if part]
        named = any(scope.cached(Scope.mentions, name) for name in names)
        return parts[-1] if all(parts) and (named or dates or _month_column(scope, month)) else None


def date_claims(prose: Prose) -> Iterator[DateClaim]:
    for match in _DATE.finditer(prose.masked):
        year, month, day = _date(match)
        is_verb = "may" in match[0].split() and not year
        if (year or day) and not is_verb:
            yield DateClaim(*match.span(), (year, month, day))


def _date(match: re.Match[str]) -> Date:
    year, month, day = (
        match[f"{part}1"] or match[f"{part}2"] or match[f"{part}3"] or "0" for part in "ymd"
    )
    return int(year), int(month) if month.isdigit() else _MONTHS.get(month.lower(), 0), int(day)


def _dates_spelled(scope: Scope, month_name: str) -> dict[Date, Hit]:
    """The dates that are written with that name for their month or, given none, in figures."""
    found: dict[Date, Hit] = {}
    if month_name:
        for hit in scope.cached(Scope.mentions, month_name):
            if re.search(r"\d", nearby := hit.around(12, 24)):
                found |= dict.fromkeys(map(_date, _DATE.finditer(nearby)), hit)
        return found
    text = scope.folded.text
    signs = (match for pattern in _ISO for match in scope.matches(pattern))
    distinct = {text[m.start() - 4 : m.end() + 4]: m.start() - 4 for m in signs}
    for spelling, start in distinct.items():
        if match := _DATE.match(spelling):
            found[_date(match)] = scope.folded.hit(start)
    return found


def _has(scope: Scope, number: int) -> Hit | None:
    return next(scope.between(BARE, number, number), None)


def _month_column(scope: Scope, month: int) -> bool:
    return bool(_has(scope, month)) and not any(map(scope.matches, _ISO))


def is_month(word: str) -> bool:
    return word.lower() in _MONTHS
