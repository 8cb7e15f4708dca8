"""From a response's bytes to a `Reply`. A response that is not streamed counts as one chunk."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from inquiro.backends.messages import (
    CallReady,
    Delta,
    Json,
    ReasoningDelta,
    Reply,
    Request,
    TextDelta,
    ToolCall,
    Usage,
)
from inquiro.backends.openrouter.failures import TransientError, failure
from inquiro.backends.openrouter.wire import is_object
from inquiro.base.errors import ServiceError
from inquiro.base.text import one_line, well_formed

MAX_RESPONSE = 64 * 2**20
_CUT_OFF = ("length", "max_tokens", "max_output_tokens")
_JOINED = {"reasoning.text": "text", "reasoning.summary": "summary"}
_decode = json.JSONDecoder().raw_decode


def chunks(pieces: Iterable[bytes]) -> Iterator[Json]:
    """The objects of a server-sent event stream, or the one object of a plain body."""
    plain: list[bytes] | None = []
    for line in _lines(pieces):
        if line.startswith(b"data:"):
            plain = None
            if (data := line[5:].strip()) and data != b"[DONE]":
                yield _object(data)
        elif plain is not None and not line.startswith(b":"):
            plain.append(line)
    if plain is not None:
        yield _object(b"\n".join(plain).strip())


def _lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    rest, size = bytearray(), 0
    for piece in pieces:
        if (size := size + len(piece)) > MAX_RESPONSE:
            raise ServiceError(f"The model's server sent more than {MAX_RESPONSE >> 20} MB.")
        *lines, last = piece.split(b"\n")
        if lines and rest:
            lines[0] = bytes(rest) + lines[0]
            rest.clear()
        rest += last
        yield from filter(None, lines)
    yield bytes(rest)


def _object(data: bytes) -> Json:
    text = data.decode(errors="replace")
    try:
        if isinstance(value := _decode(text)[0], dict):
            return value
    except (ValueError, RecursionError):
        pass
    raise TransientError(f"The model's server sent no valid reply: {one_line(text, 100)!r}")


@dataclass
class _Call:
    given_id: str
    id: str
    name: str = ""
    arguments: str = ""
    announced: bool = False

    def whole(self) -> ToolCall:
        return ToolCall(*map(well_formed, (self.id, self.name, self.arguments)))


class Assembly:
    """Takes chunks one by one; `reply` gives their sum."""

    def __init__(self, request: Request) -> None:
        self.usage: Usage | None = None
        self._request = request
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._details: list[Json] | None = None
        self._calls: list[_Call] = []
        self._by_index: dict[object, _Call] = {}
        self._finish: Literal["stop", "length", "refused"] | None = None
        self._model = ""

    def add(self, chunk: Json) -> Iterator[Delta]:
        self._model = chunk.get("model") or self._model
        if usage := chunk.get("usage"):
            self.usage = _usage(usage)
        if error := chunk.get("error"):
            raise failure(error)
        for choice in (chunk.get("choices") or ())[:1]:
            if choice.get("error") or choice.get("finish_reason") == "error":
                raise failure(choice.get("error"))
            delta = choice.get("delta") or choice.get("message") or {}
            if thought := delta.get("reasoning") or delta.get("reasoning_content"):
                self._reasoning.append(thought)
                yield ReasoningDelta(thought)
            if (details := delta.get("reasoning_details")) is not None:
                self._add_details(details, streamed="delta" in choice)
            if text := delta.get("content") or delta.get("refusal"):
                if not isinstance(text, str):
                    text = "".join(part.get("text", "") for part in text)
                self._text.append(text)
                yield TextDelta(text)
            for fragment in delta.get("tool_calls") or ():
                yield from self._add_call(fragment)
            if choice.get("finish_reason") or delta.get("refusal") or "message" in choice:
                self._end(choice, refused=bool(delta.get("refusal")))

    def reply(self) -> Reply:
        if self._finish is None:
            raise TransientError("The model's reply ended before it was complete.")
        return Reply(
            text=well_formed("".join(self._text)),
            calls=tuple(call.whole() for call in self._calls),
            finish=self._finish,
            reasoning=well_formed("".join(self._reasoning)),
            reasoning_details=self._details,
            usage=self.usage or Usage(),
            model=str(self._model),
        )

    def _end(self, choice: Json, refused: bool) -> None:
        # Cut arguments are reported as "tool_calls"; only the vendor's own reason tells.
        reasons = {str(choice.get(k)).lower() for k in ("finish_reason", "native_finish_reason")}
        if refused or "content_filter" in reasons:
            self._finish = "refused"
        elif reasons.intersection(_CUT_OFF):
            self._finish = "length"
        self._finish = self._finish or "stop"

    def _add_details(self, blocks: list[Json], streamed: bool) -> None:
        details = self._details = self._details or []
        for block in blocks:
            last, key = details[-1] if details else {}, _JOINED.get(block.get("type", ""))
            # An index alone does not identify a block: Grok gives 0 to blocks of two types.
            same = all(last.get(field) == block.get(field) for field in ("type", "index"))
            if streamed and key and same and not last.get("signature"):
                joined = (last.get(key) or "") + (block.get(key) or "")
                last |= {field: value for field, value in block.items() if value} | {key: joined}
            else:
                details.append(block)

    def _add_call(self, fragment: Json) -> Iterator[CallReady]:
        function, given_id = fragment.get("function") or {}, str(fragment.get("id") or "")
        call, name = self._by_index.get(fragment.get("index")), function.get("name")
        # Some servers give every call the same index, or none.
        if call is None or (name and (call.announced or given_id not in ("", call.given_id))):
            call = self._by_index[fragment.get("index")] = _Call(given_id, self._unique(given_id))
            self._calls.append(call)
        arguments = function.get("arguments") or ""
        call.name = call.name or str(name or "")
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
        if (
            not call.announced
            and call.arguments.rstrip().endswith("}")
            and is_object(call.arguments)
        ):
            call.announced = True
            yield CallReady(call.whole(), self._calls.index(call))

    def _unique(self, given: str) -> str:
        """Ids can be empty or repeat, even across turns. Mistral wants nine letters or digits."""
        replies = (message for message in self._request.messages if isinstance(message, Reply))
        taken = {call.id for reply in replies for call in reply.calls}
        taken.update(call.id for call in self._calls)
        count = len(taken)
        while not given or given in taken:
            given = f"call{(count := count + 1):05}"
        return given


def _usage(usage: Json) -> Usage:
    def count(within: Any, key: str) -> int:
        return int((within or {}).get(key) or 0)

    return Usage(
        count(usage, "prompt_tokens"),
        count(usage, "completion_tokens"),
        count(usage.get("prompt_tokens_details"), "cached_tokens"),
        count(usage.get("completion_tokens_details"), "reasoning_tokens"),
        None if usage.get("cost") is None else float(usage["cost"]),
    )
