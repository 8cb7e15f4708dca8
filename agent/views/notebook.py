"""A conversation as a Jupyter notebook that computes its numbers again, with no model."""

import json
from collections.abc import Iterator
from pprint import pformat
from typing import Any

from inquiro.agent import provenance
from inquiro.agent.events import Asked, CallFinished, Started
from inquiro.agent.replays import can_recompute
from inquiro.agent.result import Result
from inquiro.agent.views import markdown, phrases
from inquiro.tools.registry import decode_arguments
from inquiro.tools.tool import as_json

Cell = dict[str, Any]
# Every value below is written with repr, so nothing in a record can become code.
_SETUP = """\
import base64
from pathlib import Path

from IPython.display import Image, display

from inquiro.tools import Context, Output, Table, attach, run_tool

# Each file is looked for beside this notebook, and then where the run found it.
FILES = {files}
paths = {{name: here if Path(here).exists() else there for name, (here, there) in FILES.items()}}
context = Context(attach(paths))


def compute(number, tool, arguments):
    context.call = number
    output = run_tool(tool, arguments, context)
    print(output.text)
    for figure in output.figures:
        display(Image(base64.b64decode(figure.png_base64)))
    return output"""


def render(result: Result) -> str:
    cells = [_text(markdown.bullets(phrases.provenance(result))), _code(_setup(result))]
    done = 0
    for exchange in result.exchanges():
        cells.append(_text(*markdown.question(exchange)))
        cells += [*_steps(exchange, done), _text(*markdown.answer(exchange))]
        done = len(exchange.events)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells)],
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1)


def _setup(result: Result) -> str:
    files = {}
    for started in result.all(Started):
        own = result.path is None or provenance.is_own(started)
        for file in started.files:
            name = file.path.replace("\\", "/").rpartition("/")[2].lstrip(".~")
            files[file.name] = (name, file.path if own and file.path else name)
    in_memory = {f.name for f in result.started.files if not f.path}
    advice = [
        f"\npaths[{name!r}] = ...  # this was in memory: give the data here" for name in in_memory
    ]
    setup = _SETUP.format(files=pformat({n: f for n, f in files.items() if n not in in_memory}))
    return setup.replace("\ncontext = ", "".join(advice) + "\ncontext = ")


def _steps(result: Result, first: int) -> Iterator[Cell]:
    number = 0
    for index, event in enumerate(result.events):
        number += isinstance(event, CallFinished)
        if isinstance(event, Started):
            started = event
        if index < first:
            continue
        if isinstance(event, Asked):
            yield _code(f"context.alpha = {started.alpha!r}\n_ = context.hear({event.question!r})")
        elif isinstance(event, CallFinished) and event.status == "ok":
            yield from _call(event, number, started)


def _call(event: CallFinished, number: int, started: Started) -> Iterator[Cell]:
    name, output = event.call.name, event.output
    if can_recompute(event, started):
        arguments = pformat(as_json(decode_arguments(event.call.arguments)), sort_dicts=False)
        yield _text(markdown.literal(f"Recorded: {phrases.finding(event)}"))
        yield _code(f"call_{number} = compute({number}, {name!r}, {arguments})")
        return
    said = f"{phrases.call(event.call)} is not run again. Recorded: {phrases.finding(event)}"
    yield _text(markdown.literal(said))
    if name == "ask_user":
        yield _code(f"_ = context.hear({output.text!r})")
    if output.table:
        yield _code(f"context.keep(Output('', table=Table(**{as_json(vars(output.table))!r})))")


def _text(*blocks: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": "\n\n".join(blocks)}


def _code(source: str) -> Cell:
    return _text(source) | {"cell_type": "code", "execution_count": None, "outputs": []}
