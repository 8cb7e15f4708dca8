"""Models: OpenRouter or any OpenAI-compatible server, local transformers, and a test client."""

from typing import TYPE_CHECKING

from inquiro.backends.backend import Backend
from inquiro.backends.messages import Reply, Request, ToolCall, Usage
from inquiro.base.lazy import lazy_exports

if TYPE_CHECKING:
    from inquiro.backends.choose import choose_backend
    from inquiro.backends.local import Local
    from inquiro.backends.openrouter import OpenRouter
    from inquiro.backends.recorded import RecordedClient, scripted

__all__ = [
    "Backend",
    "Local",
    "OpenRouter",
    "RecordedClient",
    "Reply",
    "Request",
    "ToolCall",
    "Usage",
    "choose_backend",
    "scripted",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "choose": "choose_backend",
        "local": "Local",
        "openrouter": "OpenRouter",
        "recorded": "RecordedClient scripted",
    },
)
