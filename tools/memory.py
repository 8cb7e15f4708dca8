"""Notes that outlast a run: `Memory` for programs, and three tools for the model."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from inquiro.base import settings
from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Output, Source
from inquiro.tools.tool import tool

if TYPE_CHECKING:
    from inquiro.tools.retrieval.store import Record

MAX_KEY = 1_000  # characters
MAX_TEXT = 1_000_000

_ONE_PIECE = 3_000  # a longer note is ranked by its best passage
_SHOWN = 12_000  # characters of notes in one result


@dataclass(frozen=True)
class Note:
    key: str
    text: str
    sources: tuple[Source, ...] = ()
    saved: str = ""  # the ISO date on which it was stored
    score: float = 0.0  # how well it matched the query; higher is better


class Hits(list[Note]):
    """Notes, best first. `note` says so, and why, if they were ranked by keyword only."""

    note = ""


class Memory:
    """Notes in a folder, which any number of threads and processes can use at once."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        from inquiro.tools.retrieval.index import Index

        self.folder = settings.home("memory") if folder is None else Path(folder).expanduser()
        self._index = Index(self.folder.absolute() / "notes.sqlite")

    def __len__(self) -> int:
        with self._index.transaction() as store:
            return store.count()

    def remember(
        self, key: str, text: str, sources: Iterable[Source] = (), *, overwrite: bool = True
    ) -> None:
        """Store a note; it is on the disk when this returns. See `remember_many`."""
        self.remember_many([Note(key, text, tuple(sources))], overwrite=overwrite)

    def remember_many(
        self, notes: Mapping[str, str] | Iterable[tuple[str, str] | Note], *, overwrite: bool = True
    ) -> None:
        """Store all of the notes or none.

        The same text under the same key adds to that note's sources. A different text replaces
        the note or, if `overwrite` is false, raises a `ToolError`.
        """
        given = notes.items() if isinstance(notes, Mapping) else notes
        checked = [_checked(note if isinstance(note, Note) else Note(*note)) for note in given]
        vectors = self._index.vectors_for(map(_as_record, checked))
        with self._index.transaction(write=True) as store:
            for note in checked:
                if record := store.get(note.key):
                    note = _in_place_of(_as_note(record), note, overwrite)
                store.put(_as_record(note), note.key, vectors)

    def recall(self, query: str, n: int = 3, *, deadline: float | None = None) -> Hits:
        """The `n` notes closest to the query, by meaning and by keyword.

        Notes stored without the model get their vectors first, for as long as the `deadline`
        (by time.monotonic()) allows.
        """
        found = self._index.search(query, n, whole=True, deadline=deadline)
        hits = Hits(_as_note(record, score) for record, score in found.hits)
        hits.note = found.note
        return hits

    def forget(self, key: str) -> bool:
        """Delete a note, and say whether there was one."""
        with self._index.transaction(write=True) as store:
            return store.delete(key)


def _checked(note: Note) -> Note:
    for name, value, most in (("key", note.key, MAX_KEY), ("text", note.text, MAX_TEXT)):
        if not isinstance(value, str) or not value.strip():
            raise ToolError(f"A note's {name} must be a string that is not blank.")
        if len(value) > most:
            raise ToolError(f"A note's {name} can have at most {most:,} characters.")
    if not all(isinstance(source, Source) for source in note.sources):
        raise ToolError("Each of a note's sources must be a Source(id, title, ...).")
    return replace(note, saved=note.saved or date.today().isoformat())


def _in_place_of(old: Note, new: Note, overwrite: bool) -> Note:
    if old.text == new.text:
        return replace(old, sources=tuple(dict.fromkeys(old.sources + new.sources)))
    if not overwrite:
        raise ToolError(
            f"The key {old.key!r} already holds a different note. Use another key, or forget "
            "that note first."
        )
    return new


