"""A result as plain text."""

from inquiro.agent.result import Result
from inquiro.agent.views import phrases
from inquiro.base.text import printable


def render(result: Result) -> str:
    blocks = []
    for exchange in result.exchanges():
        calls = [f"> {phrases.call(c.call)}\n  {phrases.finding(c)}" for c in exchange.calls]
        blocks += [exchange.question, "\n".join(calls), phrases.marked(exchange)]
        blocks += [
            references(exchange),
            "\n".join([*closing(exchange), phrases.spending(exchange)]),
        ]
    return printable("\n\n".join(filter(None, blocks)))


def references(result: Result) -> str:
    lines = [f"  {phrases.reference(source)}" for source in result.references]
    return "\n".join(["References", *lines]) if lines else ""


def closing(result: Result) -> list[str]:
    failures = [f"  {failure}" for failure in phrases.failures(result)]
    lines = [phrases.ending(result), phrases.verdict(result), *failures, *phrases.cautions(result)]
    return list(filter(None, lines))
