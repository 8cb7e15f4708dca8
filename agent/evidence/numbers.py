"""The numbers that an answer claims, and what in the evidence counts as the same number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from inquiro.agent.evidence.passage import Hit
from inquiro.agent.evidence.prose import Prose
from inquiro.agent.evidence.quantities import TOKEN, Quantity, Readings, read
from inquiro.agent.evidence.scope import BARE, PRINTED, Scope
from inquiro.agent.evidence.units import PERCENT, UNITS, is_mentioned

_NOT_A_CLAIM_AFTER = re.compile(
    r"(?:[\^][{(]?|[^\W_]_\{?|[^\W\d_]-|#"  # an exponent, a subscript, part of a name, a rank
    r"|\b(?:fig(?:ure)?|table|section|eq(?:uation)?|step|chapter|appendix|ref)s?\.? ?|§ ?)\Z",
    re.IGNORECASE,
)
# 3D, 2MASS, 5-HT and 2_b are names, but 44mph, 45dB and 35N are not.
_NAME_AFTER = re.compile(
    r"(?!(?:[A-Z]?[a-z]{2,}|[A-Z][a-z]|dB|[NSEWCFxhd])\b)_*[A-Za-z\d]|-[A-Z]{2}"
)
_ROUGHLY = re.compile(
    r"(?:[~≈∼]|\\approx|\\sim|\b(?:about|around|approx\w*\.?|roughly|nearly|almost|some|close to"
    r"|ca\.|unos|unas|cerca de|aproximadamente|environ|etwa|rund))[\s*$]*\Z",
    re.IGNORECASE,
)
_BELOW = (
    r"<(?:=| or =)?|[≤⩽≪≲]|\\l(?:eq?|t|l)"
    r"|\b(?:(?:less|fewer|smaller|lower) than|below|under|at most)"
)
_ABOVE = (
    r">(?:=| or =)?|[≥⩾≫≳]|\\g(?:eq?|t|g)|\b(?:(?:more|greater|higher) than|above|over|at least)"
)
_AFTER_P = (
    r"(?![b-gi-uw-z])(?<![^\W_].)"  # the first test is only a quick way past most words
    r"(?:[-_ ]?(?:val[a-z]*|adj[a-z]*|holm|for trend))*(?: \(\w+\))?[\"'*$]*\s*(?:is |was )?"
)
_BOUND = re.compile(rf"(?P<p>[pP]{_AFTER_P})?(?:(?P<below>{_BELOW})|{_ABOVE})[\s*$]*\Z")
_P_LABEL = re.compile(rf"p{_AFTER_P}({_BELOW}|{_ABOVE}|[=:≈]|of|is|was)\s*(?=[-−–]?\.?\d)")
_SUPPOSING = re.compile(r"\b(?:if|when|unless|would|threshold|requires?|criterion)\b", re.I)
# Words that carry a number's minus sign for it.
_DOWNWARDS = re.compile(
    r"\b(?:decreas|declin|drop|f[ae]ll|low|less|below|under|reduc|los[st]|light|small|short|cool"
    r"|cold|differ|gap|apart|defici|negativ|minus|west|south|magnitude|absolute|down|shr[aiu]nk"
    r"|baj|debajo|ca[eíy]|meno|desc|inferior|difer|oeste|sur\b|baiss|chut|moins|sank|weniger)"
    r"|\d\s?°?\s?[WSO]\b|\|[^|\s]+\| ?=",
    re.IGNORECASE,
)
# So do these, since a tool may have subtracted in either order: "B is 32 g heavier".
_COMPARATIVE = re.compile(
    r"(?:(?:[–-]| to )[\d,.]+)?[^\d,.;]{0,16}"
    r"\b(?:heavier|larger|higher|greater|longer|warmer|more)\b"
)
_LINK = re.compile(r" ?(?:±|\\pm|\+/-|[–-]|to|and) ?")
_DIVISOR = re.compile(r"/[^\W\d_]{1,4}\b")
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


@dataclass(frozen=True)
class NumberClaim:
    start: int
    end: int
    readings: Readings
    roughly: bool = False
    bound: int = 0  # -1 for "below", 1 for "above"
    is_p: bool = False
    either_sign: bool = False

    @property
    def digits(self) -> int:
        return max(quantity.digits for quantity in self.readings.whole or self.readings.pieces)

    @property
    def is_year(self) -> bool:
        return any(map(_is_year, self.readings.whole))

    def find(self, scope: Scope) -> Hit | None:
        whole, pieces = self.readings
        for quantity in whole:
            if hit := self._find(quantity, scope):
                return hit
        if pieces and all(self._find(piece, scope) for piece in set(pieces)):
            return self._find(pieces[0], scope)
        return None

    def _find(self, claimed: Quantity, scope: Scope) -> Hit | None:
        if self.bound and self.is_p:
            return _p_beyond(claimed, self.bound, scope)
        value, slack = claimed.value, self._slack(claimed)
        low, high = value - slack, value + slack
        if self.bound:  # "over 700" is a fair account of 777, but not of 699 or 9,000
            reach = max(slack, min(_last_place(claimed), abs(value) / 4) * (claimed.digits <= 2))
            low, high = sorted((value, value + self.bound * reach))
        ranges = [(low, high), (-high, -low)] if self.either_sign and value > 0 else [(low, high)]
        hits = (hit for low, high in ranges for hit in _matches(claimed, low, high, scope))
        return next(hits, None) or _in_words(claimed, scope)

    def _slack(self, claimed: Quantity) -> float:
        """Half the last digit printed. Trailing zeros may be rounding, as in 3,700 for 3700.7."""
        half, rounding = claimed.step / 2, _last_place(claimed) / 2
        if not _is_year(claimed):
            half = max(half, min(rounding, abs(claimed.value) * (0.2 if self.roughly else 0.005)))
        return half + abs(claimed.value) * 1e-15


def number_claims(prose: Prose) -> Iterator[NumberClaim]:
    text = prose.masked
    for match in TOKEN.finditer(text):
        start, end = match.span()
        before, after = text[max(0, start - 30) : start], text[end : end + 8]
        whole, pieces = read(match[0], prose.decimal_commas)
        named = _NOT_A_CLAIM_AFTER.search(before) or _NAME_AFTER.match(after)
        if named or not (whole or "," in match[0]):  # 1.2.3 is a version
            continue
        listed = before.endswith(("(", "[")) or " " in match[0].rstrip("%")[:4] or not whole
        bound, sentence = _BOUND.search(before), prose.sentence(start)
        downwards = sentence.says(_DOWNWARDS) or bool(_COMPARATIVE.match(text, end))
        if whole or pieces:
            yield NumberClaim(
                start,
                (_DIVISOR.match(text, end) or match).end(),  # so that no mark splits km/h
                Readings(whole + _with_partners_unit(whole, text, end), pieces if listed else []),
                roughly=bool(_ROUGHLY.search(before)),
                bound=0 if not bound else -1 if bound["below"] else 1,
                is_p=bool(bound and bound["p"] and not sentence.says(_SUPPOSING)),
                either_sign=not before.endswith("+") and downwards,
            )


def _with_partners_unit(readings: list[Quantity], text: str, end: int) -> list[Quantity]:
    """In "3.70 ± 0.46 kg" and "1.2 to 1.5 kg", the unit is the first number's too."""
    partner = (link := _LINK.match(text, end)) and TOKEN.match(text, link.end())
    units = {other.unit for other in read(partner[0]).whole} - {None} if partner else ()
    return [own._replace(unit=unit) for own in readings if not own.unit for unit in units]


