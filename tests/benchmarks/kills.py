"""Runs of the CLI, each killed at a random moment and then continued: `kills [RUNS]`."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from inquiro.agent import CallFinished, Result
from inquiro.backends import scripted
from tests.support.cli import COMMAND
from tests.support.model import assert_strict, calls, results
from tests.support.server import Response, serve

WRITES = 6
TOOLS = """
import time
def write(n: int) -> str:
    time.sleep(0.004)
    with open("effects.txt", "a") as file:
        print(n, file=file)
    time.sleep(0.004)
    return "written"
"""


def respond(seen):
    body = json.loads(seen.body)
    assert_strict(body["messages"])
    done = len(results(body))
    time.sleep(0.005)
    more = calls(("write", {"n": done}), ("write", {"n": done + 1}))
    return Response(more if done < WRITES else scripted("Done."))


def one_run(rng, server, folder):
    """Returns the kind of event after which the run was killed."""
    (folder / "tools.py").write_text(TOOLS)
    environment = os.environ | {"INQUIRO_BASE_URL": server.url, "INQUIRO_HOME": str(folder)}
    options = {
        "cwd": folder,
        "env": environment,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
    }
    asked = len(server.requests)
    with subprocess.Popen([*COMMAND, "Write.", "--tools", "tools.py"], **options) as process:
        while len(server.requests) == asked and process.poll() is None:
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.08))
        process.kill()
    (path,) = folder.glob("runs/*.jsonl")
    before = Result.load(path).events
    subprocess.run([*COMMAND, "--continue"], check=True, **options)
    result = Result.load(path)
    effects = Counter(map(int, (folder / "effects.txt").read_text().split()))
    finished = {
        json.loads(c.call.arguments)["n"] for c in result.all(CallFinished) if c.status == "ok"
    }
    assert result.answer == "Done." and result.events[: len(before)] == before
    assert set(effects.values()) == {1} and finished <= set(effects) and len(finished) >= WRITES - 1
    return type(before[-1]).__name__


def soak(runs):
    with serve(respond) as server, tempfile.TemporaryDirectory() as root:
        folders = (Path(tempfile.mkdtemp(dir=root)) for _ in range(runs))
        return Counter(
            one_run(random.Random(n), server, folder) for n, folder in enumerate(folders)
        )


def main(runs=100):
    print(f"{runs} runs resumed and finished. Killed after: {dict(soak(runs).most_common())}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
