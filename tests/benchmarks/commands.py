"""Short commands beside `import openai`, and each export, resume and replay at two sizes."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from statistics import median

from inquiro.agent import Limits, Result, replay
from inquiro.agent.views import FORMATS
from inquiro.tools import tool
from tests.support.cli import COMMAND
from tests.support.model import calls, play


def milliseconds(work, rounds=5):
    samples = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        samples.append(time.perf_counter() - start)
    return f"{median(samples) * 1e3:.0f}"


def process(*argv):
    return milliseconds(lambda: subprocess.run(argv, check=True, capture_output=True))


def long_run(steps):
    """Each step reads 5 kB and makes a calculation, and the answer has two claims for each."""
    rng = random.Random(steps)
    levels = [round(rng.uniform(0, 99), 3) for _ in range(steps)]
    read = tool(lambda n: f"The level is {levels[n]}. " + "Some words follow. " * 260, name="read")
    turns = [
        calls(("read", {"n": n}), ("calculate", {"expression": f"{x} * 2"}))
        for n, x in enumerate(levels)
    ]
    answer = " ".join(f"One level was {x}, and twice that is {2 * x}." for x in levels)
    agent, _ = play(
        *turns,
        answer,
        *["More."] * 5,
        tools=[read, "calculate"],
        limits=Limits(steps=steps + 9),
        record=True,
    )
    result = agent.run("Levels?")
    assert result.stop_reason == "answered" and not result.unsupported
    return agent, result.run_id


def timings(steps):
    agent, run = long_run(steps)
    rows = {
        f"show --as {name}": (
            lambda name=name: Result.load(run).export(name),
            ("show", run, "--as", name),
        )
        for name in FORMATS
    } | {"replay": (lambda: replay(run), ("replay", run))}
    timed = {
        name: f"{milliseconds(work)} / {process(*COMMAND, *argv)}"
        for name, (work, argv) in rows.items()
    }
    return timed | {"resume, with a follow-up": milliseconds(lambda: agent.run("And?", after=run))}


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["INQUIRO_HOME"] = home
        small, large = timings(10), timings(100)
        print("| Command | ms |\n|---|---|")
        print(f"| python -c 'import openai' | {process(sys.executable, '-c', 'import openai')} |")
        for argv in (
            ["--help"],
            ["show"],
            ["tool", "calculate", json.dumps({"expression": "2^10"})],
        ):
            print(f"| inquiro {' '.join(argv[:2])} | {process(*COMMAND, *argv)} |")
        print("\n| Import / CLI, ms | 10 steps | 100 steps |\n|---|---|---|")
        print("\n".join(f"| {name} | {small[name]} | {large[name]} |" for name in small))


if __name__ == "__main__":
    main()
