"""A stand-in for the SDK client, beneath the real backend, so that tests exercise real parsing."""

import itertools
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import httpx2
import openai

from inquiro.backends.messages import Json
from inquiro.backends.openrouter.backend import OPENROUTER_URL, OpenRouter
from inquiro.base.settings import redact

Turn = str | bytes | Json | Path | httpx2.Response


def scripted(
    text: str = "", *calls: tuple[str, Json | str], finish: str = "", **usage: Any
) -> bytes:
    """The stream of one scripted turn: some text, then each `(tool name, arguments)` call."""
    deltas: list[Json] = [{"content": word} for word in re.findall(r"\S+\s*|\s+", text)]
    for index, (name, arguments) in enumerate(calls):
        spelled = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"index": index, "function": {"name": name, "arguments": spelled}}
        deltas.append({"tool_calls": [call]})
    end = {"delta": {}, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    chunks: list[Json] = [
        *({"choices": [{"delta": d}]} for d in deltas),
        {"choices": [end], "usage": usage},
    ]
    events = [json.dumps({"model": "scripted"} | chunk) for chunk in chunks]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode()


class RecordedClient(openai.OpenAI):
    """Plays turns in order and touches no network: `OpenRouter(client=RecordedClient([...]))`.

    A turn is an answer's text, a `scripted` turn, a response (its body as bytes, JSON or a file, or
    an `httpx2.Response`). A folder stands for the files in it. A file named like `error_429.json`
    is played with that status. `requests` holds each request's body.
    """

    def __init__(self, turns: Iterable[Turn] | Path = (), base_url: str = OPENROUTER_URL) -> None:
        self.requests: list[Json] = []
        self._turns = iter(sorted(turns.iterdir()) if isinstance(turns, Path) else turns)
        http = httpx2.Client(transport=httpx2.MockTransport(self._respond))
        super().__init__(base_url=base_url, api_key="none", max_retries=0, http_client=http)

    @classmethod
    def recording(cls, folder: Path, live: OpenRouter) -> Self:
        """A client that asks `live` and saves each response, for `RecordedClient(folder)`."""
        folder.mkdir(parents=True, exist_ok=True)

        def forward(number: int) -> Path:
            try:
                response = live.client.post(
                    "/chat/completions", body=client.requests[-1], cast_to=httpx2.Response
                )
            except openai.APIStatusError as error:
                response = error.response
            path = folder / f"{number:04}_{response.status_code}.txt"
            path.write_bytes(redact(response.text).encode())
            return path

        numbers = itertools.count(len(list(folder.iterdir())) + 1)
        client = cls(map(forward, numbers), str(live.client.base_url))
        return client

    def _respond(self, request: httpx2.Request) -> httpx2.Response:
        self.requests.append(json.loads(request.content))
        match next(self._turns, None):
            case None:
                message = f"RecordedClient has no turn for request {len(self.requests)}."
                return httpx2.Response(400, json={"error": {"message": message}})
            case Path() as path:
                status = re.search(r"_([45]\d\d)(?!\d)", path.stem)
                return httpx2.Response(int(status[1]) if status else 200, content=path.read_bytes())
            case str(text):
                return httpx2.Response(200, content=scripted(text))
            case bytes(body):
                return httpx2.Response(200, content=body)
            case httpx2.Response() as response:
                return response
            case body:
                return httpx2.Response(200, json=body)
