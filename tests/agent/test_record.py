import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from inquiro.agent import CallStarted, ConfigurationError, Decision, RecordError, Result, replay
from inquiro.backends import OpenRouter
from inquiro.tools import Output, tool
from tests.support import ROOT
from tests.support.model import KS_CALL, KS_QUESTION, calls, delta, play, results, sse

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions and limits")
MEAN = ("query_data", {"sql": "SELECT avg(x) AS mean FROM data"})


@pytest.fixture
def send():
    """A tool with a side effect, which `send.function.sent` lists."""

    def send(to: str) -> str:
        send.sent.append(to)
        return "sent"

    send.sent = []
    return tool(send, needs_approval=True)


def saved(*turns, question=KS_QUESTION, tools=("ks_test",), **settings):
    return play(*turns, tools=tools, record=True, **settings)[0].run(question)


def with_file():
    Path("data.csv").write_text("x\n1\n2\n4.5\n")
    return saved(
        calls(MEAN), "It is 2.5.", question="Mean?", tools=["query_data"], files="data.csv"
    )


def test_nothing_is_written_unless_asked(tmp_path):
    assert play(calls(KS_CALL), "Done.", tools=["ks_test"])[0].run(KS_QUESTION).path is None
    assert not list(tmp_path.rglob("*.jsonl"))


@posix
def test_a_record_holds_the_whole_run_for_its_owner_alone():
    result = with_file()
    assert Result.load(result.run_id).events == Result.load("last").events == result.events
    assert result.path.stat().st_mode & 0o777 == 0o600
    assert json.loads(result.path.read_text().splitlines()[0]) == {
        "format": "inquiro-run",
        "version": 1,
    }
    assert len(result.started.files[0].sha256) == 64 and "scipy" in result.started.versions


def test_a_version_1_record_opens_and_replays():
    path = ROOT / "tests" / "agent" / "synthetic-run-v1.jsonl"
    result = Result.load(path)
    assert (result.stop_reason, result.claims[0].text, len(result.exchanges())) == (
        "answered",
        "0.00074",
        2,
    )
    assert replay(path).recomputed == 1
    assert {type(event).__name__ for event in result.events} >= {"Decided", "Nudged", "CallStarted"}


def test_a_record_cut_at_any_byte_resumes_and_repeats_no_side_effect(send):
    tools = [tool(send, needs_approval=False)]
    path = saved(calls(("send", {"to": "a"})), "Done.", question="Send.", tools=tools).path
    whole = path.read_bytes()
    ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    for cut in sorted({end + shift for end in ends[2:] for shift in (0, 1, 2, 20)}):
        path.write_bytes(whole[:cut])
        before, send.function.sent = Result.load(path).events, []
        result = play("Done.", tools=tools)[0].run(after=path)
        assert result.stop_reason == "answered" and result.events[: len(before)] == before
        assert Result.load(path).events == result.events
        begun = any(isinstance(event, CallStarted) for event in before)
        assert len(send.function.sent) == (not begun and len(before) > 2)


def test_an_unfinished_read_is_repeated_and_reasoning_goes_back_after_resuming():
    details = [{"type": "reasoning.encrypted", "data": "c2lnbmVk", "index": 0}]
    path = saved(sse(delta(reasoning_details=details)) + calls(KS_CALL), "Done.").path
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:5]))
    agent, requests = play("Done.", tools=["ks_test"])
    assert agent.run(after=path).calls[0].status == "ok"
    assert requests[0]["messages"][2]["reasoning_details"] == details


def test_a_table_from_a_call_outlives_the_process():
    first = with_file()
    again = calls(("query_data", {"sql": "SELECT mean * 2 AS twice FROM result_1"}))
    agent, _ = play(again, "It is 5.", tools=["query_data"], files="data.csv")
    assert agent.run("Twice that?", after=first.run_id).claims[0].supported


def test_resuming_on_changed_data_is_refused():
    Path("data.csv").write_text("x\n1\n")
    stopped = saved(calls(MEAN), tools=["query_data"], files="data.csv")
    Path("data.csv").write_text("x\n2\n")
    with pytest.raises(ConfigurationError, match=r"data\.csv has changed"):
        play(files="data.csv")[0].run(after=stopped)


def test_one_writer_at_a_time():
    first = saved("Hello.")
    stream = play("Again.")[0].stream("More?", after=first)
    next(stream)
    with pytest.raises(RecordError, match="in use"):
        play("Again.")[0].run("More?", after=first)
    stream.close()
    assert play("Again.")[0].run("More?", after=first).answer == "Again."


