"""A set of tools, and the way from a model's raw call to a validated one."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from inquiro.base.errors import ConfigurationError, ToolError
from inquiro.tools.builtin import BUILTIN, builtin
from inquiro.tools.context import Context
from inquiro.tools.output import Json, Output
from inquiro.tools.tool import Tool, tool

ToolLike = Callable[..., Any] | str


class Registry:
    """Tools by name, from tools, plain functions and names of built-in tools (default: all)."""

    def __init__(self, tools: Iterable[ToolLike] | None = None) -> None:
        self._tools: dict[str, Tool] = {}
        for given in BUILTIN if tools is None else [tools] if isinstance(tools, str) else tools:
            new = _as_tool(given)
            if self._tools.setdefault(new.name, new) is not new:
                raise ConfigurationError(f"Two tools are named {new.name}; rename one.")

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def __len__(self) -> int:
        return len(self._tools)

    def get(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def offered(self, context: Context) -> "Registry":
        """The tools that can apply to what is attached."""
        return Registry(found for found in self if found.applies(context))

    def prepare(self, name: str, arguments: str, context: Context) -> tuple[Tool, Json]:
        """The tool and its validated arguments. Nothing runs."""
        if (found := self.get(name)) is None:
            names = ", ".join(self._tools) or "none"
            raise ToolError(f"There is no tool {name!r}. The tools are: {names}.")
        return found, found.arguments.parse(decode_arguments(arguments), context)


def decode_arguments(arguments: str) -> Json:
    try:
        given = json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not complete, valid JSON ({error}).") from None
    if given is not None and not isinstance(given, dict):
        raise ToolError("The arguments must be one JSON object, with a key for each argument.")
    return given or {}


def run_tool(given: ToolLike, arguments: Json, context: Context | None = None) -> Output:
    """Run one tool with no model, so that the arguments count as the user's own words.

    Calls that share a `context` see its files and the tables that earlier calls made.
    """
    if context is None:
        with Context() as context:
            return run_tool(given, arguments, context)
    found = _as_tool(given)
    parsed = found.arguments.parse(arguments, context)
    context.user_words.append(json.dumps(arguments, ensure_ascii=False, default=str))
    output = found.run(parsed)
    context.keep(output)
    context.call += 1
    return output


def _as_tool(given: ToolLike) -> Tool:
    if isinstance(given, str):
        return builtin(given)
    return given if isinstance(given, Tool) else tool(given)
