"""A conversation as a Mermaid flowchart, in which one turn's calls stand side by side."""

import re

from inquiro.agent.events import Asked, CallFinished, Finished, Nudged, Replied
from inquiro.agent.result import Result
from inquiro.agent.views import phrases
from inquiro.base.text import one_line, printable


def render(result: Result) -> str:
    lines, step, turn = ["flowchart TD"], 0, ""
    previous: list[str] = []
    for number, event in enumerate(result.events):
        node, parents = f"n{number}", previous
        match event:
            case Asked(question):
                shape = f"([{_label(question)}])"
            case Replied():
                step, turn = step + 1, node
                shape = f"[{_label(f'Model, step {step}')}]"
            case CallFinished(call):
                shape, parents = f"[[{_label(call.name, event.finding)}]]", [turn]
            case Nudged(cause):
                shape = f"{{{{{_label(f'Sent back: {cause}')}}}}}"
            case Finished(stop_reason):
                so_far = Result(result.events[: number + 1], result.run_id)
                verdict = [phrases.verdict(so_far), *phrases.failures(so_far)[:5]]
                shape = f"([{_label(stop_reason, *verdict)}])"
            case _:
                continue
        lines += [f"  {node}{shape}", *(f"  {parent} --> {node}" for parent in parents)]
        is_sibling = isinstance(event, CallFinished) and turn not in previous
        previous = [*previous, node] if is_sibling else [node]
    return "\n".join(lines)


def _label(*lines: str) -> str:
    def escape(line: str) -> str:
        return re.sub(r"[^\w .,:=?/+-]", lambda m: f"#{ord(m[0])};", printable(one_line(line, 80)))

    return '"{}"'.format("<br>".join(map(escape, filter(None, lines))) or " ")
