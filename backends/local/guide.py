"""Leads a very small model through a question in two short, fresh prompts.

Left alone, such a model retypes data wrongly, ignores its tools, and repeats its call when shown
the result. So it first has to call a tool, naming the question's lists instead of copying them, and
is then asked to restate the result. Every word of both replies is still the model's.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, permutations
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
_RESTATE = "Repeat this result exactly:\n{}"
# With fewer examples, or when asked for its own words, it mixes them in or reverses a verdict.
_RESTATE_EXAMPLES = (
    "Ferry timetable: no sailing on Sunday.",
    "Door check: width = 80.5, height = 201. Too narrow (limit exceeded): the piano does not fit, "
    "and it must go by the window.",
    "12 * 4 = 48",
    "The book is on loan. It is due back on Monday.",
)


@dataclass(frozen=True)
class Step:
    """What to ask instead of the request, with no tools in the prompt."""

    request: Request
    schemas: Mapping[str, Json] = field(default_factory=dict)  # if any, the reply must be a call
    begun: str = ""  # the part of the reply that the model wrote before it was cut off


def next_step(request: Request) -> Step:
    messages = request.messages
    start = max((n for n, message in enumerate(messages) if _is_question(message)), default=0)
    if any(isinstance(message, ToolMessage) for message in messages[start:]):
        return _restating(messages[start:])
    question = messages[start].text if messages else ""
    tables = _meant(request.tables, question)
    tools = [tool for tool in request.tools if _has_data(tool, tables)]
    if request.may_call and tools:
        return _calling(question, tools, tables)
    return Step(replace(request, tools=()))


def _meant(tables: Mapping[str, str], question: str) -> Mapping[str, str]:
    """A follow-up that names tables, itself or in the note on what is attached, means those."""
    words = set(re.findall(r"\w+", question))
    return {name: literal for name, literal in tables.items() if name in words} or tables


def _calling(text: str, tools: Sequence[ToolSpec], tables: Mapping[str, str]) -> Step:
    question = text.partition(_ATTACHED)[0]
    if any(_mentions_table(tool.parameters) for tool in tools):
        for name, literal in tables.items():
            question = question.replace(literal, name, 1) if literal else question
    ask = UserMessage(f"Use the tool {' or '.join(tool.name for tool in tools)}. {question}")
    schemas = {tool.name: _call_schema(tool.parameters, tables) for tool in tools}
    return Step(Request([*_CALL_EXAMPLE, ask]), schemas)


def _restating(messages: Sequence[Message]) -> Step:
    """Only a result's first line, its finding: given more, the model picks a detail instead."""
    findings, begun = [], ""
    for message in messages:
        if isinstance(message, ToolMessage):
            findings.append(message.text.strip().partition("\n")[0])
        elif isinstance(message, Reply):
            begun = begun + message.text if message.finish == "length" else ""
    chat: list[Message] = []
    for example in _RESTATE_EXAMPLES:
        chat += [UserMessage(_RESTATE.format(example)), Reply(example)]
    chat.append(UserMessage(_RESTATE.format("\n".join(findings))))
    return Step(Request(chat), begun=begun)


def _is_question(message: Message) -> bool:
    return isinstance(message, UserMessage) and not message.text.startswith(_NOTE)


def _has_data(tool: ToolSpec, tables: Mapping[str, str]) -> bool:
    """A forced call must not compare a lone list with itself."""
    fields, required = tool.parameters.get("properties", {}), tool.parameters.get("required", ())
    needed = sum(_mentions_table(fields.get(name, {})) for name in required)
    return needed <= len(tables) or not all(tables.values())


def _mentions_table(schema: Json) -> bool:
    return '"table": {' in json.dumps(schema)


def _call_schema(parameters: Json, tables: Mapping[str, str]) -> Json:
    """The narrowed parameters. Each sample gets a table of its own while there are any to give."""
    fields = parameters.get("properties", {})
    samples = [name for name in fields if _mentions_table(fields[name])][: len(tables)]
    required = [*parameters.get("required", ()), *samples]
    schema = _narrow(parameters | {"required": required}, tables)
    choices = list(islice(permutations(tables, len(samples)), _MOST_CHOICES + 1))
    if len(samples) < 2 or len(choices) > _MOST_CHOICES:
        return schema

    def giving(names: Sequence[str]) -> Json:
        pairs = zip(samples, names, strict=True)
        chosen = {sample: _narrow(fields[sample], {name: tables[name]}) for sample, name in pairs}
        return schema | {"properties": schema["properties"] | chosen}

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
