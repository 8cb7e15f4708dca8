"""A request as the text that the model was trained on.

Chat templates differ in what they accept and in how they write a call. Both are found by rendering
small conversations, so no model is known by name.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from jinja2 import TemplateError

from inquiro.backends.local.calls import COMMON_FORMAT, CallFormat
from inquiro.backends.local.vocabulary import Vocabulary
from inquiro.backends.messages import (
    Json,
    Message,
    Reply,
    Request,
    ToolCall,
    ToolMessage,
    ToolSpec,
    UserMessage,
)
from inquiro.base.errors import ServiceError

_REASONING_TAGS = (("<think>", "</think>"), ("[THINK]", "[/THINK]"))
_HOW_TO_CALL = (
    "You can call these tools:\n{tools}\n\nTo call one, write this and stop:\n{call}\n"
    "Its result will follow. When you need no more results, answer in plain text."
)

_TOOL = ToolSpec("probe_tool", "PROBE_PURPOSE", {"type": "object", "properties": {}})
_CALL = ToolCall("probe", _TOOL.name, '{"key": "value"}')
_SYSTEM: Json = {"role": "system", "content": "PROBE_SYSTEM"}
_QUESTION: Json = {"role": "user", "content": "PROBE_QUESTION"}


class Template:
    """A model's chat template.

    Attributes:
        has_tools: The template shows the model its tools.
        call_format: The template's own, if it has one with JSON arguments, or the common one.
        reasoning_tags: What opens and closes the model's reasoning; empty if it does not reason.
    """

    def __init__(self, tokenizer: Any, vocabulary: Vocabulary, *, thinking: bool) -> None:
        if not tokenizer.chat_template:
            raise ValueError("it has no chat template. Choose an instruction-tuned model.")
        self._tokenizer, self._vocabulary = tokenizer, vocabulary
        self._options = {} if thinking else {"enable_thinking": False}
        known = f"{tokenizer.chat_template} {' '.join(vocabulary.controls)}"
        self.reasoning_tags = next((tags for tags in _REASONING_TAGS if tags[1] in known), ("", ""))
        if _QUESTION["content"] not in self._probe(_QUESTION):
            raise ValueError("its chat template does not take plain text.")
        self.has_tools = _TOOL.description in self._probe(_QUESTION)
        self._own_format = self._find_format() if self.has_tools else None
        self.call_format = self._own_format or COMMON_FORMAT
        call, result = _native([Reply(calls=(_CALL,)), ToolMessage(_CALL, "")])
        # Some templates show the system prompt only while the last word is the user's.
        after = (call, result) if self._own_format else ()
        self._takes_system = _SYSTEM["content"] in self._probe(_SYSTEM, _QUESTION, *after)
        self._takes_user_after_tool = bool(self._probe(_QUESTION, call, result, _QUESTION))
        twice = call | {"tool_calls": call["tool_calls"] * 2}
        self.takes_parallel_calls = not self._own_format or bool(self._probe(_QUESTION, twice))

    def render(self, request: Request, begun: str = "") -> str:
        """The prompt. A reply that has `begun` with some text or markup does not reason first."""
        system, tools = request.system, request.tools
        if self._own_format:
            turns = _native(request.messages)
        else:
            turns = [_plain(message) for message in request.messages]
            system, tools = f"{system}\n\n{_instructions(tools)}".strip(), ()
        if system:
            turns.insert(0, {"role": "system" if self._takes_system else "user", "content": system})
        try:
            prompt = self._apply(self._alternating(turns), tools, add_generation_prompt=True)
        except (TemplateError, TypeError, ValueError) as error:
            raise ServiceError(f"The model's chat template refused the request: {error}") from error
        if begun and self.starts_in_reasoning(prompt):
            prompt += f"{self.reasoning_tags[1]}\n\n"
        return prompt + begun

    def starts_in_reasoning(self, prompt: str) -> bool:
        return any(self.reasoning_tags) and prompt.rstrip().endswith(self.reasoning_tags[0])

    def _alternating(self, turns: list[Json]) -> list[Json]:
        """Strict templates refuse an empty reply, and two turns in a row from the same side."""
        joins = {("user", "user"), ("assistant", "assistant")}
        if not self._takes_user_after_tool:
            joins.add(("tool", "user"))
        kept: list[Json] = []
        for turn in turns:
            if turn["role"] == "assistant" and not (turn["content"] or "tool_calls" in turn):
                continue
            if kept and (kept[-1]["role"], turn["role"]) in joins:
                kept[-1] = (
                    turn | kept[-1] | {"content": f"{kept[-1]['content']}\n\n{turn['content']}"}
                )
            else:
                kept.append(turn)
        return kept

    def _apply(self, turns: list[Json], tools: Sequence[ToolSpec], **options: bool) -> str:
        specs = [{"type": "function", "function": asdict(tool)} for tool in tools]
        as_text = self._vocabulary.as_text
        prompt: str = self._tokenizer.apply_chat_template(
            as_text(turns), tools=as_text(specs) or None, tokenize=False, **self._options, **options
        )
        return prompt

    def _probe(self, *turns: Json) -> str:
        try:
            return self._apply(list(turns), [_TOOL])
        except (TemplateError, TypeError):
            return ""

    def _find_format(self) -> CallFormat | None:
        """Whatever stands in a turn that calls, where a turn that answers has its text."""
        answer = self._probe(_QUESTION, {"role": "assistant", "content": "PROBE_ANSWER"})
        call = self._probe(_QUESTION, *_native([Reply(calls=(_CALL,))]))
        before, _, after = answer.partition("PROBE_ANSWER")
        turn = call.removeprefix(before.rstrip()).removesuffix(after).strip()
        parts = re.fullmatch(f"(.+){_CALL.name}(.+){re.escape(_CALL.arguments)}(.*)", turn, re.S)
        return CallFormat(*parts.groups()) if parts and call.startswith(before.rstrip()) else None


def _native(messages: Sequence[Message]) -> list[Json]:
    ids: dict[str, str] = {}

    def short_id(call: ToolCall) -> str:
        """Mistral's templates demand nine letters and digits, whoever made the call."""
        return ids.setdefault(call.id, f"call{len(ids):05}")

    def turn(message: Message) -> Json:
        if isinstance(message, UserMessage):
            return {"role": "user", "content": message.text}
        if isinstance(message, ToolMessage):
            named = {"tool_call_id": short_id(message.call), "name": message.call.name}
            return {"role": "tool", "content": message.text, **named}
        reply: Json = {"role": "assistant", "content": message.text}
        if message.reasoning:
            reply["reasoning_content"] = message.reasoning
        for call in message.calls:
            function = {"name": call.name, "arguments": _arguments(call)}
            entry = {"id": short_id(call), "type": "function", "function": function}
            reply.setdefault("tool_calls", []).append(entry)
        return reply

    return [turn(message) for message in messages]


def _arguments(call: ToolCall) -> Any:
    try:
        return json.loads(call.arguments)
    except (ValueError, RecursionError):
        return call.arguments


def _plain(message: Message) -> Json:
    """The message for a template that knows only users and assistants."""
    if isinstance(message, UserMessage):
        return {"role": "user", "content": message.text}
    if isinstance(message, ToolMessage):
        return {"role": "user", "content": f"Result of {message.call.name}:\n{message.text}"}
    calls = [COMMON_FORMAT.write(call.name, call.arguments) for call in message.calls]
    return {"role": "assistant", "content": "\n".join(filter(None, [message.text, *calls]))}


def _instructions(tools: Sequence[ToolSpec]) -> str:
    listed = "\n".join(json.dumps(asdict(tool), ensure_ascii=False) for tool in tools)
    call = COMMON_FORMAT.write("TOOL", '{"PARAMETER": VALUE}')
    return _HOW_TO_CALL.format(tools=listed, call=call) if tools else ""
