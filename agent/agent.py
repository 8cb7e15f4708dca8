"""The public face of the loop."""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from inquiro.agent import prompts, provenance, typed
from inquiro.agent.drive import drive
from inquiro.agent.events import Asked, Event, Finished, Started, Streamed
from inquiro.agent.jobs import scrub
from inquiro.agent.limits import MAX_QUESTION, Limits
from inquiro.agent.record import Record, find_run, runs_folder
from inquiro.agent.result import Result
from inquiro.agent.run import Approver, Asker, Run
from inquiro.agent.transcript import Transcript
from inquiro.backends.backend import Backend
from inquiro.backends.choose import choose_backend
from inquiro.base import settings
from inquiro.base.errors import ConfigurationError, RecordError
from inquiro.tools.attachments import Files, attach
from inquiro.tools.builtin import is_builtin
from inquiro.tools.context import Context
from inquiro.tools.output import Json
from inquiro.tools.registry import Registry, ToolLike
from inquiro.tools.tool import as_json

if TYPE_CHECKING:
    import asyncio

    from pydantic import BaseModel

Stream = Generator[Event | Streamed | Result, None, None]


class RunOptions(TypedDict, total=False):
    after: Result | str | os.PathLike[str] | None  # the conversation to go on with, or its run id
    output: "type[BaseModel] | None"  # the answer must fit this model; see `Result.output`
    approve: Approver | None
    ask: Asker | None


