"""Models: OpenRouter or any OpenAI-compatible server, local transformers, and a test client."""

from inquiro.backends.backend import Backend
from inquiro.backends.messages import Reply, Request, ToolCall, Usage

__all__ = ["Backend", "Reply", "Request", "ToolCall", "Usage"]