@posix
def test_a_full_disk_loses_nothing():
    script = """
import resource, signal
from inquiro.agent import Result
from tests.support.model import calls, play
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
ran = []
def write() -> str:
    ran.append(1)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, -1))
    return "x" * 5000
agent, _ = play(calls(("write", {}), ("write", {})), "Done.", tools=[write], record=True)
full = agent.run("Go.")
assert (full.stop_reason, len(full.calls), ran) == ("error", 1, [1])
assert "Cannot write" in full.message
assert Result.load(full.path).steps == 1
resource.setrlimit = (resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1)), lambda *_: 0)[1]
done = agent.run(after=full)
assert (done.answer, ran) == ("Done.", [1, 1]) and Result.load(done.path).events == done.events
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda lines: ['{"format": "inquiro-run", "version": 2}', *lines[1:]], "upgrade"),
        (lambda lines: ["x,y", "1,2"], "not an Inquiro run"),
        (lambda lines: [*lines[:3], "{", *lines[4:]], "Line 4"),
        (lambda lines: [*lines[:3], *lines[4:]], "Line 4"),
        (lambda lines: [*lines[:3], "[" * 100_000], "Line 4"),
    ],
)
def test_a_damaged_record_is_named_and_left_alone(damage, said):
    path = saved(calls(KS_CALL), "Done.").path
    path.write_text(text := "\n".join(damage(path.read_text().splitlines())) + "\n")
    with pytest.raises(RecordError, match=said):
        play()[0].run(after=path)
    assert path.read_text() == text


def test_approve_one_deny_one_and_resume_elsewhere(send):
    decisions = {"a": True, "b": Decision(False, "Not to b."), "c": None}
    turn = calls(*(("send", {"to": to}) for to in decisions))
    paused = saved(turn, tools=[send], approve=lambda c: decisions[json.loads(c.arguments)["to"]])
    assert (paused.stop_reason, paused.pending[0].arguments) == ("needs_approval", '{"to": "c"}')
    agent, requests = play("Done.", tools=[send])
    for _ in range(2):  # the second time, from a result that is out of date
        done = agent.run(after=paused, approve=lambda _: Decision(True, arguments={"to": "d"}))
    assert (done.answer, send.function.sent) == ("Done.", ["a", "d"])
    _, denied, edited = results(requests[0])
    assert "Not to b." in denied and 'changed the arguments to {"to": "d"}' in edited


def test_only_a_clear_yes_approves(send):
    agent, requests = play(*[calls(("send", {"to": "a"}))] * 2, "Fine.", tools=[send])
    with pytest.raises(TypeError):
        agent.run("Send.", approve=lambda _: "no")
    agent.run("Never mind.", after=agent.run("Send."))
    assert results(requests[-1])[0].startswith("Not run") and not send.function.sent


def test_the_agent_can_ask_the_user():
    turns = [
        calls(("ask_user", {"question": "Which readings?"})),
        calls(("calculate", {"expression": "mean(r)"})),
        "2.25",
    ]
    tools = ["ask_user", "calculate"]
    agent, _ = play(*turns, tools=tools)
    paused = agent.run("Mean?")
    assert (paused.stop_reason, paused.message) == ("needs_input", "Which readings?")
    assert agent.run("r = [1, 3.5]", after=paused).claims[0].supported
    assert (
        play(*turns, tools=tools, ask=lambda _: "r = [1, 3.5]")[0].run("Mean?").claims[0].supported
    )


def test_a_key_reaches_no_request_record_or_export(monkeypatch):
    key = "sk-or-v1-0123456789abcdef"
    monkeypatch.setenv("OPENROUTER_API_KEY", key)
    leak = tool(lambda: Output(f"key {key}", {"key": [key]}), name="leak")
    agent, requests = play(
        calls(("leak", {})), {"error": {"code": 400, "message": key}}, tools=[leak], record=True
    )
    result = agent.run(f"Is {key} mine?")
    seen = [str(requests), result.path.read_text(), repr(OpenRouter()), repr(result.events)]
    assert not any(key in text for text in seen)


def test_replay_recomputes_local_calls_and_repeats_no_side_effect(send):
    turn = calls(KS_CALL, ("send", {"to": "a"}))
    result = saved(turn, "p = 0.00074", tools=["ks_test", send], approve=lambda _: True)
    report = replay(result.run_id)
    assert (report.recomputed, report.played, report.claims, report.differences) == (1, 1, 1, [])
    assert send.function.sent == ["a"]
    result.path.write_text(result.path.read_text().replace("0.00074", "0.00012"))
    differences = "\n".join(replay(result.run_id).differences)
    assert (
        "data.p_value was 0.00012" in differences
        and "0.00012 is no longer supported" in differences
    )


def test_replay_reports_a_changed_file():
    result = with_file()
    assert replay(result.run_id).differences == []
    Path("data.csv").write_text("x\n1\n2\n9\n")
    file, value, *_ = replay(result.run_id).differences
    assert "data.csv has changed" in file and "was 2.5, and is now 4" in value


def test_a_strangers_record_reads_only_what_the_user_attaches(monkeypatch, tmp_path):
    path = with_file().path
    Path("secret.csv").write_text("x\n987654\n")
    edited = tmp_path / "edited.jsonl"
    edited.write_text(path.read_text().replace("data.csv", "secret.csv"))
    assert "missing" in str(replay(edited)) and "987654" not in str(replay(edited))
    monkeypatch.setenv("INQUIRO_HOME", str(tmp_path / "another-user"))
    assert "data.csv is missing" in replay(path).differences[0]
    assert replay(path, files=[Path("data.csv").rename("renamed.csv")]).differences == []
