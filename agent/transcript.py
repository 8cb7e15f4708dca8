"""Where a conversation stands. It is worked out from the events and from nothing else."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from inquiro.agent import prompts, window
from inquiro.agent.events import (
    Asked,
    CallFinished,
    CallStarted,
    Cause,
    Decided,
    Decision,
    Event,
    Nudged,
    Replied,
    Shortened,
    Started,
)
from inquiro.backends.messages import Message, Reply, ToolCall, ToolMessage, UserMessage
from inquiro.tools.context import Context


@dataclass
class Spent:
    """What counts against the limits since the last `Started`."""

    steps: int = 0
    tokens: int = 0
    cost: float = 0
    repeats: int = 0  # the most turns in a row in which one call has had one result
    _streaks: dict[str, tuple[str, int, int]] = field(default_factory=dict)

    def count_call(self, event: CallFinished) -> None:
        call, output = event.call, event.output
        try:
            key = f"{call.name} {sorted(json.loads(call.arguments).items())}"
        except (ValueError, AttributeError, RecursionError):
            key = f"{call.name} {call.arguments}"
        # Each call gives its table a new name, which does not make the result new.
        result = output.text.replace(output.table.name, "") if output.table else output.text
        last_result, last_step, streak = self._streaks.get(key, (None, 0, 0))
        streak = streak + (self.steps > last_step) if result == last_result else 1
        self._streaks[key] = (result, self.steps, streak)
        self.repeats = max(self.repeats, streak)


class Transcript:
    started: Started
    last: Replied  # the model's latest turn

    def __init__(self, context: Context, events: Iterable[Event] = ()) -> None:
        self.context = context
        self.events: list[Event] = []
        self.messages: list[Message] = []  # as the model gets them
        self.size = 0
        self.spent = Spent()
        self.pending: list[ToolCall] = []  # the latest turn's calls that have no result yet
        self.settled = 0  # calls with a result, in the whole conversation
        self.begun: set[str] = set()
        self.decisions: dict[str, Decision] = {}
        self.nudges: Counter[Cause] = Counter()  # since the last question
        self.nudge: Cause | None = None  # the one that the model has yet to reply to
        self.wrapped_up = False  # the latest turn had to be text, and reports unfinished work
        self.draft = ""  # the best answer so far
        self._files_told = False
        for event in events:
            self.add(event)

    @property
    def awaits_review(self) -> bool:
        """Whether the model has had the last word, which may be the answer."""
        return isinstance(self.messages[-1], Reply)

    @property
    def continued_text(self) -> str:
        """The start of an answer that the next turn carries on."""
        return self.draft if self.nudge == "cut_off" and self._draft_is_cut else ""

    def add(self, event: Event) -> None:
        match event:
            case Replied():
                self._replied(event)
            case CallStarted(call):
                self.begun.add(call.id)
            case CallFinished():
                self._call_finished(event)
            case Started():
                self._started(event)
            case Asked():
                self._asked(event)
            case Nudged(cause, text):
                self.nudge = cause
                self.nudges[cause] += 1
                self._say(UserMessage(text))
            case Decided(call, decision):
                self.decisions[call.id] = decision
            case Shortened(characters):
                self.messages = window.shorten(self.messages, characters)
                self.size = sum(map(window.size, self.messages))
                self._files_told = False
        self.events.append(event)

    def _started(self, event: Started) -> None:
        if self.events and event.model != self.started.model:  # only its maker can read a signature
            self.messages = [
                replace(m, reasoning_details=None) if isinstance(m, Reply) else m
                for m in self.messages
            ]
        self._files_told &= bool(self.events) and event.files == self.started.files
        self.started, self.spent, self.context.alpha = event, Spent(), event.alpha
        self.nudges["empty"] = self.nudges["format"] = 0

    def _asked(self, event: Asked) -> None:
        if self.messages and not self.awaits_review:
            self._say(Reply())  # some providers insist that the user and the model take turns
        text, lists = event.question, self.context.hear(event.question)
        lists = lists if self.started.builtin else []  # other tools know nothing of tables
        text += prompts.attachments(self.context, lists, with_files=not self._files_told)
        text += prompts.typed_answer(event.output_schema) if event.output_schema else ""
        self._say(UserMessage(text))
        self._files_told, self.draft, self._draft_is_cut, self.nudge = True, "", False, None
        self.nudges.clear()

    def _replied(self, event: Replied) -> None:
        reply = event.reply
        if not reply.calls and reply.text.strip():
            self.draft = self.continued_text + reply.text
            self._draft_is_cut = reply.finish == "length"
        rewriting = self.nudge in ("cut_off", "format", "repair")
        self.wrapped_up = event.last_step and bool(self.started.tools) and not rewriting
        self.last, self.pending, self.nudge = event, list(reply.calls), None
        self.begun.clear()
        self.decisions.clear()
        self.spent.steps += 1
        self.spent.tokens += reply.usage.tokens
        self.spent.cost += reply.usage.cost or 0
        self._say(reply)

    def _call_finished(self, event: CallFinished) -> None:
        asked, text = self.pending.pop(0), event.output.text
        self.settled += 1
        self.spent.count_call(event)
        if event.status == "ok" and self.is_question(asked):
            text += prompts.attachments(self.context, self.context.hear(text), with_files=False)
        elif event.status == "ok":
            self.context.keep(event.output)
        if event.call.arguments != asked.arguments:
            text = f"[The user changed the arguments to {event.call.arguments}]\n{text}"
        self._say(ToolMessage(asked, text or "(no output)", failed=event.status != "ok"))

    def is_question(self, call: ToolCall) -> bool:
        """Whether the call is for the user to answer."""
        return call.name == "ask_user" and call.name in self.started.builtin

    def _say(self, message: Message) -> None:
        self.messages.append(message)
        self.size += window.size(message)
