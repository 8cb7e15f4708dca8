"""`inquiro mcp`."""

from argparse import Namespace

from inquiro.base.errors import require_extra
from inquiro.tools.attachments import attach
from inquiro.tools.context import Context


def main(options: Namespace) -> int:
    require_extra("mcp", "MCP")
    import anyio
    from mcp import stdio_server

    from inquiro.agent.server import Service

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with Context(attach(options.files)) as context:
        server = Service(context).server
        anyio.run(serve)
    return 0
