"""`inquiro "QUESTION"`."""

import re
import sys
from argparse import Namespace
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from inquiro.agent import provenance
from inquiro.agent.agent import Agent, drain
from inquiro.agent.cli import person
from inquiro.agent.cli.terminal import Terminal
from inquiro.agent.cli.toolset import load_tools, with_full_paths
from inquiro.agent.limits import Limits
from inquiro.agent.record import list_runs, outline, runs_folder
from inquiro.agent.result import Result
from inquiro.backends.choose import choose_backend
from inquiro.base.errors import RecordError
from inquiro.tools.attachments import attach
from inquiro.tools.output import Json


def main(options: Namespace) -> int:
    if options.question is None and options.after and _is_question(options.after):
        options.question, options.after = options.after, "last"
    earlier = _own_run(options.after) if options.after else None
    chosen = _choices(options, earlier)
    limits = {"steps": options.max_steps, "cost": options.max_cost}
    terminal = Terminal(as_json=options.json)
    # Whatever a user's tool prints is progress, and not part of the answer.
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        agent = Agent(
            limits=Limits(**{name: value for name, value in limits.items() if value is not None}),
            files=_files(options.files, earlier),
            tools=load_tools(chosen.get("tools"), chosen.get("mcp"), stack),
            backend=choose_backend(chosen.get("model"), private=chosen.get("private", False)),
            alpha=chosen.get("alpha", 0.05),
            record=True,
            approve=person.approver(options, earlier),
            ask=person.ask,
            metadata=chosen,
        )
        result = drain(agent.stream(options.question, after=earlier), terminal.show)
    terminal.finish(result)
    return 0 if result.stop_reason == "answered" else 1


def _is_question(word: str) -> bool:
    """Whether what follows a bare --continue is the question, and not a run."""
    if (
        word == "last"
        or word.endswith(".jsonl")
        or re.fullmatch(r"(\d{8}-\d{6}-)?[\da-f]{8}", word)
    ):
        return False
    waiting = any(outline(path)[1] == "needs_input" for path in list_runs()[-1:])
    return waiting or not re.fullmatch(r"[A-Za-z\d_-]+", word)


def _own_run(run: str) -> Result:
    earlier = Result.load(run)
    at_home = earlier.path and earlier.path.resolve().parent == runs_folder().resolve()
    if not (at_home and provenance.is_own(earlier.started)):
        raise RecordError(
            f"Run {earlier.run_id} was not saved by this installation, so the files and tools that "
            "it names are not trusted. You can show it or replay it."
        )
    return earlier


def _choices(options: Namespace, earlier: Result | None) -> Json:
    """This command's options, over those with which the run was started."""
    given = {
        "model": options.model,
        "tools": options.tools and with_full_paths(options.tools),
        "mcp": options.mcp and str(Path(options.mcp).absolute()),
        "alpha": options.alpha,
        "private": options.private or None,
    }
    before = {}
    if earlier:
        before = {"model": earlier.started.model, "alpha": earlier.started.alpha}
        before |= earlier.started.settings["metadata"]
    return before | {name: value for name, value in given.items() if value is not None}


def _files(paths: list[str], earlier: Result | None) -> list[str | dict[str, str]]:
    """The run's own files, unless a new one has the same name, and then the new ones."""
    labels = {file.label for file in attach(paths)}
    kept = [f for f in earlier.started.files if f.path and f.label not in labels] if earlier else []
    return [{file.name: file.path for file in kept}, *paths]
