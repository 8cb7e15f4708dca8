"""One server, reached from any thread through an event loop that runs in the background."""

import tempfile
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import BlockingPortal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from inquiro.base.errors import ConfigurationError, ToolError
from inquiro.base.text import one_line
from inquiro.tools.mcp.config import ServerConfig

T = TypeVar("T")
_MOST_PAGES = 100


class Connection:
    """Starts connecting at once. The server is stopped when the portal's tasks are cancelled."""

    client: Client

    def __init__(self, name: str, config: ServerConfig, portal: BlockingPortal) -> None:
        self.name, self.config, self._portal = name, config, portal
        self._ready: Future[None] = Future()
        portal.start_task_soon(self._hold)

    def wait(self, seconds: float) -> None:
        try:
            self._ready.result(seconds)
        except TimeoutError:
            raise ConfigurationError(
                f"The MCP server {self.name} did not start within {seconds:g} seconds."
            ) from None

    def request(self, send: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        async def bounded() -> T:
            with anyio.fail_after(seconds):
                return await send(self.client)

        try:
            return self._portal.call(bounded)
        except TimeoutError:
            raise ToolError(
                f"The MCP server {self.name} did not answer within {seconds:.3g} seconds, so the "
                "outcome is unknown."
            ) from None
        except Exception as error:
            raise ToolError(f"The MCP server {self.name} failed: {_cause(error)}") from None

    def listing(self, kind: str, seconds: float) -> list[Any]:
        """All its "tools", "resources", "resource_templates" or "prompts"."""

        async def pages(client: Client) -> list[Any]:
            items, cursor = [], None
            for _ in range(_MOST_PAGES):
                page = await getattr(client, f"list_{kind}")(cursor=cursor)
                items += getattr(page, kind)
                if not (cursor := page.next_cursor):
                    break
            return items

        return self.request(pages, seconds)

    async def _hold(self) -> None:
        config = self.config
        # The server's log goes to a file, since on the terminal it could hold escape codes.
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                async with AsyncExitStack() as stack:
                    if config.url:
                        http = httpx2.AsyncClient(headers=config.headers, timeout=None)
                        await stack.enter_async_context(http)
                        transport: Any = streamable_http_client(config.url, http_client=http)
                    else:
                        process = config.model_dump(include={"command", "args", "env", "cwd"})
                        transport = stdio_client(StdioServerParameters(**process), log)
                    self.client = await stack.enter_async_context(Client(transport))
                    self._ready.set_result(None)
                    await anyio.sleep_forever()
            except Exception as error:
                if not self._ready.done():
                    log.seek(0)
                    said = f"{_cause(error)}. {' '.join(log.read(2**20)[-400:].split())}".strip()
                    message = f"The MCP server {self.name} did not start: {said}"
                    self._ready.set_exception(ConfigurationError(message))


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return one_line(str(error) or type(error).__name__, 400)
