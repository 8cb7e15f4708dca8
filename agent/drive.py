"""Around the loop: events go to the transcript and the record first, and then to the caller."""

from collections.abc import Generator, Iterator
from contextlib import closing

from inquiro.agent.calls import Calls
from inquiro.agent.events import (
    Asked,
    CallFinished,
    CallStarted,
    Event,
    Finished,
    Started,
    Streamed,
)
from inquiro.agent.loop import loop
from inquiro.agent.record import Record
from inquiro.agent.review import conclude
from inquiro.agent.run import Run
from inquiro.backends.messages import ReasoningDelta, TextDelta, TextReset
from inquiro.base.errors import ConfigurationError, RecordError
from inquiro.tools.output import Output


def drive(
    run: Run, started: Started, asked: Asked | None, record: Record | None
) -> Iterator[Event | Streamed]:
    """Yield a run's events, with `Finished` last however it ends.

    By then, the text streamed since the last `TextReset` is exactly the answer.
    """
    transcript = run.transcript
    shown: list[str] = []

    def keep(event: Event) -> None:
        nonlocal record
        tool = run.tools.get(event.call.name) if isinstance(event, CallStarted) else None
        try:
            if not tool:  # a result is kept in memory even if the disk is full
                transcript.add(event)
            if record:
                record.append(event, durably=bool(tool and not tool.read_only))
            if tool:  # but a start that cannot be recorded never happens
                transcript.add(event)
        except RecordError:
            record = None  # whatever came after the torn line would be lost with it
            raise

    try:
        with closing(_events(run, started, asked)) as events:
            for event in events:
                if isinstance(event, TextDelta):
                    shown.append(event.text)
                elif isinstance(event, TextReset):
                    if not shown:
                        continue
                    shown.clear()
                elif isinstance(event, Finished):
                    ending = event
                    break
                elif not isinstance(event, ReasoningDelta):
                    keep(event)
                yield event
    except KeyboardInterrupt:
        ending = Finished("interrupted", "Interrupted.")
    except RecordError as error:
        ending = Finished("error", str(error))
    except ConfigurationError as error:
        if not transcript.spent.steps:
            raise
        ending = Finished("error", str(error))  # such as a key revoked mid-run: keep the work
    ending = conclude(ending, transcript)
    try:
        keep(ending)
    except RecordError as error:
        transcript.events[-1] = ending = conclude(Finished("error", str(error)), transcript)
    if "".join(shown) != ending.answer:
        yield from [TextReset(ending.stop_reason)] if shown else []
        yield from [TextDelta(ending.answer)] if ending.answer else []
    yield ending


def _events(
    run: Run, started: Started, asked: Asked | None
) -> Generator[Event | Streamed, None, None]:
    transcript, calls = run.transcript, Calls(run)
    last = transcript.events[-1] if transcript.events else None
    yield started
    if asked and isinstance(last, Finished) and last.stop_reason == "needs_input":
        yield CallFinished(transcript.pending[0], Output(asked.question))
    elif asked:
        yield from calls.abandon()
        yield asked
    yield (yield from loop(run, calls))
