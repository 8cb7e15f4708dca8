"""Tools: how to make one, the registry, and the built-in set."""

from inquiro.base.errors import ToolError
from inquiro.tools.attachments import attach
from inquiro.tools.builtin import BUILTIN
from inquiro.tools.context import Context
from inquiro.tools.output import Figure, Output, Source, Table
from inquiro.tools.registry import Registry, run_tool
from inquiro.tools.tool import Tool, tool

__all__ = [
    "BUILTIN",
    "Context",
    "Figure",
    "Output",
    "Registry",
    "Source",
    "Table",
    "Tool",
    "ToolError",
    "attach",
    "run_tool",
    "tool",
]
