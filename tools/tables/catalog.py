"""The conversation's tables by name, each read when a call first names it."""

import copy
import glob
import tempfile
import threading
import time
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

from inquiro.base.errors import ToolError
from inquiro.tools.attachments import Attachment
from inquiro.tools.context import Context
from inquiro.tools.output import Table
from inquiro.tools.tables import sandbox
from inquiro.tools.tables.cache import cached
from inquiro.tools.tables.engine import identifier
from inquiro.tools.tables.load import load
from inquiro.tools.tables.model import Dataset, Field, Options
from inquiro.tools.tables.syntax import Query, parse

_LISTED = 40


class _Shelf:
    """A run's tables that came from memory. They leave no copy behind when the run ends."""

    def __init__(self, _: Context) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self.datasets: dict[object, tuple[object, Dataset]] = {}
        self.lock = threading.Lock()  # calls that want the same file wait for one reading of it

    def new_path(self) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="inquiro-")
        return Path(self._folder.name, f"{len(self.datasets)}.parquet")

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


@dataclass
class Scope:
    """All that one call's SQL can see: the tables that it names, and those that they read."""

    context: Context
    datasets: dict[str, Dataset] = field(default_factory=dict)  # by name in lower case
    derived: dict[str, Query] = field(default_factory=dict)  # likewise; each after its sources
    _opening: set[str] = field(default_factory=set)

    def open(self, name: str) -> None:
        key = name.lower()
        if key in self.datasets or key in self.derived:
            return
        if key in self._opening:
            raise ToolError(f"The table {name} is defined by itself.")
        self._opening.add(key)
        source, options = _find(self.context, name)
        if isinstance(source, Table) and source.sql:
            self.derived[key] = self.admit(source.sql)
        else:
            self.datasets[key] = _dataset(self.context, source, options)

    def admit(self, sql: str) -> Query:
        """Check the SQL, and open the tables that it names."""
        query = parse(sql)
        for name in query.tables:
            self.open(name)
        return query

    def run(self, sql: str, rows: int | None, *, tame: bool = True) -> sandbox.Result:
        """Run SQL that was admitted, or that the tool itself wrote."""
        views = {name: dataset.select for name, dataset in self.datasets.items()}
        views |= {name: query.sql for name, query in self.derived.items()}
        paths = {str(dataset.path) for dataset in self.datasets.values()}
        left = (self.context.deadline or float("inf")) - time.monotonic()
        seconds = max(min(sandbox.SECONDS, left), 0.1)
        files = sorted(paths | set(map(glob.escape, paths)))
        job = sandbox.Job(files, views, sql, rows, seconds, sandbox.MEMORY)
        # Views on views multiply their expressions, so only one level counts as tame.
        tame &= len(self.derived) < 2 and all(query.tame for query in self.derived.values())
        return sandbox.run(job, tame=tame)

    def fields(self, table: str) -> list[Field]:
        """The table's columns. A query's result keeps the units of those that it passes on."""
        self.open(table)
        if dataset := self.datasets.get(table.lower()):
            return dataset.fields
        result = self.run(f"FROM {identifier(table)}", 0)
        columns = zip(result.names, result.types, strict=True)
        return [Field(name, self.unit(name), type=kind) for name, kind in columns]

    def unit(self, column: str, *queries: Query) -> str:
        if any(column.lower() in query.aliases for query in (*self.derived.values(), *queries)):
            return ""
        units = {f.unit for d in self.datasets.values() for f in d.fields if f.name == column}
        return units.pop() if len(units) == 1 else ""

    def used(self, *queries: Query) -> list[Field]:
        """The stored columns that these queries, or the results that they read, mention."""
        names = {name for query in (*self.derived.values(), *queries) for name in query.columns}
        every = [field for dataset in self.datasets.values() for field in dataset.fields]
        return [field for field in every if "*" in names or field.name.lower() in names]

    def origins(self, *queries: Query) -> str:
        """Those columns' names and units, which tell what unit a computed value may be in."""
        return ", ".join(f"{f.name} {f.unit}".strip() for f in self.used(*queries)[:_LISTED])

    @property
    def notes(self) -> list[str]:
        return [note for dataset in self.datasets.values() for note in dataset.notes]

    @property
    def operands(self) -> tuple[str, ...]:
        return tuple(number for query in self.derived.values() for number in query.operands)


def notes_on(fields: list[Field]) -> list[str]:
    """What a result that rests on these columns has to say about them."""
    notes = ((f.name, note) for f in fields for note in (f.problem, f.stray, *f.left_out, *f.notes))
    return list(dict.fromkeys(f"{name}: {note}" for name, note in notes if note))


def find_field(table: str, fields: list[Field], name: str) -> Field:
    for spelling in (name, name.strip('"` ')):
        if found := next((f for f in fields if f.name.lower() == spelling.lower()), None):
            return found
    names = listing([field.name for field in fields], name)
    raise ToolError(f"{table} has no column {name!r}. Its columns: {names}.")


def listing(names: list[str], like: str = "") -> str:
    """The names, or those of a long list that are most like the one that was wanted."""
    if len(names) <= _LISTED:
        return ", ".join(names) or "none"
    close = get_close_matches(like, names, 10) + names
    return f"{', '.join(list(dict.fromkeys(close))[:_LISTED])} and {len(names) - _LISTED} more"


def _find(context: Context, name: str) -> tuple[Attachment | Table, Options]:
    """What the longest leading part of the name stands for, and the options in the rest."""
    made = {key.lower(): table for key, table in context.tables.items()}
    parts = name.split("__")
    for end in range(len(parts), 0, -1):
        stem = "__".join(parts[:end])
        source = made.get(stem.lower()) or context.file(stem)
        if isinstance(source, Attachment) and "table" not in source.kinds:
            hint = " Its series become tables through extract_grid." * ("grid" in source.kinds)
            raise ToolError(f"{stem} is a {min(source.kinds)}, not a table.{hint}")
        if isinstance(source, Table) and source.sql and parts[end:]:
            raise ToolError(f"{stem} is a query's result. Add that ending in the query instead.")
        if source:
            # The user can also put options in the name under which a table is attached.
            own = Options.parse(source.name.split("__")[1:]).words
            return source, Options.parse([*own, *parts[end:]])
    names = [*context.tables, *(file.name for file in context.attached("table"))]
    raise ToolError(f"There is no table {name!r}. Tables: {listing(names, name)}.")


def _dataset(context: Context, source: Attachment | Table, options: Options) -> Dataset:
    reading = replace(options, words=tuple(word for word in options.words if word != "raw"))
    file = source
    if isinstance(file, Table):
        file = Attachment(file.name, frozenset({"table"}), data=file.columns, label=file.name)
    shelf = context.resource(_Shelf)

    def read(target: Path) -> Dataset:
        return load(file, reading, target, context.deadline)

    with shelf.lock:
        if file.path:
            try:
                dataset = cached(file.path, reading, read)
            except OSError as error:
                raise ToolError(f"Cannot read {file.label}: {error.strerror}.") from None
        else:
            key = id(source), reading  # the shelf holds on to the source, so its id is not reused
            if key not in shelf.datasets:
                shelf.datasets[key] = source, read(shelf.new_path())
            dataset = copy.deepcopy(shelf.datasets[key][1])
    for column in dataset.fields:
        if isinstance(source, Table):
            column.unit = source.units.get(column.name, column.unit)
        if "raw" in options.words:
            column.screened, column.left_out, column.problem = "", [], ""
    return dataset
