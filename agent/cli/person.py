"""Approvals and questions at the terminal. With nobody there, each returns None, which pauses."""

import sys
from argparse import Namespace

from inquiro.agent.events import Decision
from inquiro.agent.result import Result
from inquiro.agent.run import Approver
from inquiro.backends.messages import ToolCall
from inquiro.base.errors import ConfigurationError, ToolError
from inquiro.base.text import printable
from inquiro.tools.registry import decode_arguments


def approver(options: Namespace, earlier: Result | None) -> Approver:
    if options.yes:
        return lambda _: True
    if options.deny is None and not options.edit:
        return _approve
    if not earlier or earlier.stop_reason != "needs_approval":
        raise ConfigurationError("That run is not waiting for approval.")
    try:
        decision = _edited(options.edit) if options.edit else Decision(False, options.deny)
    except ToolError as error:
        raise ConfigurationError(f"--edit: {error}") from None
    return lambda call: decision if call == earlier.pending[0] else _approve(call)


def ask(question: str) -> str | None:
    return _prompt(f"{question}\nYour reply: ") or None


def _approve(call: ToolCall) -> Decision | None:
    # The arguments are shown whole: a person cannot approve what they have not seen.
    question = f"Run {call.name} {' '.join(call.arguments.splitlines())}\n[y]es, [n]o or [e]dit? "
    while (choice := _prompt(question)) is not None:
        if choice.lower() in ("y", "yes"):
            return Decision(True)
        if choice.lower() in ("n", "no"):
            return Decision(False, _prompt("Reason, for the model: ") or "")
        if choice.lower() in ("e", "edit") and (arguments := _prompt("Arguments, as JSON: ")):
            try:
                return _edited(arguments)
            except ToolError as error:
                print(error, file=sys.stderr)
    return None


def _edited(arguments: str) -> Decision:
    return Decision(True, arguments=decode_arguments(arguments))


def _prompt(text: str) -> str | None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    print(printable(text), end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.strip() if line else None
