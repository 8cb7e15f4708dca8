"""The backend's settings, and one request with its retries."""

import random
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from inquiro.backends.backend import Backend
from inquiro.backends.messages import Delta, Json, Reply, Request, TextReset, Usage
from inquiro.backends.openrouter.assembly import Assembly, chunks
from inquiro.backends.openrouter.failures import TransientError, failure
from inquiro.backends.openrouter.wire import request_body
from inquiro.base import settings
from inquiro.base.errors import ConfigurationError, ServiceError

if TYPE_CHECKING:
    import openai

DEFAULT_MODEL = "openai/gpt-5.4-mini"
OPENROUTER_URL = "https://openrouter.ai/api/v1"
_DEFAULT_SECONDS = 600
_LONGEST_WAIT = 60
_NO_KEY = """There is no API key. To go on, do one of these:
  - set OPENROUTER_API_KEY in the environment, .env or Colab's secrets (https://openrouter.ai/keys)
  - run a model on this machine: -m local, or Agent(backend=Local())
  - set INQUIRO_BASE_URL to an OpenAI-compatible server, such as Ollama, and name its model with -m
  - run a tool with no model: inquiro tool"""


class OpenRouter(Backend):
    """A model on OpenRouter or, given `base_url`, on any OpenAI-compatible server.

    Args:
        model: Default: INQUIRO_MODEL, else `DEFAULT_MODEL`.
        base_url: Default: INQUIRO_BASE_URL, else OpenRouter.
        api_key: Default: OPENROUTER_API_KEY for OpenRouter, INQUIRO_API_KEY for any other server.
        fallbacks: Models that OpenRouter tries, in order, when the first fails.
        private: Route only to providers that neither keep nor train on prompts.
        reasoning: How hard a reasoning model on OpenRouter should think.
        retries: Further attempts after a failure that may pass.
        silence: Seconds that the server may send nothing before an attempt fails.
        extra_body: More fields for each request. None removes a field.
        client: An SDK client to use as it is, such as a `RecordedClient`.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        fallbacks: Sequence[str] = (),
        private: bool = False,
        reasoning: Literal["none", "minimal", "low", "medium", "high"] | None = None,
        retries: int = 3,
        silence: float = 180,
        extra_body: Json | None = None,
        client: "openai.OpenAI | None" = None,
    ) -> None:
        self.model = model or settings.model_name() or DEFAULT_MODEL
        if self.model.partition(":")[0] == "local":
            raise ConfigurationError(f"{self.model} is a local model; use the Local backend.")
        url = str(client.base_url) if client else base_url
        url = url or settings.address("INQUIRO_BASE_URL", OPENROUTER_URL)
        self._is_openrouter = _is_openrouter(url)
        routing: Json = {
            "models": [self.model, *fallbacks] if fallbacks else None,
            "provider": {"data_collection": "deny", "zdr": True} if private else None,
            "reasoning": {"effort": reasoning} if reasoning else None,
        }
        if not self._is_openrouter and any(routing.values()):
            raise ConfigurationError("Only OpenRouter has fallbacks, private and reasoning.")
        # The others cache a repeated prefix unasked.
        if self._is_openrouter and any("anthropic/" in name for name in (self.model, *fallbacks)):
            routing["cache_control"] = {"type": "ephemeral"}
        self._fields = {"model": self.model} | routing
        self._extra_body, self._retries = extra_body or {}, retries
        self.client = client or self._connect(url, api_key, silence)
        self._endpoint = str(self.client.base_url.join("chat/completions"))

    def stream(self, request: Request) -> Generator[Delta, None, Reply]:
        deadline = request.deadline or time.monotonic() + _DEFAULT_SECONDS
        body, wasted, attempt = self._encode(request), Usage(cost=0), 0
        while True:
            assembly, begun = Assembly(request), False
            try:
                for delta in self._attempt(body, assembly, deadline):
                    begun = True
                    yield delta
                reply = assembly.reply()
                return replace(reply, usage=reply.usage + wasted) if attempt else reply
            except TransientError as error:
                wait = random.uniform(0.4, 0.6) * 2**attempt if error.wait is None else error.wait
                attempt += 1
                if attempt > self._retries or wait > min(
                    _LONGEST_WAIT, deadline - time.monotonic()
                ):
                    raise ServiceError(settings.redact(str(error))) from None
            if assembly.usage:
                wasted += assembly.usage
            if begun:
                yield TextReset("retry")
            time.sleep(wait)

    def close(self) -> None:
        """Close the connections that are kept open between requests."""
        self.client.close()

    def _connect(self, url: str, key: str | None, silence: float) -> "openai.OpenAI":
        name = "OPENROUTER_API_KEY" if self._is_openrouter else "INQUIRO_API_KEY"
        key = (key or settings.api_key(name) or "").strip()
        if not key and self._is_openrouter:
            raise ConfigurationError(_NO_KEY)
        if not (key.isascii() and key.isprintable()):
            raise ConfigurationError(
                "The API key holds a character that no key has; copy it again."
            )
        settings.keep_secret(key)
        from inquiro.backends.openrouter.transport import Client, Transport

        return Client(url, key or "none", Transport(url, silence))

    def _encode(self, request: Request) -> bytes:
        from pydantic_core import to_json

        # A session keeps the conversation on one provider, whose cache is then warm.
        session = {"session_id": request.conversation or None} if self._is_openrouter else {}
        body = self._fields | session | request_body(request) | self._extra_body
        return to_json({field: value for field, value in body.items() if value is not None})

    def _attempt(self, body: bytes, assembly: Assembly, deadline: float) -> Iterator[Delta]:
        import httpx2
        import openai

        try:
            # Unlike `chat.completions.create`, `post` does not walk the whole history each turn.
            response = self.client.post(
                self._endpoint,
                content=body,
                cast_to=httpx2.Response,
                stream=True,
                options={"timeout": max(deadline - time.monotonic(), 0.001)},
            )
            with closing(response):
                for chunk in chunks(response.iter_bytes()):
                    yield from assembly.add(chunk)
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after", "")
            raise failure(error.body, error.status_code, retry_after) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            host, cause = self.client.base_url.netloc.decode(), error.__cause__ or error
            raise TransientError(f"The connection to {host} failed: {cause}") from None
        except (AttributeError, TypeError, ValueError, KeyError) as error:
            raise TransientError(f"The model's server sent a malformed reply: {error}") from error


def _is_openrouter(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it should look like http://localhost:11434/v1")
    except ValueError as error:
        raise ConfigurationError(f"{url!r} is not a server's address: {error}.") from None
    return parts.scheme == "https" and f".{parts.hostname}".endswith(".openrouter.ai")
