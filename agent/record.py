"""The run record: JSON Lines, a header and then one event a line, appended as things happen."""

import json
import os
import re
import typing
from collections import deque
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inquiro.agent.events import CallFinished, CallStarted, Event, Replied, Started
from inquiro.base import settings
from inquiro.base.errors import RecordError
from inquiro.tools.tool import as_json

if TYPE_CHECKING:
    from pydantic import TypeAdapter

HEADER = {"format": "inquiro-run", "version": 1}
MAX_RECORD = 512 * 2**20
_EVENTS = {kind.__name__: kind for kind in typing.get_args(Event)}


def runs_folder() -> Path:
    return settings.home("runs")


def list_runs(folder: Path | None = None) -> list[Path]:
    """The folder's records, the most recently written last."""
    paths = (folder or runs_folder()).glob("*.jsonl")
    return sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path.name))


def find_run(run: str | os.PathLike[str], folder: Path | None = None) -> Path:
    """The record at that path, or with that id (or a unique start or end of it), or "last"."""
    name, folder = os.fspath(run), folder or runs_folder()
    if os.sep in name or "/" in name or name.endswith(".jsonl"):
        return Path(name).absolute()
    if (exact := folder / f"{name}.jsonl").is_file():
        return exact
    paths = list_runs(folder)
    if name == "last":
        found = paths[-1:]
    else:
        found = [p for p in paths if p.stem.startswith(name) or p.stem.endswith(name)]
    if len(found) != 1:
        amount = "Several runs match" if found else "No saved run matches"
        raise RecordError(f"{amount} {name!r}. `inquiro show` lists them.")
    return found[0]


def read_events(path: Path) -> list[Event]:
    """Every whole event. A last line that a crash or a full disk tore is passed over."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_RECORD:
            raise RecordError(f"{path} is not a file of at most {MAX_RECORD >> 20} MB.")
        return _parse(path.read_bytes(), path)[0]
    except OSError as error:
        raise RecordError(f"Cannot read {path}: {error.strerror}.") from error


def outline(path: Path) -> tuple[str, str]:
    """A record's first question and its last stop reason, without decoding what lies between."""
    try:
        with path.open("rb") as file:
            asked = next(line for line in file if line.startswith(b'{"event": "Asked"'))
            last = deque([asked], 1)
            last.extend(file)
        ending = re.match(rb'{"event": "Finished", "stop_reason": "(\w+)"', last[0])
        return str(json.loads(asked)["question"]), ending[1].decode() if ending else "interrupted"
    except (OSError, StopIteration, ValueError, LookupError):
        return "", "unreadable"


class Record:
    """A record open for writing, by this process alone. `events` are those that it already held."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock, Timeout

        self.path = path
        try:
            with ExitStack() as stack:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = FileLock(path.with_suffix(".lock"), 0, mode=0o600, thread_local=False)
                stack.enter_context(lock)
                self._file = stack.enter_context(open(path, "a+b", 0, opener=_private))
                self._file.seek(0)
                held = self._file.readall()
                self.events, whole = _parse(held, path)
                self._file.truncate(whole)
                if not held[:whole].endswith(b"\n"):
                    self._write(b"\n" if whole else json.dumps(HEADER).encode() + b"\n")
                self._open = stack.pop_all()
        except Timeout:
            raise RecordError(f"Run {path.stem} is in use by another process or thread.") from None
        except OSError as error:
            raise RecordError(f"Cannot write {path}: {error.strerror}.") from error

    def append(self, event: Event, durably: bool = False) -> None:
        """A plain write survives the process; `durably` also survives a power cut."""
        line = json.dumps({"event": type(event).__name__} | vars(event), default=_plain)
        try:
            self._write(f"{settings.redact(line)}\n".encode())
            if durably:
                os.fsync(self._file.fileno())
        except OSError as error:
            raise RecordError(f"Cannot write {self.path}: {error.strerror}.") from error

    def close(self) -> None:
        self._open.close()

    def _write(self, data: bytes) -> None:
        while data:
            data = data[self._file.write(data) :]


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _plain(value: Any) -> Any:
    return vars(value) if hasattr(value, "__dataclass_fields__") else as_json(value)


def _parse(data: bytes, path: Path) -> tuple[list[Event], int]:
    """The events, and how many of the bytes hold them."""
    *lines, last = data.split(b"\n")
    whole = len(data) - len(last)
    with suppress(ValueError, RecursionError):
        json.loads(last)
        lines, whole = [*lines, last], len(data)
    if not lines and json.dumps(HEADER).encode().startswith(last):
        return [], 0
    _check_header(lines[0] if lines else last, path)
    events: list[Event] = []
    unanswered: list[str] = []
    for number, line in enumerate(lines[1:], start=2):
        try:
            if line.strip():
                fields = json.loads(line)
                events.append(_adapter(fields.pop("event")).validate_python(fields))
                _check_order(events, unanswered)
        except (ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
            cause = " ".join(str(error).split())[:200]
            raise RecordError(f"Line {number} of {path} is damaged: {cause}") from None
    return events, whole


def _check_header(line: bytes, path: Path) -> None:
    try:
        header = json.loads(line)
        version = header["version"] if header["format"] == HEADER["format"] else None
    except (ValueError, LookupError, TypeError, RecursionError):
        version = None
    if version is None:
        raise RecordError(f"{path} is not an Inquiro run record.")
    if version != HEADER["version"]:
        raise RecordError(f"{path} has format version {version}; upgrade Inquiro to open it.")


def _check_order(events: list[Event], unanswered: list[str]) -> None:
    event = events[-1]
    if not isinstance(events[0], Started):
        raise ValueError("a record begins with Started")
    if isinstance(event, Replied):
        unanswered[:] = [call.id for call in event.reply.calls]
    elif isinstance(event, CallStarted | CallFinished) and unanswered[:1] != [event.call.id]:
        raise ValueError("this is not the next call that the model made")
    elif isinstance(event, CallFinished):
        del unanswered[0]


@cache
def _adapter(name: str) -> "TypeAdapter[Event]":
    from pydantic import TypeAdapter

    return TypeAdapter(_EVENTS[name])
