"""Whole-process time and memory for questions on large tables, beside pandas.

python -m tests.benchmarks.tables [--rows 10000000] [--repeats 3] [--only ks]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Each child reports its answer and its own peak memory, which only Linux tells this way.
REPORT = """
import json, re, sys
status = open("/proc/self/status").read() if sys.platform == "linux" else ""
peak = re.search(r"VmHWM:\\s*(\\d+)", status)
print(json.dumps([float(answer), int(peak[1]) / 1024 if peak else 0]))
"""
START = "from inquiro.tools import Context, attach, run_tool\ncontext = Context(attach({path!r}))\n"
OUR_KS = """
a, b = (dict(table="t", column="value", where=f"grp = '{{g}}'") for g in "ab")
answer = run_tool("ks_test", dict(sample_a=a, sample_b=b), context).data["statistic"]
"""
THEIR_KS = """
import pandas, scipy.stats
t = pandas.read_csv({path!r})
answer = scipy.stats.ks_2samp(t.value[t.grp == "a"], t.value[t.grp == "b"]).statistic
"""
OUR_MEAN = """
sql = "SELECT avg(other) FROM t WHERE grp = 'c'"
answer = run_tool("query_data", dict(sql=sql), context).data["rows"][0][0]
"""
THEIR_MEAN = "import pandas\nt = pandas.{reader}\nanswer = t.other[t.grp == 'c'].mean()"
# Title: file name, share of the rows, DuckDB's options for writing it, pandas' call for reading it.
OTHER_FILES = {
    "CSV of 1,000 rows": ("t.csv", None, "", "read_csv({path!r})"),
    "JSON Lines": ("t.jsonl", 0.1, "(FORMAT json)", "read_json({path!r}, lines=True)"),
    "columns separated by spaces": (
        "t.txt",
        0.1,
        "(DELIMITER ' ')",
        "read_csv({path!r}, sep=r'\\s+')",
    ),
}


def write(path, rows, options=""):
    import duckdb

    path.parent.mkdir()
    select = (
        "SELECT i AS id, ['a', 'b', 'c'][1 + (hash(i) % 3)::INT] AS grp, "
        "hash(i, 1) % 100000000 / 1e6 AS value, hash(i, 2) % 10000 / 1e4 AS other "
        f"FROM range({rows}) AS t(i)"
    )
    duckdb.execute(f"SET enable_progress_bar = false; COPY ({select}) TO '{path}' {options}")


def measure(script, home):
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", script + REPORT],
        env=os.environ | {"INQUIRO_HOME": home},
        stdout=subprocess.PIPE,
        check=True,
    )
    return time.perf_counter() - start, *json.loads(done.stdout)


def compare(title, path, ours, theirs, repeats):
    """Print the best of some runs each, taken in turn. The first question starts with no cache."""
    ours, theirs = (script.format(path=str(path)) for script in (START + ours, theirs))
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as home:
            runs.append([measure(script, home) for script in (ours, ours, theirs)])
    first, again, peer = map(min, zip(*runs, strict=True))
    if abs(first[1] - peer[1]) > 1e-9 * abs(peer[1]):
        raise SystemExit(f"{title}: {first[1]} differs from pandas' {peer[1]}")
    cells = " | ".join(
        f"{seconds:.2f} s, {peak:.0f} MB" for seconds, _, peak in (first, again, peer)
    )
    print(f"| {title} | {cells} | {peer[0] / first[0]:.1f}x |", flush=True)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["ks", "means"])
    given = parser.parse_args(arguments)
    print(
        "| Question | First time | Again | pandas | Speed-up, first time |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        if given.only != "means":
            write(path := Path(folder, "ks", "t.csv"), given.rows)
            compare(f"KS test, CSV of {given.rows:,} rows", path, OUR_KS, THEIR_KS, given.repeats)
        for title, (name, share, options, reader) in OTHER_FILES.items():
            if given.only != "ks":
                rows = int(given.rows * share) if share else 1000
                write(path := Path(folder, title, name), rows, options)
                title = f"A mean, {title}" + f", {rows:,} rows" * bool(share)
                compare(title, path, OUR_MEAN, THEIR_MEAN.format(reader=reader), given.repeats)


if __name__ == "__main__":
    main(sys.argv[1:])
