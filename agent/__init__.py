"""The agent, its events and results, and the evidence check."""

from typing import TYPE_CHECKING

from inquiro.base.errors import (
    ConfigurationError,
    ContextLengthError,
    InquiroError,
    MissingExtraError,
    RecordError,
    ServiceError,
    ToolError,
)
from inquiro.base.lazy import lazy_exports

if TYPE_CHECKING:
    from inquiro.agent.agent import Agent
    from inquiro.agent.events import (
        Asked,
        CallFinished,
        CallStarted,
        Decided,
        Decision,
        Finished,
        Nudged,
        Replied,
        Shortened,
        Started,
    )
    from inquiro.agent.evidence.check import check_answer
    from inquiro.agent.evidence.claim import Claim
    from inquiro.agent.limits import Limits
    from inquiro.agent.replays import replay
    from inquiro.agent.result import Result
    from inquiro.backends.messages import ReasoningDelta, TextDelta, TextReset

__all__ = [
    "Agent",
    "Asked",
    "CallFinished",
    "CallStarted",
    "Claim",
    "ConfigurationError",
    "ContextLengthError",
    "Decided",
    "Decision",
    "Finished",
    "InquiroError",
    "Limits",
    "MissingExtraError",
    "Nudged",
    "ReasoningDelta",
    "RecordError",
    "Replied",
    "Result",
    "ServiceError",
    "Shortened",
    "Started",
    "TextDelta",
    "TextReset",
    "ToolError",
    "check_answer",
    "replay",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "agent": "Agent",
        "events": "Asked CallFinished CallStarted Decided Decision Finished Nudged ReasoningDelta "
        "Replied Shortened Started TextDelta TextReset",
        "evidence.check": "check_answer",
        "evidence.claim": "Claim",
        "limits": "Limits",
        "replays": "replay",
        "result": "Result",
    },
)
