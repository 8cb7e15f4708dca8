"""Settling the model's calls: each gets exactly one result, in the order of the calls."""

import json
import time
from collections.abc import Generator, Iterator
from dataclasses import replace

from inquiro.agent.events import (
    CallFinished,
    CallStarted,
    Decided,
    Decision,
    Event,
    Finished,
)
from inquiro.agent.jobs import UNKNOWN_OUTCOME, Job, failed, scrub
from inquiro.agent.run import Run
from inquiro.backends.messages import ToolCall
from inquiro.tools.output import Json, Output
from inquiro.tools.tool import Tool

_SIDE_BY_SIDE = 32  # a turn's later calls run one by one


class Calls:
    def __init__(self, run: Run) -> None:
        self._run, self._transcript = run, run.transcript
        self._early: dict[ToolCall, Job] = {}

    def start_early(self, call: ToolCall, position: int) -> None:
        """Start a call ahead of its turn, if it changes nothing and needs nobody."""
        tool = self._run.tools.get(call.name)
        harmless = tool and tool.read_only and not tool.needs_approval
        if harmless and self._run.parallel and position < _SIDE_BY_SIDE and call not in self._early:
            try:
                self._early[call] = self._start(call, position)
            except Exception:  # the call's own turn will meet the same mistake, and report it
                return

    def forget_early(self) -> None:
        self._early.clear()

    def settle(self) -> Generator[Event, None, Finished | None]:
        """Give the pending calls their results, or return why the run must stop first."""
        for position, call in enumerate(self._transcript.pending):
            if not self._obstacle(call):
                self.start_early(call, position)
        while self._transcript.pending:
            call = self._transcript.pending[0]
            if call not in self._early and self._run.out_of_time:
                return self._run.limit_reached()
            outcome = yield from self._settle_one(call)
            if isinstance(outcome, Finished):
                return outcome
            yield outcome
        self.forget_early()
        return None

    def abandon(self) -> Iterator[Event]:
        """Close the pending calls without running them, because the user has moved on."""
        for call in list(self._transcript.pending):
            yield _skipped(call, self._obstacle(call) or "Not run: the user asked something else.")

    def _settle_one(self, call: ToolCall) -> Generator[Event, None, CallFinished | Finished]:
        if obstacle := self._obstacle(call):
            return _skipped(call, obstacle)
        if job := self._early.get(call):
            yield CallStarted(call)
            return job.result(self._run.limits.result_characters)
        if mistake := self._mistake(call):
            return mistake
        tool, parsed, _ = self._prepare(call, 0)
        if self._transcript.is_question(call):
            if (reply := self._run.ask(parsed["question"])) is None:
                return Finished("needs_input", parsed["question"])
            return CallFinished(call, Output(scrub(reply)))
        if tool.needs_approval and call.id not in self._transcript.decisions:
            if (decision := self._run.approve(call)) is None:
                return Finished("needs_approval", f"{call.name} {call.arguments}")
            yield Decided(call, decision)
        decision = self._transcript.decisions.get(call.id, Decision(approved=True))
        if not decision.approved:
            return _skipped(call, f"The user denied this call. {decision.reason}".strip())
        if decision.arguments is not None:
            call = replace(call, arguments=json.dumps(decision.arguments))
            if mistake := self._mistake(call):
                return mistake
        yield CallStarted(call)  # on record before anything can take effect
        return self._start(call, 0).result(self._run.limits.result_characters)

    def _obstacle(self, call: ToolCall) -> str | None:
        """Why a call must not run, whatever its arguments."""
        turn, tool = self._transcript.last, self._run.tools.get(call.name)
        read_only = tool is not None and tool.read_only
        if call.id in self._transcript.begun and not read_only:
            return f"This call was interrupted. {UNKNOWN_OUTCOME}"
        if turn.last_step:
            return "Not run: the step limit was reached."
        if turn.reply.finish != "stop" and (not read_only or self._mistake(call)):
            return "Not run: your reply was cut off before it was complete. Send a shorter call."
        return None

    def _mistake(self, call: ToolCall) -> CallFinished | None:
        try:
            self._prepare(call, 0)
        except Exception as error:  # a user's validator may raise anything
            return CallFinished(call, scrub(failed(error)), "error")
        return None

    def _prepare(self, call: ToolCall, position: int) -> tuple[Tool, Json, float]:
        run, tool = self._run, self._run.tools.get(call.name)
        seconds = (tool and tool.timeout) or run.limits.tool_seconds
        deadline = min(time.monotonic() + seconds, run.deadline)
        number = self._transcript.settled + position + 1
        context = self._transcript.context.for_call(number, deadline)
        return *run.tools.prepare(call.name, call.arguments, context), deadline

    def _start(self, call: ToolCall, position: int) -> Job:
        return Job(call, *self._prepare(call, position), self._run.event_loop)


def _skipped(call: ToolCall, text: str) -> CallFinished:
    return CallFinished(call, Output(text), "skipped")
