"""Tools, resources and prompts from MCP servers."""

from inquiro.tools.mcp.servers import McpServers

__all__ = ["McpServers"]
