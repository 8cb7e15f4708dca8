"""Running untrusted SQL: on the given files only, for a bounded time, in bounded memory.

DuckDB's memory limit does not cover strings and lists that a query builds, and an interrupt does
not stop one long function call. So SQL that could do either runs in a process of its own, which
ends itself when it grows too large.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from inquiro.base.errors import ToolError
from inquiro.tools.tables.engine import INTEGERS, NUMBERS, Connection, cause, connect, literal

SECONDS = 30
MEMORY = 2 << 30
MAX_CELL = 1000  # characters
_TOO_LARGE = 75  # the child's exit status
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")


@dataclass(frozen=True)
class Job:
    files: list[str]
    views: dict[str, str]  # SQL by name; each may read those before it
    sql: str
    rows: int | None  # how many to return; None for all, as arrays
    seconds: float
    memory: int


@dataclass(frozen=True)
class Result:
    names: list[str]
    types: list[str]
    values: list[Any]  # rows, or an array for each column
    count: int = 0  # of all rows, if `values` holds rows


def run(job: Job, *, tame: bool) -> Result:
    if tame:
        return _execute(job)
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            input=pickle.dumps(job),
            capture_output=True,
            env=environment,
            timeout=job.seconds,
        )
    except subprocess.TimeoutExpired:
        raise _too_slow(job) from None
    if child.returncode == _TOO_LARGE:
        raise _too_large(job)
    if child.returncode:
        last = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ToolError(f"The query's process failed (status {child.returncode}). {last[:300]}")
    result: Result | ToolError = pickle.loads(child.stdout)
    if isinstance(result, ToolError):
        raise result
    return result


def serve() -> None:
    """The child process: a job on standard input, its result on standard output."""
    job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_watch, args=(job,), daemon=True).start()
    result: Result | ToolError
    try:
        result = _execute(job)
    except ToolError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer, protocol=5)
    sys.stdout.flush()
    os._exit(0)  # a tidy exit takes longer than most queries


def _watch(job: Job) -> None:
    import psutil

    process, end = psutil.Process(), time.monotonic() + job.seconds + 5  # in case the parent died
    while process.memory_info().rss < job.memory and time.monotonic() < end:
        time.sleep(0.01)
    os._exit(_TOO_LARGE)


@contextmanager
def interrupted_at(db: Connection, deadline: float | None) -> Iterator[None]:
    """From `deadline` on, by `time.monotonic()`, whatever `db` runs is interrupted."""
    done = threading.Event()

    def watch(end: float) -> None:
        while not done.wait(max(end - time.monotonic(), 0.05)):
            db.interrupt()

    watcher = threading.Thread(
        target=watch, args=(deadline or time.monotonic() + 1e6,), daemon=True
    )
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _execute(job: Job) -> Result:
    try:
        with connect(job.memory * 3 // 4) as db, interrupted_at(db, time.monotonic() + job.seconds):
            db.execute(
                f"SET allowed_paths = [{', '.join(map(literal, job.files))}]; "
                "SET enable_external_access = false; SET lock_configuration = true"
            )
            for name, sql in job.views.items():
                db.sql(sql).create_view(name)
            return _fetch(db.sql(job.sql), job.rows)
    except duckdb.InterruptException:
        raise _too_slow(job) from None
    except (duckdb.OutOfMemoryException, MemoryError):
        raise _too_large(job) from None
    except duckdb.Error as error:
        raise ToolError(cause(error)) from None


def _fetch(relation: duckdb.DuckDBPyRelation, limit: int | None) -> Result:
    names, types = relation.columns, [str(kind) for kind in relation.types]
    if limit is None:
        return Result(names, types, list(relation.fetchnumpy().values()))
    if limit == 0:
        return Result(names, types, [])
    plain = ", ".join(_portable(f"#{place}", kind) for place, kind in enumerate(types, 1))
    rows = relation.limit(limit + 1).select(plain).fetchall()
    count = len(rows) if len(rows) <= limit else relation.aggregate("count(*)").fetchall()[0][0]
    whole = [bool(INTEGERS.fullmatch(kind)) for kind in types]
    values = [
        [
            int(x) if is_whole and x is not None else x
            for x, is_whole in zip(row, whole, strict=True)
        ]
        for row in rows[:limit]
    ]
    return Result(names, types, values, count)


def _portable(column: str, kind: str) -> str:
    """SQL for the column as a JSON scalar of bounded size."""
    if kind in ("BOOLEAN", "DOUBLE") or INTEGERS.fullmatch(kind):
        return column
    if NUMBERS.fullmatch(kind):  # by way of text, a FLOAT 36.1 does not become 36.099998
        return f"{column}::VARCHAR::DOUBLE"
    text = f"{column}::VARCHAR"
    return f"left({text}, {MAX_CELL}) || if(length({text}) > {MAX_CELL}, '…', '')"


def _too_slow(job: Job) -> ToolError:
    return ToolError(f"The query was stopped after {job.seconds:.3g} seconds. Make it simpler.")


def _too_large(job: Job) -> ToolError:
    return ToolError(f"The query needs more than {job.memory / 2**30:.2g} GB of memory.")