@dataclass(eq=False)
class Agent:
    """A model, its tools and the user's files. One agent serves many threads at once.

    Attributes:
        backend: A backend or a model's name. Default: INQUIRO_MODEL, else OpenRouter's default.
        tools: Tools, typed functions and names of built-in tools. Default: all that are built in.
        files: Paths of files and folders, and `{name: DataFrame or array}` entries.
        system: Replaces the system prompt.
        alpha: The significance level of statistical tests.
        parallel_calls: False asks for one call a turn, and runs calls one by one.
        record: True saves runs under INQUIRO_HOME; a folder saves them there.
        approve: Decides on calls that need approval. Without it, the run pauses.
        ask: Answers the model's questions. Without it, the run pauses.
        metadata: JSON to keep in each record.
    """

    backend: Backend | str | None = None
    tools: Iterable[ToolLike] | None = None
    files: Files = ()
    _: KW_ONLY
    limits: Limits = field(default_factory=Limits)
    system: str | None = None
    temperature: float = 0
    alpha: float = 0.05
    parallel_calls: bool = True
    record: bool | str | os.PathLike[str] = False
    approve: Approver | None = None
    ask: Asker | None = None
    metadata: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise ConfigurationError(f"alpha must be between 0 and 1, not {self.alpha}.")
        if not self.temperature >= 0:
            raise ConfigurationError(f"temperature must be 0 or more, not {self.temperature}.")
        settings.keep_keys_secret()
        self._files = attach(self.files)
        given = self.backend
        self.backend = self._backend = (
            given if isinstance(given, Backend) else choose_backend(given)
        )
        self.tools = self._tools = Registry(self.tools)

    def run(self, question: str | None = None, **options: Unpack[RunOptions]) -> Result:
        """Answer a question.

        With `after`, the question is a follow-up, or the reply for which that run paused. With
        `after` and no question, that run is resumed.
        """
        return drain(self.stream(question, **options))

    def stream(self, question: str | None = None, **options: Unpack[RunOptions]) -> Stream:
        """Like `run`, but yield events as they happen, and the `Result` last."""
        return self._stream(question, options, None)

    async def arun(self, question: str | None = None, **options: Unpack[RunOptions]) -> Result:
        """Like `run`, off the event loop. Async tools run on it. Cancelling stops the run."""
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        loop, cancelled = asyncio.get_running_loop(), threading.Event()

        def stop_if_cancelled(_: object) -> None:
            if cancelled.is_set():
                cancelled.clear()
                raise KeyboardInterrupt

        # A thread of its own: the default executor would let only a few runs go at once.
        thread = ThreadPoolExecutor(1)
        try:
            stream = self._stream(question, options, loop)
            return await loop.run_in_executor(thread, drain, stream, stop_if_cancelled)
        finally:
            cancelled.set()
            thread.shutdown(wait=False)

    def _stream(
        self, question: str | None, options: RunOptions, loop: "asyncio.AbstractEventLoop | None"
    ) -> Stream:
        if unknown := options.keys() - RunOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword arguments: {', '.join(unknown)}")
        output, after = options.get("output"), options.get("after")
        asked = _asked(question, output) if question is not None or after is None else None
        with ExitStack() as stack:
            run_id, events, record = self._open(after, stack)
            transcript = Transcript(stack.enter_context(Context(self._files)), events)
            last = events[-1] if events else None
            if asked or not (isinstance(last, Finished) and last.stop_reason == "answered"):
                tools = self._offered(transcript.context, asked)
                started = self._started(tools, recorded=record is not None)
                if not asked:
                    _require_resumable(transcript, started)
                run = Run(
                    transcript, self._backend, tools, self.limits, self.temperature,
                    self.parallel_calls, run_id, output, options.get("approve", self.approve),
                    options.get("ask", self.ask), loop,
                )  # fmt: skip
                yield from drive(run, started, asked, record)
        result = Result(tuple(transcript.events), run_id, record.path if record else None)
        if output and result.stop_reason == "answered":
            result = Result(result.events, run_id, result.path, typed.parse(output, result.answer))
        yield result

    def _open(
        self, after: Result | str | os.PathLike[str] | None, stack: ExitStack
    ) -> tuple[str, list[Event], Record | None]:
        """The conversation's id, its events so far, and its record if it is to have one."""
        folder = None if isinstance(self.record, bool) else Path(self.record).absolute()
        run_id, path = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}", None
        events: list[Event] = []
        if isinstance(after, Result):
            events, path = list(after.events), after.path
        elif after is not None and not (path := find_run(after, folder)).is_file():
            raise RecordError(f"There is no run record at {path}.")
        if self.record and not path:
            path = (folder or runs_folder()) / f"{run_id}.jsonl"
        if not path:
            return after.run_id if isinstance(after, Result) else run_id, events, None
        record = stack.enter_context(closing(Record(path)))
        # The record may be ahead, if another process went on, or behind, if the disk was full.
        unsaved = events[len(record.events) :]
        for event in unsaved:
            record.append(event)
        return path.stem, record.events + unsaved, record

    def _offered(self, context: Context, asked: Asked | None) -> Registry:
        """The tools that apply once the question's own lists of numbers have become tables."""
        ahead = Context(context.files, tables=dict(context.tables))
        ahead.hear(asked.question if asked else "")
        return self._tools.offered(ahead)

    def _started(self, tools: Registry, recorded: bool) -> Started:
        chosen = {
            "temperature": self.temperature,
            "parallel_calls": self.parallel_calls,
            "own_system": self.system is not None,
            "limits": vars(self.limits),
            "metadata": self.metadata,
        }
        started = Started(
            time=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            model=("local:" if self._backend.on_this_machine else "") + self._backend.model,
            system=prompts.default_system(bool(tools)) if self.system is None else self.system,
            alpha=self.alpha,
            tools=tuple(tool.name for tool in tools),
            builtin=tuple(tool.name for tool in tools if is_builtin(tool)),
            files=tuple(provenance.stamp(file, hashed=recorded) for file in self._files),
            settings=as_json(chosen),
            versions=provenance.versions() if recorded else {},
        )
        return provenance.sealed(scrub(started)) if recorded else started


def _asked(question: str | None, output: "type[BaseModel] | None") -> Asked:
    if not isinstance(question, str) or not question.strip():
        raise ConfigurationError("The question is empty, or is not text.")
    if len(question) > MAX_QUESTION:
        raise ConfigurationError(
            f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION:,}. "
            "Attach long material as a file."
        )
    return Asked(scrub(question), output.model_json_schema() if output else None)


def _require_resumable(transcript: Transcript, started: Started) -> None:
    if not transcript.messages:
        raise RecordError("That run stopped before its question was saved; ask it again.")
    now = {file.name: file.sha256 for file in started.files}
    for file in transcript.started.files:
        if file.name not in now or (file.sha256 and file.sha256 != now[file.name]):
            raise ConfigurationError(
                f"{file.label} has changed or is no longer attached, so resuming would mix results "
                "from different data. Attach it as it was, or ask the question again."
            )


def drain(stream: Stream, see: Callable[[object], None] = lambda _: None) -> Result:
    """Show `see` each event. Ctrl-C ends the run in good order, wherever it lands."""
    with closing(stream):
        item = next(stream)
        while not isinstance(item, Result):
            try:
                see(item)
                item = next(stream)
            except KeyboardInterrupt as interrupt:
                item = stream.throw(interrupt)
        return item
