"""The outcome of a question. Everything here is read from the conversation's events."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from inquiro.agent import record
from inquiro.agent.events import (
    Asked,
    CallFinished,
    Event,
    Finished,
    Replied,
    Started,
    StopReason,
)
from inquiro.agent.evidence.claim import Claim
from inquiro.backends.messages import ToolCall, Usage
from inquiro.base.errors import RecordError
from inquiro.tools.output import Source

E = TypeVar("E")


@dataclass(frozen=True, repr=False)
class Result:
    """`events` and `sources` cover the whole conversation; the rest, its latest question."""

    events: tuple[Event, ...]
    run_id: str
    path: Path | None = None  # of the record, if there is one
    output: Any = None  # the validated object, if one was asked for and the run answered

    @classmethod
    def load(cls, run: str | os.PathLike[str] = "last") -> Self:
        """A saved run, by its id or its record's path."""
        path = record.find_run(run)
        events = record.read_events(path)
        if not any(isinstance(event, Asked) for event in events):
            raise RecordError(f"{path} holds no question.")
        return cls(tuple(events), path.stem, path)

    @property
    def question(self) -> str:
        return "".join(asked.question for asked in self._latest(Asked))

    @property
    def answer(self) -> str:
        """The model's own text. `claims` says which parts of it the evidence supports."""
        return self._ending.answer

    @property
    def stop_reason(self) -> StopReason:
        return self._ending.stop_reason

    @property
    def message(self) -> str:
        """Why the run ended without an answer, or what it is waiting for."""
        return self._ending.message

    @property
    def claims(self) -> list[Claim]:
        return list(self._ending.claims)

    @property
    def unsupported(self) -> list[Claim]:
        return [claim for claim in self.claims if not claim.supported]

    @property
    def checked(self) -> bool:
        """False when the run had no tools, and so nothing to check an answer against."""
        return bool(self.started.tools)

    @property
    def started(self) -> Started:
        return self.all(Started)[-1]

    @property
    def steps(self) -> int:
        return len(self._latest(Replied))

    @property
    def usage(self) -> Usage:
        return sum((turn.reply.usage for turn in self._latest(Replied)), Usage(cost=0))

    @property
    def reasoning(self) -> str:
        return "\n\n".join(t.reply.reasoning for t in self._latest(Replied) if t.reply.reasoning)

    @property
    def calls(self) -> list[CallFinished]:
        return self._latest(CallFinished)

    @property
    def pending(self) -> list[ToolCall]:
        """Calls with no result yet. In a paused run, the first is the one that waits for you."""
        turns, done = self._latest(Replied), {finished.call.id for finished in self.calls}
        return [call for call in turns[-1].reply.calls if call.id not in done] if turns else []

    @cached_property
    def sources(self) -> list[Source]:
        """Each source that a tool returned, once."""
        found: dict[str, Source] = {}
        for source in (s for finished in self.all(CallFinished) for s in finished.output.sources):
            first = found.setdefault(source.id, source)
            if source.retracted:
                found[source.id] = replace(first, retracted=True)
        return list(found.values())

    @property
    def references(self) -> list[Source]:
        """The sources that the answer cites, or else draws on, in the order of their first use."""
        by_id = {source.id: source for source in self.sources}
        # A number that no citation ties down may match some other paper by chance.
        cited = [claim for claim in self.claims if claim.kind != "number" and claim.source]
        used = dict.fromkeys(claim.source for claim in cited or self.claims)
        return [by_id[id] for id in used if id in by_id]

    @cached_property
    def latest_events(self) -> tuple[Event, ...]:
        """The events from the latest question on."""
        asked = (i for i, event in enumerate(self.events) if isinstance(event, Asked))
        return self.events[max(asked, default=0) :]

    def all(self, kind: type[E]) -> list[E]:
        """The conversation's events of one kind."""
        return [event for event in self.events if isinstance(event, kind)]

    def exchanges(self) -> list["Result"]:
        """The result of each question in the conversation, as it stood before the next."""
        asked = [i for i, event in enumerate(self.events) if isinstance(event, Asked)]
        ends = [
            next(j for j in range(i, -1, -1) if isinstance(self.events[j], Started))
            for i in asked[1:]
        ]
        return [*(Result(self.events[:end], self.run_id, self.path) for end in ends), self]

    def export(self, format: str) -> str:
        """The run as text, markdown, json, bibtex, mermaid, notebook or html."""
        from inquiro.agent.views import export

        return export(self, format)

    def __str__(self) -> str:
        return self.export("text")

    def __repr__(self) -> str:
        counts = f"{self.steps} steps, {len(self.unsupported)} unsupported claims"
        return f"<Result {self.stop_reason}, {counts}: {self.answer[:60]!r}>"

    def _repr_html_(self) -> str:
        from inquiro.agent.views.html import fragment

        return fragment(self)

    @property
    def _ending(self) -> Finished:
        last = self.events[-1]
        return last if isinstance(last, Finished) else Finished("interrupted", "It has not ended.")

    def _latest(self, kind: type[E]) -> list[E]:
        return [event for event in self.latest_events if isinstance(event, kind)]
