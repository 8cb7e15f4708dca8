"""The wording that all the views share, as plain text."""

from collections.abc import Callable

from inquiro.agent.events import CallFinished
from inquiro.agent.evidence.claim import Claim
from inquiro.agent.result import Result
from inquiro.backends.messages import ToolCall
from inquiro.base.text import counted, one_line
from inquiro.tools.output import Source

UNSUPPORTED = " [unsupported]"


def marked(result: Result, mark: Callable[[int, Claim], str] | None = None) -> str:
    """The answer with a mark after each claim; by default, after those that failed."""
    answer, pieces, done = result.answer, [], 0
    for number, claim in sorted(enumerate(result.claims), key=lambda pair: pair[1].end):
        # A mark inside the brackets of a link would become part of its address.
        enclosed = answer.endswith(("](", "<"), 0, claim.start) and claim.kind == "citation"
        end = max(done, claim.end + (enclosed and answer.startswith((")", ">"), claim.end)))
        default = "" if claim.supported else UNSUPPORTED
        pieces += [answer[done:end], mark(number, claim) if mark else default]
        done = end
    return "".join(pieces) + answer[done:]


def ending(result: Result) -> str:
    """Empty if the run answered."""
    waits = {
        "needs_approval": "Waiting for approval of: ",
        "needs_input": "Waiting for a reply to: ",
    }
    if result.stop_reason == "answered":
        return ""
    return (
        f"Not finished ({result.stop_reason}). {waits.get(result.stop_reason, '')}{result.message}"
    )


def verdict(result: Result) -> str:
    total, failed = len(result.claims), len(result.unsupported)
    if not result.answer:
        return ""
    if not result.checked:
        return "Answer not checked: the run had no tools."
    if not total:
        return "The answer has no numbers, citations or quotations to check."
    if failed:
        return f"{failed} of {counted(total, 'claim')} not supported by the evidence:"
    return f"{total} of {counted(total, 'claim')} found in the evidence."


def failures(result: Result) -> list[str]:
    return list(dict.fromkeys(f"{one_line(c.text, 100)}: {c.reason}" for c in result.unsupported))


def cautions(result: Result) -> list[str]:
    """What a reader must know that the answer may not say."""
    notes = [f"Retracted: {one_line(s.title, 120)} ({s.id})" for s in result.sources if s.retracted]
    if tests := sum(finished.output.tests for finished in result.all(CallFinished)):
        warning = "; p-values from separate calls are not adjusted for that" if tests > 1 else ""
        notes.append(f"The run made {counted(tests, 'statistical test')}{warning}.")
    return notes


def call(made: ToolCall, width: int = 200) -> str:
    return one_line(f"{made.name} {made.arguments}", width)


def finding(finished: CallFinished) -> str:
    return one_line(finished.finding, 400) or "(no output)"


def reference(source: Source) -> str:
    authors = ", ".join(source.authors[:3]) + (" et al." if len(source.authors) > 3 else "")
    lead = " ".join(filter(None, (authors, source.date and f"({source.date[:4]})")))
    title = "" if source.title == source.id else source.title.rstrip(".")
    parts = ". ".join(filter(None, (lead, title, source.venue, source.id)))
    return ("[RETRACTED] " if source.retracted else "") + one_line(parts, 600)


def spending(result: Result) -> str:
    usage = result.usage
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
    return f"{counted(result.steps, 'step')}, {usage.tokens:,} tokens, {cost}"


def provenance(result: Result) -> list[str]:
    started = result.started
    lines = [f"Run {result.run_id}, {started.time}, model {started.model}"]
    lines += [f"{f.label}{f.sha256 and ', SHA-256 '}{f.sha256}" for f in started.files]
    versions = ", ".join(f"{name} {version}" for name, version in started.versions.items())
    return [*lines, versions] if versions else lines
