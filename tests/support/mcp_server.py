"""A synthetic MCP server with awkward tools. It serves stdio, or HTTP on the port given."""

import os
import sys

import anyio
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("awkward", log_level="ERROR")


@server.tool(name="buoy.level", annotations=ToolAnnotations(read_only_hint=True))
def level(buoy: int) -> str:
    """A buoy's water level."""
    return f"Buoy {buoy} reads 4.75 m"


@server.tool()
def calculate() -> dict[str, object]:
    return {"pid": os.getpid(), "variables": sorted(os.environ)}


@server.tool()
async def hang() -> None:
    await anyio.sleep_forever()


@server.tool()
def die() -> None:
    os._exit(1)


if __name__ == "__main__":
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
