"""DuckDB connections, and the quoting that keeps names and text out of SQL's grammar."""

import glob
import re
from contextlib import suppress
from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection

INTEGERS = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\(\d+, ?0\)")
NUMBERS = re.compile(rf"{INTEGERS.pattern}|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)")
TIMES = re.compile(r"DATE|TIMESTAMP[A-Z_ ]*")


def connect(memory: int, spill: Path | None = None) -> Connection:
    """A database in memory that loads no extension, sees no Python variable and keeps UTC."""
    db = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_persistent_secrets": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,
            "memory_limit": f"{memory}B",
            "temp_directory": str(spill or ""),
        }
    )
    db.execute("SET TimeZone = 'UTC'")
    # In a notebook without ipywidgets there is no bar, and DuckDB refuses even to switch it off.
    with suppress(duckdb.InvalidInputException):
        db.execute("SET enable_progress_bar = false")
    return db


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """DuckDB reads a path as a pattern, so `run[1].csv` would otherwise open `run1.csv`."""
    return literal(glob.escape(str(path)))


def parquet(path: Path) -> str:
    return f"read_parquet({file_literal(path)}, hive_partitioning = false)"


def cause(error: Exception) -> str:
    """An error's message, without the statement or the overloads that DuckDB appends."""
    message = re.split(r"\n\nLINE |Candidate functions:", str(error))[0]
    message = message.removeprefix("Invalid Input Error: ")
    return " ".join(message.split())[:600]
