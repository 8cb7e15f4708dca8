"""Run the questions against models: `python -m tests.evals MODEL...`."""

import argparse
import itertools
import json
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import patch

from tqdm import tqdm

from inquiro.agent import Agent, InquiroError, Limits
from inquiro.backends import choose_backend
from inquiro.tools import BUILTIN
from tests.evals.material import PAPERS, PLANTS
from tests.evals.scoring import QUESTIONS, is_right, table
from tests.support.arxiv import Arxiv, environment
from tests.support.server import serve

# The others reach the live web, or would carry one run's notes into the next.
OFFLINE = [n for n, module in BUILTIN.items() if module not in ("web", "weather", "memory", "ask")]


def parse(argv):
    parser = argparse.ArgumentParser("python -m tests.evals", description=__doc__)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument(
        "--tools", nargs="+", default=["all", "none"], help="each: all, none or a,b"
    )
    parser.add_argument("--only", default="", help="a pattern for the questions' ids or kinds")
    parser.add_argument("--system", type=Path, help="a file with another system prompt")
    parser.add_argument("--reply-tokens", type=int, default=4096)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=8, help="runs at once")
    parser.add_argument("--log", type=Path, default=Path("evals.jsonl"), help="finished runs")
    return parser.parse_args(argv)


def attempt(job, backend, options, plants):
    question = QUESTIONS[job["id"]]
    tools = {"all": OFFLINE, "none": []}.get(job["tools"], job["tools"].split(","))
    files, text = [plants] if question.get("table") else [], job["wording"]
    if files and not tools:  # to be fair to a model that cannot open the file
        files, text = [], f"The table plants:\n{PLANTS}\n{text}"
    limits = Limits(steps=options.steps, reply_tokens=options.reply_tokens)
    result = Agent(backend, tools, files, limits=limits, system=job["system"]).run(text)
    return job | {
        "kind": question["kind"],
        "answer": result.answer,
        "stop_reason": result.stop_reason,
        "message": result.message,
        "right": result.stop_reason == "answered"
        and is_right(question, job["wording"], result.answer),
        "unsupported": len(result.unsupported),
        "steps": result.steps,
        "tokens": result.usage.tokens,
        "cost": result.usage.cost,
    }


def jobs_of(options):
    shared = {
        "system": options.system and options.system.read_text("utf-8"),
        "limits": [options.steps, options.reply_tokens],
    }
    return [
        {"model": model, "tools": tools, "id": id, "wording": wording} | shared
        for model, tools, (id, question) in itertools.product(
            options.models, options.tools, QUESTIONS.items()
        )
        for wording in question["wordings"]
        if re.search(options.only, f"{id} {question['kind']}")
    ]


def key(row):
    return json.dumps([row[name] for name in ("model", "tools", "wording", "system", "limits")])


def logged(log):
    """The finished runs. One that ended in an error says nothing of the model, and is run again."""
    rows = {}
    for line in log.read_text("utf-8").splitlines() if log.exists() else ():
        with suppress(ValueError):  # a line that an interruption tore
            if (row := json.loads(line))["stop_reason"] != "error":
                rows[key(row)] = row
    return rows


def main(argv=None):
    options = parse(argv)
    jobs, rows = jobs_of(options), logged(options.log)
    backends = {model: choose_backend(model) for model in options.models}
    with ExitStack() as stack:
        home, arxiv = (
            stack.enter_context(tempfile.TemporaryDirectory()),
            stack.enter_context(serve(Arxiv(PAPERS))),
        )
        stack.enter_context(patch.dict(os.environ, environment(arxiv), INQUIRO_HOME=home))
        (plants := Path(home, "plants.csv")).write_text(PLANTS)
        log = stack.enter_context(options.log.open("a", encoding="utf-8"))
        pool = ThreadPoolExecutor(options.jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        running = [
            pool.submit(attempt, j, backends[j["model"]], options, plants)
            for j in jobs
            if key(j) not in rows
        ]
        for future in tqdm(as_completed(running), total=len(running), disable=None):
            row = rows[key(future.result())] = future.result()
            print(f"\n{json.dumps(row)}", end="", file=log, flush=True)
    wanted = [rows[key(job)] for job in jobs]
    print(table(wanted))
    if errors := [row["message"] for row in wanted if row["stop_reason"] == "error"]:
        print(f"\n{len(errors)} runs ended in an error and count as wrong. The first: {errors[0]}")


if __name__ == "__main__":
    try:
        main()
    except InquiroError as error:
        sys.exit(str(error))
