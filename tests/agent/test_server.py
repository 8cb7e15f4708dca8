import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support import NODE_MODULES, ROOT, needs_node
from tests.support.cli import COMMAND
from tests.support.model import A, B, play

SERVE = [*COMMAND, "mcp", "-f", "data.csv"]


@pytest.fixture(autouse=True)
def files(isolated):
    Path("data.csv").write_bytes(b"x\n1\n2\n4.5\n")
    Path("secret.csv").write_text("x\n987654\n")


def test_the_official_python_client():
    run_id = play("Hello there.", record=True)[0].run("Greeting?").run_id

    async def use(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["ks_test"].annotations.read_only_hint and "ask_user" not in tools
        test = await client.call_tool("ks_test", {"sample_a": A, "sample_b": B})
        assert test.structured_content["data"]["statistic"] == pytest.approx(8 / 9)
        await client.call_tool("query_data", {"sql": "SELECT x FROM data WHERE x > 1"})
        mean = await client.call_tool("query_data", {"sql": "SELECT avg(x) FROM result_2"})
        assert "3.25" in mean.content[0].text
        for name, arguments in [
            ("query_data", {"sql": "FROM 'secret.csv'"}),
            ("calculate", {}),
            ("x", {}),
        ]:
            assert (await client.call_tool(name, arguments)).is_error

        for evidence in ({}, {"evidence": ["3.25"]}):
            checked = await client.call_tool("check_answer", {"answer": "3.25, 21.5"} | evidence)
            assert [c["supported"] for c in checked.structured_content["data"]["claims"]] == [
                True,
                False,
            ]

        uris = [resource.uri for resource in (await client.list_resources()).resources]
        assert uris == ["inquiro://files/data", f"inquiro://runs/{run_id}"]
        file, run = [(await client.read_resource(uri)).contents[0].text for uri in uris]
        assert file.startswith("x\n1") and "Hello there." in run
        for uri in ("inquiro://files/secret.csv", "inquiro://runs/../seal.key"):
            with pytest.raises(MCPError, match="no resource"):
                await client.read_resource(uri)
        assert len((await client.list_prompts()).prompts) == 2
        prompt = await client.get_prompt("hypothesis_test", {"hypothesis": "x is {large}"})
        assert "x is {large}" in prompt.messages[0].content.text

    async def main():
        server = StdioServerParameters(command=SERVE[0], args=SERVE[1:], env=dict(os.environ))
        async with Client(server, read_timeout_seconds=120) as client:
            await use(client)

    asyncio.run(main())


@needs_node
def test_the_official_typescript_client():
    script = ROOT / "tests" / "support" / "mcp_client.mjs"
    got = json.loads(subprocess.check_output(["node", script, NODE_MODULES, *SERVE], timeout=120))
    assert "check_answer" in got["tools"] and "1024" in got["call"]["content"][0]["text"]
    assert got["file"]["contents"][0]["text"].startswith("x\n1")
    assert "tides" in got["prompt"]["messages"][0]["content"]["text"]
