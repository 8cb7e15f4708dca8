import json
import os
import subprocess
from pathlib import Path

import pytest

from inquiro.backends import scripted
from tests.support.cli import COMMAND
from tests.support.model import KS_CALL, KS_QUESTION, A, B, calls, results
from tests.support.server import Response

TOOLS = '''
import time
from os.path import join
from inquiro.tools import tool

def add(a: int, b: int) -> int:
    """Add two numbers."""
    print("adding")
    return a + b

@tool(needs_approval=True)
def send(to: str) -> str:
    with open("sent.txt", "a") as file:
        file.write(to)
    return "sent"

@tool(timeout=0.1)
def hang() -> None:
    time.sleep(600)

def _helper(): ...
'''


@pytest.fixture(autouse=True)
def users_own_modules(isolated):
    Path("tools.py").write_text(TOOLS)
    Path("agent.py").write_text("raise SystemExit('the user\\'s agent.py was imported')")


def test_a_pipe_gets_only_the_final_answer(cli, model):
    model(scripted("Let me see.", KS_CALL), "p = 0.03", scripted("p = 0.00074", prompt_tokens=1200))
    ran = cli(KS_QUESTION)
    assert (ran.status, ran.out) == (0, "p = 0.00074\n")
    for words in (
        "> ks_test",
        "D = 0.8888889",
        "1 of 1 claim found",
        "3 steps, 1,200 tokens, cost unknown",
    ):
        assert words in ran.err
    assert "\x1b" not in ran.err and "Let me see" not in ran.err


def test_what_fails_is_marked_and_escape_codes_stay_text(cli, model):
    model(*["\x1b]0;title\x07It is 21.5.\x9b\ud83d"] * 2)
    ran = cli("Mean?", "--tools", "calculate")
    assert "\\x1b]0" in ran.out and "21.5 [unsupported].\\x9b\ufffd" in ran.out
    assert "21.5: it is not in the evidence" in ran.err and "\x1b" not in cli("show", "last").out


def test_json(cli, model):
    model(calls(("add", {"a": 20, "b": 22})), "42")
    ran = cli("20 + 22?", "--tools", "tools.py", "--json")
    printed = json.loads(ran.out)
    assert (printed["answer"], printed["stop_reason"], printed["usage"]["cost"]) == (
        "42",
        "answered",
        None,
    )
    assert (
        printed["claims"][0].items() >= {"text": "42", "kind": "number", "supported": True}.items()
    )
    assert json.loads(cli("show", printed["run_id"], "--as", "json").out) == printed
    assert f"{printed['run_id']}  answered        20 + 22?" in cli("show").out
    assert "Everything matches" in cli("replay", printed["run_id"]).out


def test_continue_resumes_with_the_same_model_tools_and_files(cli, model):
    Path("data.csv").write_text("x\n1\n")
    requests = model(calls(("add", {"a": 1, "b": 2})), "So far.", "Done.", "More.")
    first = cli(
        "Go.", "-m", "mine", "--tools", "tools.py,query_data", "-f", "data.csv", "--max-steps", 2
    )
    assert first.status == 1 and "step_limit" in first.err and "inquiro --continue" in first.err
    assert (cli("--continue").out, cli("--continue", "And then?").out) == ("Done.\n", "More.\n")
    for request in requests:
        assert request["model"] == "mine"
        assert [t["function"]["name"] for t in request["tools"]] == [
            "send",
            "hang",
            "add",
            "query_data",
        ]
    assert requests[-1]["messages"][-1]["content"] == "And then?"


def test_approvals_and_questions_wait_for_another_process(cli, model):
    sends = calls(*(("send", {"to": to}) for to in "abc"))
    requests = model(sends, calls(("ask_user", {"question": "Which city?"})), "Done.")
    assert "Waiting for approval of: send" in cli("Send.", "--tools", "tools.py,ask_user").err
    assert cli("--continue", "--deny", "Not a.").status == 1
    assert cli("--continue", "--edit", '{"to": "x"}').status == 1
    assert "Which city?" in cli("--continue", "--yes").err
    assert cli("--continue", "Tarifa").out == "Done.\n"
    assert (Path("sent.txt").read_text(), results(requests[-1])[-1]) == ("xc", "Tarifa")


def test_an_edited_record_cannot_be_continued(cli, model):
    model("Hello.")
    cli("Hello", "--tools", "none")
    (path,) = Path(os.environ["INQUIRO_HOME"]).glob("runs/*.jsonl")
    path.write_text(path.read_text().replace('"tools": "none"', '"tools": "agent.py"'))
    assert "not trusted" in cli("--continue", "More?").err


def test_tool_runs_with_no_model(cli):
    printed = json.loads(cli("tool", "ks_test", json.dumps({"sample_a": A, "sample_b": B})).out)
    assert list(printed) == ["text", "data", "sources"]
    assert printed["data"]["p_value"] == pytest.approx(0.00074044, rel=1e-4)
    assert "search_arxiv" in cli("tool").out and "expression" in cli("tool", "calculate").out
    assert (
        json.loads(cli("tool", "add", '{"a": 1, "b": 2}', "--tools", "tools.py").out)["data"] == 3
    )


@pytest.mark.parametrize(
    ("argv", "status", "said"),
    [
        ([], 2, "ask a question"),
        (["Hello"], 2, "OPENROUTER_API_KEY"),
        (["Hello", "-f", "absent.csv"], 2, "absent.csv"),
        (["Hello", "--tools", "absent.py"], 2, "no such file"),
        (["Hello", "--max-steps", "0"], 2, "steps"),
        (["--continue"], 2, "No saved run"),
        (["show", "nothing"], 2, "No saved run"),
        (["replay", "./tools.py"], 2, "not an Inquiro run"),
        (["tool", "nothing"], 2, "no tool"),
        (["tool", "calculate", "{"], 2, "JSON"),
        (["tool", "calculate", '{"expression": "9**9**9"}'], 1, "too large"),
    ],
)
def test_mistakes_get_a_message_and_a_status(cli, argv, status, said):
    ran = cli(*argv)
    assert (ran.status, ran.out) == (status, "") and said in ran.err


def test_a_bad_key_is_a_configuration_error(cli, model):
    model(Response({"error": {"message": "No auth"}}, 401))
    assert cli("Hello").status == 2


def test_a_hanging_tool_does_not_block_exit(model):
    model(calls(("hang", {})), "Gave up.")
    done = subprocess.run(
        [*COMMAND, "Go.", "--tools", "tools.py"], capture_output=True, timeout=120
    )
    assert (done.returncode, done.stdout.strip()) == (0, b"Gave up.")


@pytest.mark.parametrize(
    "argv", [["--help"], ["show"], ["tool", "calculate", '{"expression": "1+1"}']]
)
def test_short_commands_import_nothing_heavy(argv):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [*COMMAND, *argv], capture_output=True, text=True, env=environment, check=True
    )
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "argparse" in imported and not imported & {"openai", "numpy", "duckdb", "httpx2", "pint"}
