"""Leads a very small model through a question in two short, fresh prompts.

Left alone, such a model retypes data wrongly, ignores its tools, and repeats its call when shown
the result. So it first has to call a tool, naming the question's lists instead of copying them, and
is then asked to restate the result. Every word of both replies is still the model's.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile, islice, permutations
from typing import Any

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

_NOTE, _ATTACHED = "[Inquiro]", "\n\n[Attached"  # how the loop's own words begin
_MOST_CHOICES = 120  # ways to give a call's tables, beyond which they are chosen one by one

# A small model follows an example where it would ignore an instruction.
_CALL_EXAMPLE = (
    UserMessage("Use the tool translate. How do you say good morning in French?"),
    Reply(calls=(ToolCall("", "translate", '{"text": "good morning", "language": "French"}'),)),
)
_RESTATE = "Result: {}\n\nRestate this result."
_RESTATE_EXAMPLE = (
    UserMessage(_RESTATE.format("Library search: the book is on loan. It is due back on Monday.")),
    Reply("Library search: the book is on loan. It is due back on Monday."),
)


def next_step(request: Request) -> tuple[Request, dict[str, Json]]:
    """A simpler request with no tools, and the schemas of the call that must answer it, if any."""
    messages = request.messages
    start = max((n for n, message in enumerate(messages) if _is_question(message)), default=0)
    results = [message.text for message in messages[start:] if isinstance(message, ToolMessage)]
    if results:
        # A note that follows an answer, such as a request to go on, needs that answer before it.
        later = dropwhile(lambda m: not isinstance(m, Reply) or m.calls, messages[start:])
        chat = [*_RESTATE_EXAMPLE, UserMessage(_RESTATE.format("\n".join(results))), *later]
        return replace(request, messages=chat, system="", tools=()), {}
    if not (request.may_call and messages and isinstance(asked := messages[start], UserMessage)):
        return replace(request, tools=()), {}
    question = asked.text.partition(_ATTACHED)[0]
    if any(_mentions_table(tool.parameters) for tool in request.tools):
        for name, literal in request.tables.items():
            question = question.replace(literal, name, 1) if literal else question
    chat = [*_CALL_EXAMPLE, UserMessage(_offer(request.tools, question))]
    schemas = {tool.name: _call_schema(tool.parameters, request.tables) for tool in request.tools}
    return replace(request, messages=chat, system="", tools=()), schemas


def _is_question(message: Message) -> bool:
    return isinstance(message, UserMessage) and not message.text.startswith(_NOTE)


def _offer(tools: Sequence[ToolSpec], question: str) -> str:
    return f"Use the tool {' or '.join(tool.name for tool in tools)}. {question}"


def _mentions_table(schema: Json) -> bool:
    return '"table": {' in json.dumps(schema)


def _call_schema(parameters: Json, tables: Mapping[str, str]) -> Json:
    """The narrowed parameters, in which no list stands for two samples if there are enough."""
    schema = _narrow(parameters, tables)
    fields = schema.get("properties", {})
    samples = [name for name, field in fields.items() if "table" in field.get("properties", {})]
    choices = list(islice(permutations(tables, len(samples)), _MOST_CHOICES + 1))
    if len(samples) < 2 or not all(tables.values()) or not 0 < len(choices) <= _MOST_CHOICES:
        return schema

    def giving(names: Sequence[str]) -> Json:
        pairs = zip(samples, names, strict=True)
        chosen = {sample: _narrow(fields[sample], {name: tables[name]}) for sample, name in pairs}
        return schema | {"properties": fields | chosen}

    return {"anyOf": [giving(names) for names in choices]}


def _narrow(schema: Any, tables: Mapping[str, str]) -> Json:
    """Only what is required, with data given by a table's name and nothing that can run on."""
    if "anyOf" in schema:
        by_name = [option for option in schema["anyOf"] if tables and _mentions_table(option)]
        options = [_narrow(option, tables) for option in by_name or schema["anyOf"]]
        return options[0] if len(options) == 1 else {"anyOf": options}
    if "properties" in schema:
        wanted = set(schema.get("required", ()))
        if not all(tables.values()):
            wanted.add("column")  # a file has several
        fields = {k: _narrow(v, tables) for k, v in schema["properties"].items() if k in wanted}
        if tables and "table" in fields:
            fields["table"] = {"enum": list(tables)}
        closed = {"required": list(fields), "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed}
    if schema.get("type") == "array":
        return {"maxItems": 100, **schema, "items": _narrow(schema.get("items", {}), tables)}
    return {"maxLength": 200, **schema} if schema.get("type") == "string" else dict(schema)
