"""The servers of one configuration, and their tools under names that a provider accepts."""

import atexit
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from inquiro.base import settings
from inquiro.base.errors import ConfigurationError, ToolError, require_extra
from inquiro.tools.attachments import PathLike
from inquiro.tools.builtin import BUILTIN
from inquiro.tools.mcp.config import read_config
from inquiro.tools.tool import Tool

if TYPE_CHECKING:
    from inquiro.tools.mcp.connection import Connection
    from inquiro.tools.mcp.offerings import Offerings


class McpServers:
    """Running servers. Give `tools` to an agent; leaving a `with` block, or `close`, stops them.

    Args:
        config: An `mcpServers` JSON file, or the same as a dict.
        trust: Servers whose tools need no approval, beside those with `"trust": true`.
        taken: Names of the agent's other tools. The built-in names are always avoided.
        start_seconds: How long a server may take to start.
        call_seconds: How long it may take to answer, within the run's own limits.
    """

    def __init__(
        self,
        config: PathLike | Mapping[str, Any],
        *,
        trust: Iterable[str] = (),
        taken: Iterable[str] = (),
        start_seconds: float = 30,
        call_seconds: float = 60,
    ) -> None:
        require_extra("mcp", "MCP")
        from anyio.from_thread import start_blocking_portal

        from inquiro.tools.mcp.connection import Connection
        from inquiro.tools.mcp.offerings import Offerings

        settings.keep_keys_secret()
        configs, trusted = read_config(config), set([trust] if isinstance(trust, str) else trust)
        self.tools: list[Tool] = []
        self._offerings: dict[str, Offerings] = {}
        self._taken = {*BUILTIN, *taken}
        with ExitStack() as stack:
            portal = stack.enter_context(start_blocking_portal())
            stack.callback(portal.call, portal.stop, True)
            for server in [Connection(name, each, portal) for name, each in configs.items()]:
                server.wait(start_seconds)
                self._offerings[server.name] = Offerings(server, call_seconds)
                for tool in self._tools_of(server, start_seconds):
                    # That a tool only reads is the server's own claim.
                    is_trusted = server.config.trust or server.name in trusted
                    self.tools.append(
                        tool if is_trusted else replace(tool, read_only=False, needs_approval=True)
                    )
            self._stack = stack.pop_all()
        # At exit too, so that a program that forgets `close` leaves no child behind.
        atexit.register(self.close)

    def resource(self, server: str, uri: str = "") -> str:
        """A resource's text or, with no URI, the list of resources."""
        return self._of(server).read_resource(uri).text

    def prompt(self, server: str, name: str = "", /, **arguments: object) -> str:
        """A prompt's text, to ask as a question or, with no name, the list of prompts."""
        return self._of(server).get_prompt(name, arguments).text

    def close(self) -> None:
        atexit.unregister(self.close)
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _of(self, server: str) -> "Offerings":
        if server not in self._offerings:
            raise ConfigurationError(f"There is no MCP server {server!r} in the configuration.")
        return self._offerings[server]

    def _tools_of(self, server: "Connection", seconds: float) -> Iterator[Tool]:
        from inquiro.tools.mcp.arguments import SchemaArguments

        offerings, able = self._offerings[server.name], server.client.server_capabilities
        try:
            listed = server.listing("tools", seconds) if able.tools else []
        except ToolError as error:
            raise ConfigurationError(str(error)) from None
        for tool in listed:
            yield Tool(
                partial(offerings.call, tool.name),
                self._name(tool.name, server.name),
                read_only=bool(tool.annotations and tool.annotations.read_only_hint),
                declared=SchemaArguments(tool.description or "", tool.input_schema),
            )
        for has, function in (
            (able.resources, offerings.read_resource),
            (able.prompts, offerings.get_prompt),
        ):
            if has:
                yield Tool(
                    function, self._name(f"{server.name}_{function.__name__}", ""), read_only=True
                )

    def _name(self, wanted: str, server: str) -> str:
        name, count = _legal(wanted), 1
        while name in self._taken:
            name = _legal(f"{server}_{wanted}")[:60] + (f"_{count}" if count > 1 else "")
            count += 1
        self._taken.add(name)
        return name


def _legal(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "tool"
