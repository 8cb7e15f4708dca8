"""A conversation as Markdown, in which nothing loads or runs."""

import re
from collections.abc import Iterator

from inquiro.agent.result import Result
from inquiro.agent.views import phrases
from inquiro.base.text import one_line, printable

# An image, an HTML tag, a link to anything but the web, or a link's definition.
_ACTIVE = re.compile(r"(?<=!)\[|<(?=[A-Za-z/!?])|(?<=\])(?:\((?!https?://)|:)")


def render(result: Result) -> str:
    blocks = []
    for exchange in result.exchanges():
        blocks += [*question(exchange), *answer(exchange), *_steps(exchange)]
    return "\n\n".join([*blocks, "---", bullets(phrases.provenance(result))])


def question(result: Result) -> Iterator[str]:
    title = one_line(result.question, 120)
    yield f"# {literal(title)}"
    if title.endswith("…"):
        yield literal(result.question)


def answer(result: Result) -> Iterator[str]:
    if ending := phrases.ending(result):
        yield f"**{literal(ending)}**"
    if text := printable(phrases.marked(result)):
        text = _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", text)
        yield text + "\n```" * (len(re.findall("^```", text, re.MULTILINE)) % 2)
        yield f"## Evidence check\n\n{phrases.verdict(result)}"
    if notes := [*phrases.failures(result), *phrases.cautions(result)]:
        yield bullets(notes)
    if result.references:
        yield f"## References\n\n{bullets(list(map(phrases.reference, result.references)))}"


def _steps(result: Result) -> Iterator[str]:
    lines = [f"{phrases.call(c.call)} → {phrases.finding(c)}" for c in result.calls]
    yield f"## Steps\n\n{bullets([*lines, phrases.spending(result)])}"


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {literal(line)}" for line in lines)


def literal(text: str) -> str:
    """One line that shows exactly these characters."""
    line = printable(" ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*\[\]$#|~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)
