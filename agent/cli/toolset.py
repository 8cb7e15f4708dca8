"""The tools that --tools and --mcp name."""

import importlib.util
import inspect
import sys
from contextlib import ExitStack
from pathlib import Path

from inquiro.base.errors import ConfigurationError
from inquiro.tools.builtin import BUILTIN
from inquiro.tools.registry import Registry, ToolLike
from inquiro.tools.tool import Tool


def with_full_paths(tools: str) -> str:
    """The same list, in a form that means the same from any folder."""
    items = (item.strip() for item in tools.split(","))
    return ",".join(str(Path(i).absolute()) if i.endswith(".py") else i for i in items)


def load_tools(tools: str | None, mcp: str | None, stack: ExitStack) -> Registry:
    chosen: list[ToolLike] = []
    for item in with_full_paths("all" if tools is None else tools).split(","):
        if item.endswith(".py"):
            chosen += _from_file(Path(item))
        elif item not in ("none", ""):
            chosen += BUILTIN if item == "all" else [item]
    registry = Registry(chosen)
    if not mcp:
        return registry
    from inquiro.tools.mcp import McpServers

    servers = stack.enter_context(McpServers(mcp, taken=[tool.name for tool in registry]))
    return Registry([*registry, *servers.tools])


def _from_file(path: Path) -> list[ToolLike]:
    """What the file lists in `__all__`, or else its tools and its own public functions."""
    spec = importlib.util.spec_from_file_location(f"_inquiro_tools_{path.stem}", path)
    if not path.is_file() or not spec or not spec.loader:
        raise ConfigurationError(f"Cannot load tools from {path}: there is no such file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # so that it can import its neighbours
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise ConfigurationError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
    names = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
    public = [getattr(module, name) for name in names]
    tools = [value for value in public if isinstance(value, Tool)]
    # A function that has been given options, such as needs_approval, must not also appear bare.
    wrapped = [tool.function for tool in tools]
    functions = [f for f in public if inspect.isfunction(f) and f not in wrapped]
    own = [f for f in functions if f.__module__ == spec.name or hasattr(module, "__all__")]
    if not tools and not own:
        raise ConfigurationError(f"{path} defines no public function.")
    return list(dict.fromkeys([*tools, *own]))
