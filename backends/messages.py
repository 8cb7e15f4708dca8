"""What a model is sent, and what it sends back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Usage:
    """Tokens and US dollars. A cost of None is unknown, which is not the same as free."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


@dataclass(frozen=True)
class ToolCall:
    """`id` is never empty and is unique in its conversation. `arguments` may be broken JSON."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class UserMessage:
    text: str


@dataclass(frozen=True)
class ToolMessage:
    call: ToolCall
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Reply:
    """One whole turn of the model. `reasoning_details` is opaque and goes back as it came."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    finish: Literal["stop", "length", "refused"] = "stop"
    reasoning: str = ""
    reasoning_details: list[Json] | None = None
    usage: Usage = Usage()
    model: str = ""


Message = UserMessage | Reply | ToolMessage


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class Request:
    """One turn's input. From turn to turn of a conversation, `messages` normally only grows."""

    messages: Sequence[Message]
    system: str = ""
    tools: Sequence[ToolSpec] = ()
    may_call: bool = True  # False keeps the tools in the prompt but asks for text
    parallel_calls: bool = True
    temperature: float = 0.0
    max_tokens: int = 4096
    deadline: float | None = None  # on the clock of time.monotonic()
    conversation: str = ""  # the same for every turn, so that a server can keep its cache
    # The tables that calls can name, each with the text in the question that it stands for, if any.
    tables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True, slots=True)
class TextReset:
    """The text streamed so far is not the answer; drop it."""

    reason: str


@dataclass(frozen=True, slots=True)
class CallReady:
    """A call's arguments are complete. The reply may yet fail, or be retried without this call."""

    call: ToolCall
    position: int = 0  # among the reply's calls


Delta = TextDelta | ReasoningDelta | TextReset | CallReady
