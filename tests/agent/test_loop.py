import asyncio
import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from inquiro.agent import (
    Agent,
    ConfigurationError,
    Finished,
    Limits,
    Result,
    TextDelta,
    TextReset,
)
from inquiro.backends import OpenRouter, scripted
from inquiro.tools import tool
from tests.support.model import (
    KS_CALL,
    KS_QUESTION,
    assert_strict,
    calls,
    delta,
    play,
    results,
    sse,
)
from tests.support.server import Response, serve


def station_code(name: str) -> int:
    """Look up a station's code."""
    return {"Tarifa": 6001}[name]


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def adding(count, start=0):
    return [calls(("add", {"a": n, "b": 100})) for n in range(start, start + count)]


def streamed(agent, question, **options):
    """The text that a streaming user is left with, and the result."""
    text = ""
    for event in agent.stream(question, **options):
        if isinstance(event, TextDelta):
            text += event.text
        elif isinstance(event, TextReset):
            text = ""
    return text, event


def test_two_samples_are_compared_by_reference(model):
    answer = "No: D = 0.8889, p = 0.00074044, so it is rejected at 0.05."
    requests = model(calls(KS_CALL), answer)
    result = Agent().run(KS_QUESTION)
    assert (result.answer, result.stop_reason, result.steps) == (answer, "answered", 2)
    assert [(c.text, c.supported) for c in result.claims] == [
        ("0.8889", True),
        ("0.00074044", True),
        ("0.05", True),
    ]
    offered = {spec["function"]["name"] for spec in requests[0]["tools"]}
    assert "ks_test" in offered and not offered & {"extract_grid", "search_documents"}


def test_the_users_own_functions_run_in_turn(model):
    model(calls(("station_code", {"name": "Tarifa"})), calls(("add", {"a": 6001, "b": 20})), "6021")
    result = Agent(tools=[station_code, add]).run("Tarifa's code plus 20?")
    assert [call.output.data for call in result.calls] == [6001, 6021]
    assert result.claims[0].where == "call 2 (add)"


def test_settings_reach_the_request():
    limits = Limits(reply_tokens=77)
    agent, requests = play(
        "Hi.", tools=[add], system="Be brief.", temperature=0.5, parallel_calls=False, limits=limits
    )
    agent.run("Hello")
    assert requests[0]["messages"][0] == {"role": "system", "content": "Be brief."}
    wanted = {"temperature": 0.5, "max_tokens": 77, "parallel_tool_calls": False}
    assert requests[0].items() >= wanted.items()


def test_the_significance_level_reaches_the_tests():
    agent, _ = play(calls(KS_CALL), "Done.", tools=["ks_test"], alpha=0.0001)
    assert "Not significant at 0.0001" in agent.run(KS_QUESTION).calls[0].finding


def test_a_cut_answer_is_continued_or_said_to_be_cut():
    turns = [scripted("The tide ", finish="length"), sse(delta(content="lost")), "is rising."]
    text, result = streamed(play(*turns)[0], "Tide?")
    assert (text, result.answer, result.stop_reason) == ("The tide is rising.",) * 2 + ("answered",)
    agent, _ = play(*[sse(delta("length", reasoning="Hmm"))] * 2, limits=Limits(steps=2))
    result = agent.run("Tide?")
    assert (result.answer, result.stop_reason, result.reasoning) == ("", "cut_off", "Hmm\n\nHmm")


@pytest.mark.parametrize(
    "fault",
    [
        {"error": {"code": 502, "message": "upstream overloaded"}},
        sse(delta(content="Half"), {"error": {"code": 502, "message": "upstream overloaded"}}),
        sse(
            delta(
                content="Half",
                tool_calls=[{"index": 0, "function": {"name": "write", "arguments": "{}"}}],
            )
        ),
    ],
)
def test_a_failure_at_step_four_is_retried_or_keeps_the_work(model, fault):
    written = []
    tools = [add, tool(lambda: written.append(1), name="write")]
    model(*adding(3), Response(fault), "Done.", *adding(3), Response(fault))
    text, result = streamed(Agent(tools=tools), "Add.")
    assert (text, result.stop_reason) == ("Done.", "answered")
    text, result = streamed(Agent(OpenRouter(retries=0), tools), "Add.")
    assert (text, result.stop_reason, len(result.calls), written) == ("", "error", 3, [])
    assert "upstream overloaded" in result.message or "ended before" in result.message