def _matches(claimed: Quantity, low: float, high: float, scope: Scope) -> Iterator[Hit]:
    """Numbers in the range, in the claim's unit or one that converts to it."""

    def within(table: str, factor: float = 1) -> Iterator[Hit]:
        give = abs(high * factor) * 1e-14 if factor != 1 else 0
        return scope.between(table, low * factor - give, high * factor + give)

    if not (unit := claimed.unit):
        yield from within(BARE)
        yield from within(PRINTED)
        if claimed.step < 1:
            yield from within(PERCENT.dimension)
        return
    yield from within(unit.dimension, unit.factor)
    if unit == PERCENT:
        yield from within(BARE, unit.factor)
        yield from filter(_may_be_percent, within(BARE))
    else:
        yield from within(BARE)
    for other in {other for other in UNITS.values() if other.dimension == unit.dimension}:
        for hit in within(BARE, unit.factor / other.factor):
            if is_mentioned(other, hit.around(2000, 200)):
                yield hit


def _may_be_percent(hit: Hit) -> bool:
    """A result of 37.2 may be a percentage. One of 37 is likelier a count, and 0.37 a fraction."""
    neither = re.match(r"-?[1-9]\d*\.\d", hit.around(0, 24))
    return hit.passage.in_percent or (hit.passage.is_result and bool(neither))


def _p_beyond(limit: Quantity, side: int, scope: Scope) -> Hit | None:
    """A p-value on that side of the limit. The 0.05 of "not rejected at 0.05" is no such thing."""
    bound = _as_ratio(limit)
    if not scope.matches(_P_LABEL):  # with none labelled, any probability may be the one
        low, high = (1e-320, bound) if side < 0 else (bound, 1 - 1e-12)
        return next(scope.between(BARE, low, high), None)
    beyond = [p for p in scope.cached(_p_values, side) if side * (p - bound) >= -1e-12 * abs(bound)]
    nearest = min(beyond, key=lambda p: abs(p - bound), default=None)
    return None if nearest is None else scope.folded.hit(scope.cached(_p_values, side)[nearest])


def _p_values(scope: Scope, side: int) -> dict[float, int]:
    """Where each p-value stands, but for those that are only known to lie the other way."""
    other_way = re.compile(_ABOVE if side < 0 else _BELOW)
    labels = (label for label in scope.matches(_P_LABEL) if not other_way.match(label[1]))
    tokens = {t[0]: m.start() for m in labels if (t := TOKEN.match(m.string, m.end()))}
    return {_as_ratio(p): start for token, start in tokens.items() for p in read(token).whole}


def _as_ratio(quantity: Quantity) -> float:
    return quantity.value * (PERCENT.factor if quantity.unit == PERCENT else 1)


def _in_words(claimed: Quantity, scope: Scope) -> Hit | None:
    if not (claimed.step == 1 and 0 <= claimed.value < 100):
        return None
    tens, ones = divmod(int(claimed.value), 10)
    small = _SMALL.split()
    word = small[tens * 10 + ones] if tens < 2 else _TENS.split()[tens - 2]
    word += f"-{small[ones]}" if tens >= 2 and ones else ""
    larger = rf"\w|-(?:{'|'.join(small[1:10])})| hundred"
    return next(scope.folded.find(word, r"\w|y-", larger), None)


def _last_place(quantity: Quantity) -> float:
    """The value of the last digit that is surely significant."""
    printed = len(f"{abs(quantity.value) / quantity.step:.0f}") if quantity.step else 0
    return float(quantity.step * 10 ** max(0, printed - max(quantity.digits, 1)))


def _is_year(quantity: Quantity) -> bool:
    return quantity.step == 1 and not quantity.unit and 1800 <= quantity.value <= 2100
