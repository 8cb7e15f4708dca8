"""What the user attached: the only files that tools may read."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from inquiro.base.errors import ConfigurationError

Kind = Literal["table", "grid", "document"]
PathLike = str | os.PathLike[str]
Files = PathLike | Mapping[str, Any] | Iterable[PathLike | Mapping[str, Any]]

MAX_FILES = 10_000
_SUFFIXES: dict[Kind, str] = {
    "table": ".csv .tsv .tab .txt .dat .xlsx .xlsm .xlsb .xls .ods .parquet .pq .jsonl .ndjson "
    ".json .ecsv .fits .fit .fts .vot .votable .xml .tbl .ipac .cds .mrt",
    "grid": ".nc .nc3 .nc4 .cdf .netcdf",
    "document": ".pdf .md .markdown .txt .rst .tex",
}


@dataclass(frozen=True, eq=False)
class Attachment:
    """A file, or else an object in memory. Plain text may be either a table or a document."""

    name: str  # an identifier, unique whatever the letter case
    kinds: frozenset[Kind]
    path: Path | None = None
    data: Any = None
    label: str = ""  # how to cite it: the path below the attached folder, or the file's name

    @property
    def suffix(self) -> str:
        return suffix_of(self.path) if self.path else ""


def attach(files: Files) -> tuple[Attachment, ...]:
    """Name each file, each file in a folder, and each `{name: path, DataFrame or array}` entry."""
    found: dict[str, Attachment] = {}
    paths: set[Path] = set()
    labels: set[str] = set()
    for wanted, label, item in _entries(files):
        name = unused_name(wanted, found)
        if not isinstance(item, Path):
            kind: Kind = "grid" if hasattr(item, "dims") else "table"
            found[name.lower()] = Attachment(name, frozenset({kind}), data=item, label=wanted)
        elif item not in paths:
            paths.add(item)
            kinds = _kinds(item) or frozenset({"table", "document"})
            label = f"{label} ({name})" if label in labels else label  # citations tell files apart
            labels.add(label)
            found[name.lower()] = Attachment(name, kinds, item, label=label)
        if len(found) > MAX_FILES:
            raise ConfigurationError(f"More than {MAX_FILES:,} files; attach a smaller folder.")
    return tuple(found.values())


def unused_name(wanted: str, taken: Mapping[str, object]) -> str:
    """An identifier made from `wanted` whose lower case is not among the keys of `taken`."""
    name = stem = re.sub(r"\W+", "_", wanted).strip("_") or "data"
    if name[0].isdigit():
        name = stem = f"t_{name}"
    count = 1
    while name.lower() in taken:
        # Counting past each of thousands of namesakes would take quadratic time.
        count = count + 1 if count < 100 else max(count + 1, len(taken))
        name = f"{stem}_{count}"
    return name


def _entries(files: Files) -> Iterator[tuple[str, str, Any]]:
    single = isinstance(files, str | os.PathLike | Mapping) or hasattr(files, "__array__")
    entries: Any = [files] if single else files
    for entry in entries:
        if isinstance(entry, str | os.PathLike):
            yield from _files_at(entry)
        elif isinstance(entry, Mapping):
            for name, item in entry.items():
                if isinstance(item, str | os.PathLike):
                    yield from ((name, label, path) for _, label, path in _files_at(item))
                else:
                    yield name, name, item
        else:
            yield "data", "data", entry


def _files_at(given: PathLike) -> Iterator[tuple[str, str, Path]]:
    root = Path(given).expanduser().absolute()
    if not root.is_dir():
        if not root.is_file() or not os.access(root, os.R_OK):
            cause = "it is not a readable file" if root.exists() else "there is no such file"
            raise ConfigurationError(f"Cannot attach {given}: {cause}.")
        yield _stem(root), root.name, root
        return
    empty = True
    for path in _walk(root.resolve()):
        empty = False
        yield _stem(path), path.relative_to(root.resolve()).as_posix(), path
    if empty:
        raise ConfigurationError(f"Cannot attach {given}: it holds no table, grid or document.")


def _walk(root: Path) -> Iterator[Path]:
    """The folder's own files: not hidden ones, Office lock files, or links that lead out of it."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names)):
            if _kinds(path) and path.is_file() and path.resolve().is_relative_to(root):
                parts = (path.name, *path.resolve().relative_to(root).parts)
                if not any(part.startswith((".", "~$")) for part in parts):
                    yield path


def _kinds(path: Path) -> frozenset[Kind]:
    suffix = suffix_of(path)
    return frozenset(kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes.split())


def suffix_of(path: Path) -> str:
    """In lower case, and beneath any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