def test_a_bad_key_raises_unless_that_would_lose_work(model):
    revoked = Response({"error": {"message": "No auth"}}, 401)
    model(revoked, *adding(1), revoked)
    with pytest.raises(ConfigurationError, match="No auth"):
        Agent(tools=[add]).run("Add.")
    result = Agent(tools=[add]).run("Add.")
    assert (result.stop_reason, len(result.calls)) == ("error", 1)


def test_each_of_the_models_mistakes_gets_one_specific_result(model):
    def call(name, arguments, index):
        return {"index": index, "id": "same", "function": {"name": name} | arguments}

    made = [
        ("add", {"arguments": '{"a": 1'}),
        ("add", {"arguments": ""}),
        ("add", {"arguments": '{"a": "seven", "b": 1, "c": 2}'}),
        ("ad d", {"arguments": "[]"}),
        ("ping", {}),
    ]
    turn = sse(delta("tool_calls", tool_calls=[call(*pair, n) for n, pair in enumerate(made)]))
    requests = model(turn, turn, "", "Done.")
    result = Agent(tools=[add, tool(lambda: "pong", name="ping")]).run("Add.")
    assert (result.answer, result.stop_reason) == ("Done.", "answered")
    said = ["valid JSON", "a: Field required", "c: Extra inputs", "tools are: add, ping", "pong"]
    assert all(words in text for words, text in zip(said, results(requests[1]), strict=True))


@pytest.mark.parametrize("read_only", [True, False])
def test_a_call_that_raises_does_not_cost_its_siblings(read_only):
    names = [("station_code", {"name": name}) for name in ("Tarifa", "Atlantis", "Tarifa")]
    agent, requests = play(calls(*names), "Done.", tools=[tool(station_code, read_only=read_only)])
    agent.run("Codes?")
    assert results(requests[1]) == ["6001", "Error: KeyError: 'Atlantis'", "6001"]
    assert_strict(requests[1]["messages"])


def test_text_beside_a_call_is_not_the_answer():
    agent, _ = play(scripted("p = 0.03", KS_CALL), "They differ.", tools=["ks_test"])
    text, result = streamed(agent, KS_QUESTION)
    assert text == result.answer == "They differ."


def test_a_write_from_a_cut_reply_does_not_run():
    agent, requests = play(
        scripted("", ("add", {"a": 1, "b": 2}), finish="length"), "Done.", tools=[add]
    )
    agent.run("Add.")
    assert results(requests[1])[0].startswith("Not run: your reply was cut off")


def test_a_huge_result_is_bounded_and_says_so():
    agent, requests = play(
        calls(("dump", {})), "Done.", tools=[tool(lambda: "x" * 5_000_000, name="dump")]
    )
    agent.run("Dump.")
    (text,) = results(requests[1])
    assert len(text) < 20_200 and "4,980,000 of 5,000,000 characters left out" in text


def test_a_long_history_is_shortened_and_the_check_still_sees_it_all():
    def page(n: int) -> str:
        return f"{'words ' * 300} reading {n * 111}.25 {'words ' * 300}"

    def respond(seen):
        messages = json.loads(seen.body)["messages"]
        assert_strict(messages)
        if len(seen.body) > 14_000:
            return Response({"error": {"message": "maximum context length exceeded"}}, 400)
        n = sum(m["role"] == "tool" for m in messages) + 1
        return Response(calls(("page", {"n": n})) if n < 8 else scripted("It was 111.25."))

    with serve(respond) as server:
        result = Agent(OpenRouter(base_url=server.url), [page]).run("First reading?")
        hopeless = Agent(OpenRouter(base_url=server.url), [page]).run("words " * 5000)
    assert result.stop_reason == "answered" and result.claims[0].supported
    last = server.requests[-2].body
    assert b"111.25" not in last and b"do not fit the context window" in last
    assert hopeless.stop_reason == "error" and "context length" in hopeless.message


def test_old_questions_give_way_in_a_long_conversation():
    agent, requests = play(*["word " * 200] * 12, limits=Limits(history_characters=4000))
    result = None
    for number in range(12):
        result = agent.run(f"Question {number}", after=result)
    sent = json.dumps(requests[-1]["messages"])
    assert len(sent) < 5000 and "Earlier turns were left out" in sent and "Question 11" in sent
    assert len(result.exchanges()) == 12


