"""The built-in tools, by the module that defines them, which is imported on first use."""

import importlib

from inquiro.base.errors import ConfigurationError
from inquiro.tools.tool import Tool

_NAMES = {
    "calculator": "calculate",
    "tables": "inspect_data query_data",
    "stats": "ks_test compare_groups contingency_test normality_test correlate regress trend",
    "grids": "extract_grid",
    "weather": "weather",
    "plots": "plot",
    "literature": "search_arxiv search_openalex read_paper",
    "web": "search_web read_page",
    "documents": "search_documents",
    "memory": "remember recall forget",
    "ask": "ask_user",
}
BUILTIN = {name: module for module, names in _NAMES.items() for name in names.split()}


def builtin(name: str) -> Tool:
    if name not in BUILTIN:
        raise ConfigurationError(f"There is no tool {name!r}. Built in: {', '.join(BUILTIN)}.")
    found: Tool = getattr(importlib.import_module(f"inquiro.tools.{BUILTIN[name]}"), name)
    return found


def is_builtin(tool: Tool) -> bool:
    """Whether this is the built-in tool, and not another that has taken its name."""
    module = getattr(tool.function, "__module__", None) or ""
    return tool.name in BUILTIN and module.startswith(f"inquiro.tools.{BUILTIN[tool.name]}")
