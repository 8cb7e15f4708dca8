"""The loop. Each event that it yields is added to the transcript before it is resumed."""

from collections.abc import Generator, Iterator
from contextlib import closing

from inquiro.agent import window
from inquiro.agent.calls import Calls
from inquiro.agent.events import Event, Finished, Replied, Shortened, Streamed
from inquiro.agent.review import review
from inquiro.agent.run import Run
from inquiro.backends.messages import CallReady, TextDelta, TextReset
from inquiro.base.errors import ContextLengthError, ServiceError


def loop(run: Run, calls: Calls) -> Generator[Event | Streamed, None, Finished]:
    """Settle calls, judge a finished reply, check the limits, ask the model; return the ending."""
    transcript = run.transcript
    while True:
        if transcript.pending:
            if pause := (yield from calls.settle()):
                return pause
        elif transcript.awaits_review:
            verdict = review(run)
            if isinstance(verdict, Finished):
                return verdict
            if verdict.cause != "cut_off":
                yield TextReset(verdict.cause)
            yield verdict
        elif ending := run.limit_reached():
            return ending
        else:
            if transcript.size > run.limits.history_characters:
                # Halved, so that the prefix and the provider's cache then last for many turns.
                yield from _shorten(run, run.limits.history_characters // 2)
            try:
                yield from _ask_model(run, calls)
            except ContextLengthError as error:
                if not (yield from _shorten(run, transcript.size // 2)):
                    return Finished("error", str(error))
            except ServiceError as error:
                return run.limit_reached() or Finished("error", str(error))


def _ask_model(run: Run, calls: Calls) -> Iterator[Event | Streamed]:
    request, start = run.request(), run.transcript.continued_text
    with closing(run.backend.stream(request)) as stream:
        while True:
            try:
                delta = next(stream)
            except StopIteration as end:
                reply = end.value
                break
            if not isinstance(delta, CallReady):
                yield delta
            elif request.may_call:
                calls.start_early(delta.call, delta.position)
            if isinstance(delta, TextReset):
                calls.forget_early()
                if start:
                    yield TextDelta(start)
    if reply.calls:
        yield TextReset("preamble")
    yield Replied(reply, last_step=not request.may_call)


def _shorten(run: Run, characters: int) -> Generator[Event, None, bool]:
    """Shorten the history, unless nothing more can go."""
    shorter = window.shorten(run.transcript.messages, characters)
    if gained := sum(map(window.size, shorter)) < run.transcript.size:
        yield Shortened(characters)
    return gained
