"""A request as the chat protocol spells it."""

import json
import re
from functools import lru_cache

from inquiro.backends.messages import Json, Message, Request, ToolMessage, UserMessage


def request_body(request: Request) -> Json:
    """The standard fields, with the history last: each turn's bytes then extend the last turn's."""
    body: Json = {
        "stream": True,
        "stream_options": {"include_usage": True},
        "temperature": request.temperature,
        "max_tokens": request.max_tokens,
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": vars(spec)} for spec in request.tools]
        if not request.parallel_calls:
            body["parallel_tool_calls"] = False
    system = [{"role": "system", "content": request.system}] if request.system else []
    body["messages"] = [*system, *map(_message, request.messages)]
    if request.tools and not request.may_call:
        body["tool_choice"] = "none"
    return body


def _message(message: Message) -> Json:
    if isinstance(message, ToolMessage):
        return {"role": "tool", "tool_call_id": message.call.id, "content": message.text}
    if isinstance(message, UserMessage):
        return {"role": "user", "content": message.text}
    # Strict providers reject a turn that holds nothing.
    blank = "" if message.calls else "(no reply)"
    wire: Json = {"role": "assistant", "content": message.text if message.text.strip() else blank}
    if message.calls:
        wire["tool_calls"] = [_call(c.id, c.name, c.arguments) for c in message.calls]
    if message.reasoning_details is not None:
        wire["reasoning_details"] = message.reasoning_details
    return wire


@lru_cache(maxsize=1024)
def _call(id: str, name: str, arguments: str) -> Json:
    """Providers validate the history too, so a broken call goes back in a valid shape."""
    function = {
        "name": re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed",
        "arguments": arguments if is_object(arguments) else "{}",
    }
    return {"id": id, "type": "function", "function": function}


def is_object(arguments: str) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        return False
