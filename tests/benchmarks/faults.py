"""Seeded runs against a loopback model that misbehaves at random: `faults [RUNS]`."""

import gc
import json
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from inquiro.agent import Agent, Limits, Replied, Result, TextDelta, TextReset
from inquiro.backends import OpenRouter, scripted
from inquiro.tools import tool
from tests.support.model import assert_strict, calls, delta, sse
from tests.support.server import Response, serve

LIMITS = Limits(steps=6, cost=0.05, seconds=2, tool_seconds=0.2)


def drip(body, over, pause):
    for start in range(0, len(body), 40):
        yield body[start : start + 40]
        over.wait(pause)


def hang_up(body):
    yield body[: len(body) // 2]
    raise ConnectionError


def misbehave(rng, over):
    write = ("write", {"token": rng.getrandbits(60)})
    same_id = {"id": "same", "function": {"name": "read", "arguments": '{"key": 1}'}}
    error = {"error": {"code": 502, "message": "overloaded"}}
    bodies = [
        *[scripted("It is done.", cost=0.001), calls(("read", {"key": rng.randrange(9)}), write)]
        * 4,
        *(scripted("p = 0.03", write), scripted("It is 21.5 (arXiv:2401.99999)."), scripted("")),
        *(scripted("It was cut", finish="length"), sse(delta("length", reasoning="Hmm"))),
        *(calls(("read", '{"key": ')), calls(("read", "")), calls(("", {})), calls(("huge", {}))),
        *(calls(("read", {"key": 1}), ("boom", {}), write), calls(("hang", {})), error, b"<html>"),
        *(sse(delta("tool_calls", tool_calls=[same_id | {"index": n} for n in range(2)])), b""),
        *(sse(delta(content="Half"), error), sse(delta(content="Half"))),
        *(sse(delta("content_filter", refusal="No.")), scripted("", write, cost=0.05)),
        *(hang_up(calls(write, write)), drip(calls(write), over, rng.choice([0.01, 30]))),
    ]
    statuses = [Response(error, status, {"Retry-After": "0"}) for status in (429, 500, 503)]
    too_long = Response({"error": {"message": "maximum context length"}}, 400)
    return rng.choice([*map(Response, bodies), *statuses, too_long])


def one_run(agent, seed):
    start, text = time.monotonic(), ""
    for event in agent.stream(f"Task {seed}"):
        if isinstance(event, TextDelta | TextReset):
            text = text + event.text if isinstance(event, TextDelta) else ""
    result, seconds = event, time.monotonic() - start
    replies = [turn.reply for turn in result.all(Replied)]
    true_if = {
        "answered": lambda: (
            replies[-1].finish == "stop" and result.answer and not replies[-1].calls
        ),
        "step_limit": lambda: result.steps == LIMITS.steps,
        "cost_limit": lambda: sum(reply.usage.cost or 0 for reply in replies) >= LIMITS.cost,
        "time_limit": lambda: seconds >= LIMITS.seconds,
        "repeating": lambda: max(Counter(call.output.text for call in result.calls).values()) >= 3,
        "cut_off": lambda: replies[-1].finish == "length",
        "refused": lambda: replies[-1].finish == "refused",
        "error": lambda: result.message,
    }
    assert true_if[result.stop_reason]() and result.steps <= LIMITS.steps and text == result.answer
    assert Result.load(result.path).events == result.events
    return result.stop_reason, seconds


def soak(runs, folder):
    """Assert what must hold of every run; return the stop reasons and the longest time."""
    over, written, turns = threading.Event(), Counter(), Counter()

    def respond(seen):
        task = json.loads(seen.body)["messages"][1]["content"]
        turns[task] += 1
        return misbehave(random.Random(f"{task} {turns[task]}"), over)

    tools = [
        tool(lambda key: f"value {key}", name="read", read_only=True),
        tool(lambda token: written.update([token]), name="write"),
        tool(lambda: 1 / 0, name="boom"),
        tool(lambda: over.wait(), name="hang", read_only=True),
        tool(lambda: "x" * 5_000_000, name="huge"),
    ]
    with serve(respond) as server, ThreadPoolExecutor(20) as pool:
        agent = Agent(OpenRouter(base_url=server.url), tools, limits=LIMITS, record=folder)
        try:
            endings = list(pool.map(lambda seed: one_run(agent, seed), range(runs)))
        finally:
            over.set()
            agent.backend.close()
    for seen in server.requests:
        assert_strict(json.loads(seen.body)["messages"])
    assert set(written.values()) == {1}
    return Counter(reason for reason, _ in endings), max(seconds for _, seconds in endings)


def main(runs=1000):
    def leftovers():
        gc.collect()
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        return len(list(Path("/proc/self/fd").iterdir())), threading.active_count(), len(children)

    with tempfile.TemporaryDirectory() as folder:
        os.environ["INQUIRO_HOME"] = folder
        tempfile.tempdir = tempfile.mkdtemp(dir=folder)
        before = leftovers()
        reasons, longest = soak(runs, Path(folder, "runs"))
        time.sleep(1)
        left = [now - then for now, then in zip(leftovers(), before, strict=True)]
        print(f"{runs} runs: {dict(reasons.most_common())}")
        print(f"Longest: {longest:.2f} s, under a limit of {LIMITS.seconds} s")
        print(f"Descriptors, threads and processes left: {left}")
        print(f"Temporary files left: {len(list(Path(tempfile.tempdir).iterdir()))}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
