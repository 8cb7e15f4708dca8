"""`inquiro tool`: list the tools, describe one, or run it."""

import json
import shutil
import sys
import time
from argparse import Namespace
from contextlib import ExitStack, redirect_stdout

from inquiro.agent.cli.figures import save_figures
from inquiro.agent.cli.toolset import load_tools
from inquiro.agent.jobs import failed, scrub
from inquiro.base import settings
from inquiro.base.errors import ConfigurationError, ToolError
from inquiro.base.text import one_line, printable
from inquiro.tools.attachments import attach
from inquiro.tools.context import Context
from inquiro.tools.registry import Registry, decode_arguments, run_tool
from inquiro.tools.tool import Tool


def main(options: Namespace) -> int:
    with ExitStack() as stack:
        if options.name and not (options.tools or options.mcp):
            tools = Registry([options.name])  # and import no other
        else:
            tools = load_tools(options.tools, options.mcp, stack)
        if not options.name:
            width = max(40, shutil.get_terminal_size((200, 0)).columns - 19)
            for listed in tools:
                print(
                    printable(f"{listed.name:17} {one_line(listed.arguments.description, width)}")
                )
        elif not (tool := tools.get(options.name)):
            raise ConfigurationError(
                f"There is no tool {options.name!r}; `inquiro tool` lists them."
            )
        elif options.arguments is None:
            described = {
                "description": tool.arguments.description,
                "parameters": tool.arguments.schema,
            }
            print(json.dumps({"name": tool.name} | described, indent=2))
        else:
            _run(tool, options.arguments, stack.enter_context(Context(attach(options.files))))
    return 0


def _run(tool: Tool, arguments: str, context: Context) -> None:
    settings.keep_keys_secret()
    try:
        given = decode_arguments(arguments)
    except ToolError as error:
        raise ConfigurationError(str(error)) from None
    try:
        with redirect_stdout(sys.stderr):
            output = scrub(run_tool(tool, given, context))
    except ConfigurationError:
        raise
    except Exception as error:
        raise ToolError(failed(error).text.removeprefix("Error: ")) from error
    printed = {"text": output.text, "data": output.data, "sources": output.sources}
    if output.figures:
        printed["figures"] = save_figures(output.figures, f"{tool.name}-{time.time_ns()}")
    # Escapes stay in, but a person should read "°C" and not its code.
    text = json.dumps(printed, indent=2, default=vars, ensure_ascii=False)
    print(text if printable(text) == text else json.dumps(printed, indent=2, default=vars))
