import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from inquiro.agent import ConfigurationError
from inquiro.tools import Context, McpServers, Registry, Tool, ToolError, run_tool
from inquiro.tools.mcp.arguments import SchemaArguments
from tests.support import NODE_MODULES, ROOT, SHARED, needs_node
from tests.support.model import calls, play, results

AWKWARD = {"command": sys.executable, "args": [str(ROOT / "tests" / "support" / "mcp_server.py")]}


def config(**servers):
    return {"mcpServers": servers}


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.skipif(os.name == "nt", reason="probes processes with a POSIX signal")
def test_outside_tools_join_the_registry_and_leave_nothing_behind(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or-v1-0123456789abcdef")
    with McpServers(config(a=AWKWARD, b=AWKWARD), trust=["b"], call_seconds=2) as servers:
        tools = Registry([*servers.tools, "calculate"])
        assert {"buoy_level", "b_buoy_level", "a_calculate", "calculate"} <= {t.name for t in tools}
        assert tools.get("b_buoy_level").read_only and not tools.get("buoy_level").read_only
        about = [run_tool(tools.get(f"{name}_calculate"), {}).data for name in "ab"]
        assert "OPENROUTER_API_KEY" not in about[0]["variables"]

        turn = calls(
            ("b_buoy_level", {"buoy": "one"}),
            ("b_buoy_level", {"buoy": 1}),
            ("buoy_level", {"buoy": 1}),
        )
        agent, requests = play(turn, "It reads 4.75 m.", tools=tools)
        paused = agent.run("Level?")
        assert (paused.stop_reason, paused.pending[0].name) == ("needs_approval", "buoy_level")
        assert agent.run(after=paused, approve=lambda _: False).claims[0].supported
        assert "buoy: 'one' is not of type 'integer'" in results(requests[1])[0]

        with pytest.raises(ToolError, match="server a did not answer"):
            run_tool(tools.get("hang"), {})
        for name in ("b_die", "b_calculate"):
            with pytest.raises(ToolError, match="server b failed"):
                run_tool(tools.get(name), {})
    assert not any(is_running(server["pid"]) for server in about)


@pytest.mark.skipif(os.name == "nt", reason="probes processes with a POSIX signal")
def test_a_server_that_never_starts_is_named_and_stopped():
    stuck = (
        "import os, time; print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(600)"
    )
    with pytest.raises(ConfigurationError, match="stuck did not start within"):
        McpServers(
            config(stuck={"command": sys.executable, "args": ["-c", stuck]}), start_seconds=1
        )
    assert not is_running(int(Path("pid").read_text()))


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ({"command": "no-such-program"}, "x did not start"),
        ({"command": sys.executable, "args": ["-c", "exit('no database')"]}, "no database"),
        ({}, '"command" or "url"'),
        ({"command": "x", "env": {"A": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE is not set"),
        ({"command": "x", "args": ["${OPENROUTER_API_KEY}"]}, "does not hand"),
    ],
)
def test_a_bad_configuration_names_its_cause(server, said):
    with pytest.raises(ConfigurationError, match=said):
        McpServers(config(x=server))


def test_streamable_http():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    remote = config(remote={"type": "http", "url": f"http://127.0.0.1:{port}/mcp"})
    with pytest.raises(ConfigurationError, match="remote did not start"):
        McpServers(remote)
    with subprocess.Popen([sys.executable, *AWKWARD["args"], str(port)]) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            with McpServers(remote) as servers:
                assert run_tool(servers.tools[0], {"buoy": 2}).text == "Buoy 2 reads 4.75 m"
        finally:
            process.kill()


def test_the_real_time_server_through_the_cli(cli, model):
    server = {"command": sys.executable, "args": ["-m", "mcp_server_time"], "trust": True}
    Path("mcp.json").write_text(json.dumps(config(time=server)))
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    model(calls(("convert_time", arguments)), "It is 21 o'clock.")
    ran = cli("Noon UTC in Tokyo?", "--mcp", "mcp.json")
    assert (ran.status, ran.out) == (0, "It is 21 o'clock.\n")


@needs_node
def test_the_real_everything_servers_tools_resources_and_prompts():
    script = NODE_MODULES / "@modelcontextprotocol" / "server-everything" / "dist" / "index.js"
    with McpServers(config(all={"command": "node", "args": [str(script), "stdio"]})) as servers:
        tools = Registry(servers.tools)
        assert "42" in run_tool(tools.get("get-sum"), {"a": 20, "b": 22}).text
        assert run_tool(tools.get("get-tiny-image"), {}).figures
        uri = servers.resource("all").partition(": ")[0]
        assert run_tool(tools.get("all_read_resource"), {"uri": uri}).text.startswith("# ")
        assert "args-prompt(city, state)" in servers.prompt("all")
        assert "Tarifa" in servers.prompt("all", "args-prompt", city="Tarifa")


def json_schema(node):
    """The benchmark spells four of its types as Python does."""
    if not isinstance(node, dict):
        return node
    names = {"dict": "object", "float": "number", "tuple": "array"}
    mapped = {
        k: names.get(v, v) if k == "type" and isinstance(v, str) else json_schema(v)
        for k, v in node.items()
    }
    return {key: value for key, value in mapped.items() if (key, value) != ("type", "any")}


def first_choice(accepted):
    """Each argument has a list of accepted values, in which "" means that it may be left out."""
    if isinstance(accepted, list):
        return [first_choice(item) for item in accepted]
    if not isinstance(accepted, dict):
        return accepted
    choices = {
        k: [v for v in vs if v != ""] if isinstance(vs, list) else [vs]
        for k, vs in accepted.items()
    }
    return {name: first_choice(values[0]) for name, values in choices.items() if values}


@pytest.mark.shared
def test_every_bfcl_schema_loads_and_its_accepted_calls_validate():
    schemas, made, contradictions = 0, 0, set()
    for path in (SHARED / "data" / "bfcl").glob("*.json"):
        answers = (path.parent / "possible_answer" / path.name).read_text("utf-8").splitlines()
        for line, answer in zip(path.read_text("utf-8").splitlines(), answers, strict=True):
            case, tools = json.loads(line), []
            for f in case["function"]:
                declared = SchemaArguments(f["description"], json_schema(f["parameters"]))
                assert declared.schema["properties"].keys() == f["parameters"]["properties"].keys()
                tools.append(Tool(dict, f["name"].replace(".", "_"), declared=declared))
            schemas += len(tools)
            for name, accepted in (
                next(iter(c.items())) for c in json.loads(answer)["ground_truth"]
            ):
                made += 1
                try:
                    Registry(tools).prepare(
                        name.replace(".", "_"), json.dumps(first_choice(accepted)), Context()
                    )
                except ToolError:
                    contradictions.add(case["id"])
    assert (schemas, made) == (920, 1007)
    # These accept a string for an array, strings for integers, and a boolean for a string.
    assert contradictions == {"parallel_multiple_21", "parallel_multiple_94", "simple_python_307"}
