"""What a tool returns. Every field is JSON, because it goes into the run record."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """Something that an answer can cite, with the passage that the tool showed the model."""

    id: str  # "arXiv:2507.02046", "doi:10.1000/x", a URL, or an attached file's name
    title: str
    url: str = ""
    authors: tuple[str, ...] = ()  # each as "Given Family"
    date: str = ""  # ISO, as much of it as is known
    doi: str = ""
    venue: str = ""
    retracted: bool = False
    passage: str = ""  # the source's own words, never the model's
    place: str = ""  # where the passage is: "page 13", "abstract", "section 2.1 Data"


@dataclass(frozen=True)
class Table:
    """A table that later calls can name: either the values, or the SELECT that gives them."""

    name: str
    columns: dict[str, list[Any]] = field(default_factory=dict)
    sql: str = ""
    units: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Figure:
    title: str
    png_base64: str


@dataclass(frozen=True)
class Output:
    """A tool's result.

    Attributes:
        text: What the model reads.
        data: The same for programs: full-precision JSON values, in stated units.
        sources: What the answer may cite.
        finding: The tool's own verdict in one line, shown to people. Default: the first line.
        evidence: What the answer may rely on, beside the sources. Default: the text, less whatever
            merely repeats the arguments. Give "" for text that the model itself wrote.
        operands: Numbers typed by the model from which the result was computed. The result is
            evidence only if each of them is.
        table: A table that the call made.
        figures: Plots that the call drew.
        tests: How many hypothesis tests the call made.
        outside: The text comes from outside the conversation, so its URLs may be fetched. The loop
            sets this for users' and MCP servers' tools, unless a URL only repeats the arguments.
    """

    text: str
    data: Any = None
    sources: tuple[Source, ...] = ()
    finding: str = ""
    evidence: str | None = None
    operands: tuple[str, ...] = ()
    table: Table | None = None
    figures: tuple[Figure, ...] = ()
    tests: int = 0
    outside: bool = False


def number(value: float) -> str:
    """A result as the model should see it: enough digits that any sensible rounding is right."""
    if float(value).is_integer() and abs(value) < 1e15:
        return str(int(value))
    return f"{value:.10g}" if abs(value) >= 1e5 else f"{value:.7g}"
