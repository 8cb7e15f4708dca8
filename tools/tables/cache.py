"""Files that have been read, kept as Parquet so that no later question parses them again."""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from inquiro.base import settings
from inquiro.base.errors import ToolError
from inquiro.tools.tables.model import Dataset, Field, Options

FORMAT = 1
MAX_BYTES = 4 << 30
MAX_ENTRIES = 500
_HASHED_WHOLE = 32 << 20
_IN_USE_SECONDS = 600
_ROWS, _ABOUT = "rows.parquet", "about.json"


def cached(path: Path, options: Options, make: Callable[[Path], Dataset]) -> Dataset:
    """The file's table. If the cache lacks it, `make` writes it to the path that it is given."""
    root = settings.home("cache", "tables")
    entry = root / _key(path, options)
    if found := _open(entry):
        return found
    with tempfile.TemporaryDirectory(prefix="new-", dir=root) as folder:
        made = make(Path(folder, _ROWS))
        if _key(path, options) != entry.name:
            raise ToolError(f"{path.name} changed while it was being read. Try again.")
        about = asdict(made) | {"path": None, "bytes": made.path.stat().st_size}
        Path(folder, _ABOUT).write_text(json.dumps(about), encoding="utf-8")
        if not _open(entry):  # another process may have been quicker
            shutil.rmtree(entry, ignore_errors=True)
            with suppress(OSError):
                Path(folder).rename(entry)
    _evict(root)
    return replace(made, path=entry / _ROWS)


def _key(path: Path, options: Options) -> str:
    """A name that changes with the file, the options, and the code that reads it."""
    digest = hashlib.sha256(f"{_code_digest()} {options} {path.suffixes}".encode())
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        if status.st_size <= _HASHED_WHOLE:
            digest.update(file.read())
        else:  # hashing it all would cost as much as reading it
            stamps = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
            digest.update(os.fsencode(f"{path.resolve()} {stamps}"))
            for offset in range(0, status.st_size, status.st_size // 64):
                file.seek(offset)
                digest.update(file.read(4096))
    return f"v{FORMAT}-{digest.hexdigest()[:32]}"


@cache
def _code_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


def _open(entry: Path) -> Dataset | None:
    """The entry, marked as just used, unless it is absent or damaged."""
    try:
        about = json.loads((entry / _ABOUT).read_bytes())
        if (entry / _ROWS).stat().st_size != about["bytes"]:
            return None
        os.utime(entry)
        fields = [Field(**field) for field in about["fields"]]
        return Dataset(entry / _ROWS, fields, about["comments"], about["notes"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _evict(root: Path) -> None:
    """Beyond the bounds, drop what was used longest ago, but nothing that a call may be using."""
    entries = []
    for entry in root.iterdir():
        with suppress(OSError):
            size = sum(file.stat().st_size for file in entry.iterdir())
            entries.append((entry.stat().st_mtime, size, entry))
    total = 0
    for count, (used, size, entry) in enumerate(sorted(entries, reverse=True), 1):
        total += size
        unwanted = total > MAX_BYTES or count > MAX_ENTRIES or entry.name.startswith("new-")
        if unwanted and time.time() - used > _IN_USE_SECONDS:
            shutil.rmtree(entry, ignore_errors=True)
