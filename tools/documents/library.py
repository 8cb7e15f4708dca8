"""The index of every document that was ever attached, kept in step with the files."""

from dataclasses import dataclass
from pathlib import Path

from inquiro.base import settings
from inquiro.base.errors import ToolError
from inquiro.tools.attachments import Attachment
from inquiro.tools.documents.reading import read
from inquiro.tools.output import Json, Source
from inquiro.tools.retrieval.index import Index, in_time
from inquiro.tools.retrieval.passages import well_formed
from inquiro.tools.retrieval.store import Record

_READER = 1  # raise this when `read` changes, so that every file is read again
_NO_TIME: Json = {"problem": "There was no time to read it; search again to go on."}


@dataclass(frozen=True)
class Result:
    sources: tuple[Source, ...]
    searched: int  # how many files
    problems: list[tuple[str, str]]  # a file's label, and why some or all of it was not searched
    note: str


def search(query: str, n: int, files: list[Attachment], deadline: float | None) -> Result:
    """The best passages of these files alone, as they are now."""
    index = Index(settings.home("cache") / "documents.sqlite")
    paths = {file.path.as_uri(): file.path for file in files if file.path}
    labels = {file.path.as_uri(): well_formed(file.label) for file in files if file.path}
    states = _update(index, paths, deadline)
    readable = [key for key, state in states.items() if state.get("readable")]
    found = index.search(query, n, keys=readable, deadline=deadline)
    sources = tuple(
        Source(labels[record.key], labels[record.key], passage=passage.text, place=passage.place)
        for record, _ in found.hits
        for passage in record.passages
    )
    problems = [
        (labels[key], state["problem"]) for key, state in states.items() if state["problem"]
    ]
    return Result(sources, len(readable), problems, found.note)


def _update(index: Index, paths: dict[str, Path], deadline: float | None) -> dict[str, Json]:
    """Read the files that are new or changed, saving after each. Return every file's state."""
    with index.transaction() as store:
        stored = store.details()
    # The index holds a copy of each file's text, which should not outlive the file.
    if gone := [key for key, state in stored.items() if not _stamp(Path(state["path"]))]:
        with index.transaction(write=True) as store:
            for key in gone:
                store.delete(key)
    changed = [k for k, p in paths.items() if k not in stored or stored[k]["stamp"] != _stamp(p)]
    states = stored | dict.fromkeys(changed, _NO_TIME)
    for key in in_time(changed, "Reading", "file", deadline):
        try:
            record = _record(key, paths[key])
        except OSError as error:  # not stored, since it may pass
            states[key] = {"problem": f"It cannot be read: {error.strerror}."}
            continue
        with index.transaction(write=True) as store:
            store.put(record, paths[key].stem, {})
        states[key] = record.details
    return {key: states[key] for key in paths}


def _record(key: str, path: Path) -> Record:
    details = {"path": str(path), "stamp": _stamp(path)}  # before reading, so no edit is missed
    try:
        passages, problem = read(path)
    except ToolError as error:
        passages, problem = [], str(error)
    return Record(key, passages, details | {"readable": bool(passages), "problem": problem})


def _stamp(path: Path) -> list[int] | None:
    """Something that changes when the file does, even if its modification time is put back."""
    try:
        status = path.stat()
    except (OSError, UnicodeError):  # the latter, for a name stored under another locale
        return None
    return [_READER, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
