"""What happens in a conversation. These are the lines of a run record, and all views read them."""

from dataclasses import dataclass, field
from typing import Any, Literal

from inquiro.agent.evidence.claim import Claim
from inquiro.backends.messages import ReasoningDelta, Reply, TextDelta, TextReset, ToolCall
from inquiro.tools.output import Output

StopReason = Literal[
    "answered",
    "step_limit",
    "cost_limit",
    "time_limit",
    "repeating",
    "cut_off",
    "refused",
    "needs_approval",
    "needs_input",
    "interrupted",
    "error",
]
Cause = Literal["cut_off", "empty", "format", "repair", "resume"]


@dataclass(frozen=True)
class FileStamp:
    name: str
    label: str
    path: str = ""  # none for data in memory
    sha256: str = ""  # taken only for a run that is recorded


@dataclass(frozen=True)
class Started:
    """A process took up the conversation, to ask or to resume. The limits count from here."""

    time: str
    model: str
    system: str
    alpha: float
    tools: tuple[str, ...]
    builtin: tuple[str, ...]  # those of the tools that are Inquiro's own
    files: tuple[FileStamp, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    seal: str = ""  # proof that this user's installation wrote this event


@dataclass(frozen=True)
class Asked:
    question: str
    output_schema: dict[str, Any] | None = None


@dataclass(frozen=True)
class Replied:
    reply: Reply
    last_step: bool = False  # the model was told not to call tools


@dataclass(frozen=True)
class Nudged:
    """The loop sent the model a note, because its last reply cannot stand as the answer."""

    cause: Cause
    text: str


@dataclass(frozen=True)
class Decision:
    """A person's verdict on a call. It may change the arguments, or give a reason for denying."""

    approved: bool
    reason: str = ""
    arguments: dict[str, Any] | None = None


@dataclass(frozen=True)
class Decided:
    call: ToolCall
    decision: Decision


@dataclass(frozen=True)
class CallStarted:
    call: ToolCall


@dataclass(frozen=True)
class CallFinished:
    call: ToolCall  # with the arguments that it ran with
    output: Output
    # An error is the tool's own or the validator's. A skipped call has no result from its tool.
    status: Literal["ok", "error", "skipped"] = "ok"
    seconds: float = 0

    @property
    def finding(self) -> str:
        return self.output.finding or self.output.text.lstrip().partition("\n")[0]


@dataclass(frozen=True)
class Shortened:
    """The history sent to the model was brought within this size. The events keep all of it."""

    characters: int


@dataclass(frozen=True)
class Finished:
    stop_reason: StopReason
    message: str = ""  # for a person: why it ended, if it did not answer
    answer: str = ""
    claims: tuple[Claim, ...] = ()


Event = (
    Started | Asked | Replied | Nudged | Decided | CallStarted | CallFinished | Shortened | Finished
)
Streamed = TextDelta | ReasoningDelta | TextReset
