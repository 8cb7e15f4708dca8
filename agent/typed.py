"""Answers that must fit a Pydantic model."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import BaseModel

_STRING = r'"(?:[^"\\]|\\.)*+"'
_SYNTAX = re.compile(rf"(?P<key>{_STRING}\s*:)|(?P<text>{_STRING})|[,\[\]{{}}]|```\w*")


def parse(model: "type[BaseModel]", answer: str) -> "BaseModel":
    fenced = re.search(r"^```\w*\n(.*?)^```", answer, re.DOTALL | re.MULTILINE)
    return model.model_validate_json(fenced[1] if fenced else answer)


def problem(model: "type[BaseModel]", answer: str) -> str:
    """What is wrong with the answer, or ""."""
    from pydantic import ValidationError

    from inquiro.tools.schema import explain

    try:
        parse(model, answer)
    except ValidationError as error:
        return explain(error)
    return ""


def values_only(answer: str) -> str:
    """The JSON with each value on its own line and at its old offset, for the evidence check."""

    def blank(match: re.Match[str]) -> str:
        if not match["text"]:
            return " " * (len(match[0]) - 1) + "\n"
        inner = re.sub(r"\\[nt]|\\u....|\\(?=\")", lambda m: " " * len(m[0]), match[0][1:-1])
        return f" {inner} "

    return _SYNTAX.sub(blank, answer)