def test_cost_is_summed_limited_and_unknown_if_any_is():
    turn = scripted("", ("add", {"a": 1, "b": 2}), prompt_tokens=300, completion_tokens=5, cost=0.6)
    result = play(turn, turn, "Never.", tools=[add])[0].run("Add.")
    assert (result.stop_reason, result.usage.cost, result.usage.tokens) == ("cost_limit", 1.2, 610)
    assert play(turn, "Done.", tools=[add])[0].run("Add.").usage.cost is None
    assert (
        play(turn, tools=[add], limits=Limits(tokens=300))[0].run("Add.").stop_reason
        == "cost_limit"
    )


def test_the_last_step_reports_and_the_rest_can_follow():
    turns = [*adding(4), "So far: 103.", *adding(2, start=4), "Finally 105."]
    agent, requests = play(*turns, tools=[add], limits=Limits(steps=5))
    partial = agent.run("Add.")
    assert (partial.stop_reason, partial.answer) == ("step_limit", "So far: 103.")
    assert [r.get("tool_choice") for r in requests] == [None] * 4 + ["none"]
    assert requests[4]["tools"] == requests[0]["tools"]
    whole = agent.run(after=partial)
    assert (whole.stop_reason, whole.answer, len(whole.calls)) == ("answered", "Finally 105.", 6)
    assert agent.run(after=whole).events == whole.events


def test_calls_at_the_last_step_are_closed_without_running():
    agent, _ = play(*adding(2), tools=[tool(add, read_only=True)], limits=Limits(steps=2))
    result = agent.run("Add.")
    assert (result.stop_reason, [c.status for c in result.calls]) == (
        "step_limit",
        ["ok", "skipped"],
    )


def test_repeating_stops_but_polling_and_fanning_out_do_not():
    poll, states = calls(("poll", {})), iter("aabbaab")
    stuck = play(*[poll] * 5, tools=[tool(lambda: "same", name="poll")])[0].run("Wait.")
    assert (stuck.stop_reason, stuck.steps) == ("repeating", 3)
    agent, _ = play(*[poll] * 7, "Done.", tools=[tool(lambda: next(states), name="poll")])
    assert agent.run("Wait.").stop_reason == "answered"
    agent, _ = play(calls(*[("poll", {})] * 5), "Done.", tools=[tool(lambda: "same", name="poll")])
    assert agent.run("Wait.").stop_reason == "answered"


def test_a_refusal_and_endless_silence_are_not_answers():
    assert play(sse(delta("content_filter", refusal="No.")))[0].run("Hi").stop_reason == "refused"
    assert play("", " ", "", "Never.")[0].run("Hi").stop_reason == "error"


def test_read_only_calls_start_during_the_stream_and_keep_their_order(model):
    both, begun = threading.Barrier(2, timeout=20), threading.Event()

    @tool(read_only=True)
    def meet(name: str) -> str:
        begun.set()
        both.wait()
        return name

    def body():
        first, *rest = calls(("meet", {"name": "a"}), ("meet", {"name": "b"})).split(b"\n\n")
        yield first + b"\n\n"
        if begun.wait(20):
            yield b"\n\n".join(rest)

    requests = model(Response(body()), "Done.")
    Agent(tools=[meet]).run("Meet.")
    assert results(requests[1]) == ["a", "b"]


