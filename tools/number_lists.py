"""Lists of numbers in running text, so that data can travel by reference and is never retyped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_NUMBER = r"[-+−]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"
_MISSING = r"(?:nan|n/?a|null|none|[-+]?inf(?:inity)?)"
_ITEM = rf"""["']?(?:{_NUMBER}|{_MISSING})["']?"""
_LIST = re.compile(
    rf"[\[({{]\s*+(?P<bracketed>{_ITEM}(?:[\s,;]++{_ITEM})++)[\s,;]*+[\])}}]"
    # Without brackets, only a comma and a space is sure to be neither 1,016 nor 995,06.
    rf"|(?<![\w.,])(?P<bare>{_NUMBER}(?:[,;][ \t]++{_NUMBER}(?!\w|,\d)){{2,}}+"
    rf"(?:,? (?:and|y|et|und) {_NUMBER}(?!\w|,\d))?)",
    re.IGNORECASE,
)
_LABEL = re.compile(r"([^\W\d]\w*)\s*[=:]\s*\Z|\b([A-Z])\s+\Z")
_VALUE = re.compile(rf"{_NUMBER}|{_MISSING}", re.IGNORECASE)


@dataclass(frozen=True)
class NumberList:
    label: str  # the A of "A = [1, 2]", or ""
    text: str  # as it was written
    values: list[float | None]  # None where a value is missing or infinite


def number_lists(text: str) -> Iterator[NumberList]:
    for match in _LIST.finditer(text):
        items = match["bracketed"] or match["bare"]
        if re.search(r"\d,\d", items) and re.search(r"\d(?:;|,?\s)", items):
            if ";" not in items or "." in items:
                continue  # [1,200, 1,350] or [1,5 2,5]: what the commas mean is a guess
            items = items.replace(",", ".")
        values = [_value(item) for item in _VALUE.findall(items)]
        if match[0][0] == "(" and len(values) < 3:
            continue  # a pair in parentheses is a coordinate or an interval
        label = _LABEL.search(text[max(0, match.start() - 40) : match.start()])
        yield NumberList(label[1] or label[2] if label else "", match[0], values)


def _value(item: str) -> float | None:
    if not any(map(str.isdigit, item)):
        return None
    item = item.replace("−", "-")
    value = int(item) if item.lstrip("+-").isdigit() and len(item) < 20 else float(item)
    return value if abs(value) != float("inf") else None
