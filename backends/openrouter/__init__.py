"""OpenRouter, or any other server that speaks OpenAI's chat protocol."""

from inquiro.backends.openrouter.backend import OpenRouter

__all__ = ["OpenRouter"]
