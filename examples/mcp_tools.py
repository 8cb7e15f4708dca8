"""Tools from an MCP server. It needs the mcp extra, and `pip install mcp-server-time`."""

import sys

from inquiro.agent import Agent
from inquiro.tools import McpServers

CONFIG = {"mcpServers": {"time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]}}}

with McpServers(CONFIG, trust=["time"]) as servers:
    print(Agent(tools=[*servers.tools, "calculate"]).run("When is noon UTC in Tokyo?"))
