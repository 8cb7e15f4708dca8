"""What a tool may know about the conversation that calls it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from inquiro.base.errors import ToolError
from inquiro.tools.attachments import Attachment, Kind, unused_name
from inquiro.tools.number_lists import NumberList, number_lists
from inquiro.tools.output import Output, Table

T = TypeVar("T")


@dataclass
class Context:
    """A tool receives this through any parameter annotated `Context`; the model never sees it.

    Calls run side by side, so a tool only reads its context. What it makes goes in its `Output`.
    """

    files: tuple[Attachment, ...] = ()
    alpha: float = 0.05  # the significance level
    tables: dict[str, Table] = field(default_factory=dict)  # from questions and calls, oldest first
    lists: dict[str, NumberList] = field(default_factory=dict)  # the user's, by table name
    user_words: list[str] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)  # of the calls that succeeded
    call: int = 1  # this call's number in the conversation
    deadline: float | None = None  # when this call is abandoned, by time.monotonic()
    _resources: dict[object, Any] = field(default_factory=dict, repr=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, repr=False)

    @property
    def result_name(self) -> str:
        """The name for a table that this call makes; the same on every replay."""
        return unused_name(f"result_{self.call}", self._names())

    def attached(self, kind: Kind) -> list[Attachment]:
        return [file for file in self.files if kind in file.kinds]

    def has_data(self) -> bool:
        return bool(self.tables or self.attached("table") or self.attached("grid"))

    def file(self, name: str) -> Attachment | None:
        """The attachment with that name or file name, in any letter case."""
        by_label = {file.label.lower(): file for file in reversed(self.files)}
        return (by_label | {file.name.lower(): file for file in self.files}).get(name.lower())

    def resource(self, make: Callable[["Context"], T]) -> T:
        """What `make` returns, made once a run and closed, if it has `close`, when the run ends.

        It outlives this call, so it must not keep the context, whose tables will be out of date.
        """
        with self._lock:
            if make not in self._resources:
                self._resources[make] = make(self)
            resource: T = self._resources[make]
            return resource

    def require_known_list(self, values: list[float | None]) -> None:
        """Refuse a list that the model typed, unless it is a whole list from the conversation."""
        texts = [*self.user_words, *(o.text for o in self.outputs if o.evidence != "")]
        if not any(found.values == values for text in texts for found in number_lists(text)):
            names = ", ".join([*self.tables, *(file.name for file in self.attached("table"))])
            raise ToolError(
                f"These {len(values)} numbers match no whole list in the conversation, so they "
                f"may have been retyped wrongly. Name a table instead (tables: {names or 'none'})."
            )

    def hear(self, text: str) -> list[str]:
        """Take in the user's words. Each list of numbers becomes a table; return their names."""
        self.user_words.append(text)
        taken, names = self._names(), []
        for found in number_lists(text):
            name = unused_name(found.label or f"list_{len(self.lists) + 1}", taken)
            taken[name.lower()] = None
            self.lists[name] = found
            self.tables[name] = Table(name, {"value": found.values})
            names.append(name)
        return names

    def keep(self, output: Output) -> None:
        """Take in a finished call's result."""
        self.outputs.append(output)
        if output.table:
            # A new dict, because calls that are still running hold the old one.
            self.tables = self.tables | {output.table.name: output.table}

    def for_call(self, call: int, deadline: float | None = None) -> "Context":
        """The view of one call, which shares this context's resources."""
        return replace(self, call=call, deadline=deadline)

    def close(self) -> None:
        while self._resources:
            if close := getattr(self._resources.popitem()[1], "close", None):
                close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _names(self) -> dict[str, None]:
        return dict.fromkeys(n.lower() for n in [*self.tables, *(f.name for f in self.files)])
