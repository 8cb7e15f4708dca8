"""Tools: how to make one, the registry, and the built-in set."""

from typing import TYPE_CHECKING

from inquiro.base.errors import ToolError
from inquiro.base.lazy import lazy_exports
from inquiro.tools.attachments import attach
from inquiro.tools.builtin import BUILTIN
from inquiro.tools.context import Context
from inquiro.tools.output import Figure, Output, Source, Table
from inquiro.tools.registry import Registry, run_tool
from inquiro.tools.tool import Tool, tool

if TYPE_CHECKING:
    from inquiro.tools.mcp import McpServers
    from inquiro.tools.memory import Memory

__all__ = [
    "BUILTIN",
    "Context",
    "Figure",
    "McpServers",
    "Memory",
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
__getattr__ = lazy_exports(__name__, {"mcp": "McpServers", "memory": "Memory"})