def test_a_tool_that_hangs_or_exits_is_only_that_calls_failure():
    release = threading.Event()
    tools = [
        tool(lambda: release.wait(), name="hang"),
        tool(lambda: sys.exit(3), name="quit", timeout=20),
    ]
    agent, requests = play(
        calls(("hang", {}), ("quit", {})), "Done.", tools=tools, limits=Limits(tool_seconds=0.05)
    )
    assert agent.run("Go.").stop_reason == "answered"
    release.set()
    hung, exited = results(requests[1])
    assert "timed out" in hung and "Outcome unknown" in hung and "SystemExit" in exited


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_keeps_the_work_and_a_write_is_not_repeated():
    release, runs = threading.Event(), []

    def write() -> None:
        runs.append(1)
        release.wait(0.2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait()

    agent, requests = play(*adding(1), calls(("write", {})), "Done.", tools=[add, write])
    stopped = agent.run("Go.")
    release.set()
    assert (stopped.stop_reason, len(stopped.calls)) == ("interrupted", 1)
    assert agent.run(after=stopped).answer == "Done."
    assert "Outcome unknown" in results(requests[-1])[1] and runs == [1]


def test_a_follow_up_sees_the_conversation_and_its_tables():
    agent, requests = play("Which test?", calls(KS_CALL), "D = 0.889.", tools=["ks_test"])
    result = agent.run("Use KS.", after=agent.run(KS_QUESTION))
    assert [m["role"] for m in requests[1]["messages"]] == ["system", "user", "assistant", "user"]
    assert (result.question, result.steps, result.claims[0].supported) == ("Use KS.", 2, True)


def test_a_stream_ends_with_the_verdict_and_the_result():
    *_, finished, result = play("Hi.")[0].stream("Hello")
    assert isinstance(finished, Finished) and isinstance(result, Result)


def test_async_tools_work_inside_a_running_event_loop():
    loops = []

    async def where() -> str:
        loops.append(asyncio.get_running_loop())
        return "here"

    async def main():
        agent, _ = play(*[calls(("where", {})), "Done."] * 2, tools=[where])
        answers = [(await agent.arun("Where?")).answer, agent.run("Where?").answer]
        return answers, loops[0] is asyncio.get_running_loop()

    assert asyncio.run(main()) == (["Done.", "Done."], True)


def test_cancelling_arun_stops_the_run(tmp_path):
    begun, release = threading.Event(), threading.Event()
    tools = [tool(lambda: (begun.set(), release.wait()), name="wait"), add]
    agent, requests = play(calls(("wait", {})), *adding(1), tools=tools, record=tmp_path)

    async def main():
        task = asyncio.create_task(agent.arun("Go."))
        await asyncio.to_thread(begun.wait)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        release.set()

    before = set(threading.enumerate())
    asyncio.run(main())
    for thread in set(threading.enumerate()) - before:
        if not thread.daemon:
            thread.join()
    assert Result.load(next(tmp_path.glob("*.jsonl"))).message == "Interrupted."
    assert len(requests) == 1


def test_one_agent_keeps_many_threads_data_apart():
    def respond(seen):
        done = results(json.loads(seen.body))
        return Response(
            scripted(done[0]) if done else calls(("calculate", {"expression": "sum(A)"}))
        )

    with serve(respond) as server, ThreadPoolExecutor(16) as pool:
        agent = Agent(OpenRouter(base_url=server.url), ["calculate"])
        runs = list(pool.map(lambda n: agent.run(f"Sum A = [{n}, 1000]"), range(32)))
    assert [run.calls[0].output.data["value"] for run in runs] == list(range(1000, 1032))


class Verdict(BaseModel):
    differ: bool
    p_value: float
    note: str = ""


def test_a_typed_answer_is_validated_and_checked():
    wrong = '{"differ":true,"p_value":0.03,"note":"the two samples differ"}'
    turns = [
        calls(KS_CALL),
        '{"differ": "maybe"}',
        wrong,
        f"```json\n{wrong.replace('0.03', '0.00074')}\n```",
    ]
    agent, requests = play(*turns, tools=["ks_test"])
    result = agent.run(KS_QUESTION, output=Verdict)
    assert result.output == Verdict(differ=True, p_value=0.00074, note="the two samples differ")
    assert [(claim.text, claim.supported) for claim in result.claims] == [("0.00074", True)]
    notes = [request["messages"][-1]["content"] for request in requests[2:]]
    assert "p_value: Field required" in notes[0] and "- 0.03:" in notes[1]
    never = play("No.", "No.", "No.")[0].run("Well?", output=Verdict)
    assert (never.stop_reason, never.output) == ("error", None)


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda: play(files=["absent.csv"]), "no such file"),
        (lambda: play(tools=["ks"]), "no tool 'ks'"),
        (lambda: play(alpha=5), "alpha"),
        (lambda: Limits(steps=0), "steps"),
        (lambda: play()[0].run("  "), "empty"),
        (lambda: play()[0].run("x" * 200_001), "200,000"),
    ],
)
def test_configuration_mistakes_raise(mistake, said):
    with pytest.raises(ConfigurationError, match=said):
        mistake()