def _as_record(note: Note) -> "Record":
    from inquiro.tools.retrieval.passages import Passage, spans
    from inquiro.tools.retrieval.store import Record

    text = note.text
    pieces = [text] if len(text) <= _ONE_PIECE else [text[start:end] for start, end in spans(text)]
    details = {"saved": note.saved, "sources": [asdict(source) for source in note.sources]}
    return Record(note.key, [Passage(piece, "") for piece in pieces], details)


def _as_note(record: "Record", score: float = 0.0) -> Note:
    stored = record.details["sources"]
    sources = tuple(Source(**source | {"authors": tuple(source["authors"])}) for source in stored)
    text = "".join(passage.text for passage in record.passages)
    return Note(record.key, text, sources, record.details["saved"], score)


@tool
def remember(key: str, text: str, context: Context, sources: list[str] | None = None) -> Output:
    """Save a note for later conversations.

    Args:
        key: A short, new name.
        sources: Ids of the sources behind it, as tools gave them.
    """
    kept = list(dict.fromkeys(found for id in sources or () for found in _returned(id, context)))
    context.resource(_default_memory).remember(key, text, kept, overwrite=False)
    ids = list(dict.fromkeys(source.id for source in kept))
    with_sources = f", with its sources: {', '.join(ids)}" if ids else ""
    return Output(
        f"Saved the note {key!r}{with_sources}.", {"key": key, "sources": ids}, evidence=""
    )


@tool(read_only=True)
def recall(query: str, context: Context, n: Annotated[int, Field(gt=0, lt=21)] = 3) -> Output:
    """Find notes saved in earlier conversations, by meaning or keyword."""
    hits = context.resource(_default_memory).recall(query, n, deadline=context.deadline)
    keys = ", ".join(repr(hit.key) for hit in hits)
    finding = f"Closest notes: {keys}." if hits else "No note was found."
    warning = "They may be off the topic. Cite a note's sources, not the note." if hits else ""
    parts = [" ".join(filter(None, (finding, hits.note, warning)))]
    parts += [_shown(hit, _SHOWN // len(hits)) for hit in hits]
    return Output(
        "\n\n".join(parts),
        {"notes": [asdict(hit) for hit in hits], "note": hits.note},
        sources=tuple(dict.fromkeys(source for hit in hits for source in hit.sources)),
        finding=f"{finding} {hits.note}".strip(),
        evidence="",
    )


@tool(needs_approval=True)
def forget(key: str, context: Context) -> Output:
    """Delete a saved note for good."""
    if not context.resource(_default_memory).forget(key):
        raise ToolError(f"There is no note {key!r}. Find its exact key with recall.")
    return Output(f"Forgot the note {key!r}.", {"key": key}, evidence="")


def _default_memory(_: Context) -> Memory:
    return Memory()


def _returned(id: str, context: Context) -> list[Source]:
    """Every passage of that source that a tool has returned in this conversation."""

    def bare(name: str) -> str:
        return re.sub(r"^(arxiv|doi):\s*|(?<=\d{4})v\d+$", "", name.strip("[] ").lower())

    known = [source for output in context.outputs for source in output.sources]
    found = [s for s in known if bare(id) in {bare(name) for name in (s.id, s.url, s.doi) if name}]
    if not found:
        latest = list(dict.fromkeys(source.id for source in reversed(known)))[:20]
        raise ToolError(
            f"Nothing was saved: no tool has returned the source {id!r}. "
            f"The latest sources are: {', '.join(latest) or 'none'}."
        )
    return found


def _shown(note: Note, room: int) -> str:
    lines = [f"Note {note.key!r}, saved {note.saved}:", note.text[:room]]
    if left_out := note.text[room:]:
        advice = "ask for fewer notes to see more" if room < _SHOWN else "too long to show"
        lines.append(f"[{len(left_out):,} more characters: {advice}]")
    for source in {source.id: source for source in note.sources}.values():
        authors = ", ".join(source.authors[:3]) + " et al." * (len(source.authors) > 3)
        facts = (source.id, source.title, authors, source.date, "RETRACTED" * source.retracted)
        lines.append(f"Source: {'; '.join(dict.fromkeys(filter(None, facts)))}")
    return "\n".join(lines)
