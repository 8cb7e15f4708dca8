"""The SQLite file behind an index: records, their passages, and each passage's words and vector."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inquiro.base.errors import ConfigurationError, ToolError
from inquiro.tools.output import Json
from inquiro.tools.retrieval import keywords
from inquiro.tools.retrieval.passages import Passage

FORMAT = 1  # also fixes the embedding model, and how words are split

Keys = Collection[str] | None  # None is every key

_WAIT_SECONDS = 120
_SCHEMA = (
    "CREATE TABLE records(key TEXT PRIMARY KEY, details TEXT NOT NULL)",
    "CREATE TABLE passages(id INTEGER PRIMARY KEY, key TEXT NOT NULL, text TEXT, place TEXT)",
    "CREATE INDEX passages_by_key ON passages(key)",
    # Apart from the text, since a search reads every row.
    "CREATE TABLE vectors(id INTEGER PRIMARY KEY, length INTEGER NOT NULL, vector BLOB)",
    "CREATE INDEX unembedded ON vectors(id) WHERE vector IS NULL",
    "CREATE TABLE edition AS SELECT random() AS value",
    *keywords.SCHEMA,
    f"PRAGMA user_version = {FORMAT}",
)


@dataclass(frozen=True)
class Record:
    """A note or a file."""

    key: str
    passages: list[Passage]
    details: Json  # whatever its owner wants back


@contextmanager
def transaction(path: Path, *, write: bool = False) -> Iterator["Store"]:
    """All or nothing, and on the disk when it ends.

    Each transaction has a connection of its own, so threads and forks share nothing and nothing is
    left to close. It uses a rollback journal: a write-ahead log is unsafe in a networked home.
    """
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as database:
            _check_format(database, path)
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Store(database)
            database.execute("COMMIT")
    except (OSError, sqlite3.DatabaseError) as error:
        raise ToolError(f"Cannot use {path}: {error}.") from error
    except UnicodeEncodeError as error:
        raise ToolError("The text holds half of a surrogate pair, which is not Unicode.") from error


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    def version() -> int:
        return int(database.execute("PRAGMA user_version").fetchone()[0])

    if not version():
        database.execute("BEGIN IMMEDIATE")
        if not version():  # another process may have come first
            for statement in _SCHEMA:
                database.execute(statement)
        database.execute("COMMIT")
    if (found := version()) > FORMAT:
        raise ConfigurationError(
            f"{path} has format {found}, but this Inquiro reads up to {FORMAT}. Upgrade Inquiro."
        )


class Store:
    """One transaction's view of the file."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def count(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM records").fetchone()[0])

    def is_empty(self) -> bool:
        return not self.database.execute("SELECT 1 FROM passages LIMIT 1").fetchone()

    def details(self) -> dict[str, Json]:
        rows = self.database.execute("SELECT key, details FROM records")
        return {key: json.loads(details) for key, details in rows}

    def get(self, key: str) -> Record | None:
        run = self.database.execute
        if not (row := run("SELECT details FROM records WHERE key = ?", (key,)).fetchone()):
            return None
        rows = run("SELECT text, place FROM passages WHERE key = ? ORDER BY id", (key,))
        return Record(key, [Passage(*passage) for passage in rows], json.loads(row[0]))

    def put(self, record: Record, title: str, vectors: Mapping[str, bytes]) -> None:
        """Store a record in place of any with its key. A passage whose text stays keeps its vector.

        Args:
            title: More words by which each passage can be found.
            vectors: By text, those that are ready.
        """
        run = self.database.execute
        old = "SELECT text, vector FROM passages JOIN vectors USING (id) WHERE key = ?"
        kept = dict(run(old, (record.key,)))
        self.delete(record.key)
        run("INSERT INTO records VALUES (?, ?)", (record.key, json.dumps(record.details)))
        for passage in record.passages:
            text = passage.text
            row = run(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?)", (record.key, text, passage.place)
            )
            vector = vectors.get(text) or kept.get(text)
            run("INSERT INTO vectors VALUES (?, ?, ?)", (row.lastrowid, len(text), vector))
            keywords.add(self.database, [(row.lastrowid or 0, f"{text}\n{title}")])

    def delete(self, key: str) -> bool:
        run = self.database.execute
        if not run("DELETE FROM records WHERE key = ?", (key,)).rowcount:
            return False
        for table in ("words", "vectors", "passages"):
            run(
                f"DELETE FROM {table} WHERE rowid IN (SELECT id FROM passages WHERE key = ?)",
                (key,),
            )
        self._next_edition()
        return True

    def passage(self, id: int) -> Record:
        """A passage's record, with that passage alone."""
        key, text, place, details = self.database.execute(
            "SELECT key, text, place, details FROM passages JOIN records USING (key) WHERE id = ?",
            (id,),
        ).fetchone()
        return Record(key, [Passage(text, place)], json.loads(details))

    def vectors(self, keys: Keys, after: int) -> list[tuple[int, int, bytes | None]]:
        """Id, length and vector of each passage with a higher id, in order."""
        return self._among(keys, f"SELECT * FROM vectors WHERE id > {after:d}")

    def unembedded(self, keys: Keys) -> list[tuple[int, str]]:
        return self._among(
            keys, "SELECT id, text FROM vectors JOIN passages USING (id) WHERE vector IS NULL"
        )

    def set_vector(self, id: int, text: str, vector: bytes) -> None:
        # While the vector was being made, the id may have passed to another text.
        same = "SELECT id FROM passages WHERE id = ? AND text = ?"
        self.database.execute(
            f"UPDATE vectors SET vector = ? WHERE id IN ({same})", (vector, id, text)
        )
        self._next_edition()

    def edition(self) -> int:
        """A number that stays the same for as long as passages are only added."""
        return int(self.database.execute("SELECT value FROM edition").fetchone()[0])

    def _next_edition(self) -> None:
        self.database.execute("UPDATE edition SET value = random()")

    def _among(self, keys: Keys, select: str) -> list[Any]:
        if keys is None:
            return self.database.execute(f"{select} ORDER BY id").fetchall()
        chosen = "SELECT id FROM passages WHERE key IN (SELECT value FROM json_each(?))"
        query = f"{select} AND id IN ({chosen}) ORDER BY id"
        return self.database.execute(query, (json.dumps(list(keys)),)).fetchall()
