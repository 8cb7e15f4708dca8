"""What in a conversation counts as evidence. Nothing that the model made up may pass through."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from inquiro.agent import typed
from inquiro.agent.events import Asked, CallFinished, Event, Started
from inquiro.agent.evidence.check import Check
from inquiro.agent.evidence.citations import IDENTIFIER, identifiers
from inquiro.agent.evidence.claim import Claim
from inquiro.agent.evidence.operands import is_known, size
from inquiro.agent.evidence.passage import Passage, plainly
from inquiro.agent.evidence.quantities import TOKEN, every_value
from inquiro.agent.evidence.scope import Scope
from inquiro.tools.number_lists import number_lists
from inquiro.tools.output import Output, Source
from inquiro.tools.registry import decode_arguments

_DATE_OR_TIME = re.compile(r"\d{4}-\d\d[\d:TZ+-]*|\d\d?:\d\d[\d:]*")
_LONGEST_LIST = 20  # a long series in `data` would match almost any number


def check_conversation(answer: str, events: Sequence[Event]) -> tuple[Claim, ...]:
    asked = next(event for event in reversed(events) if isinstance(event, Asked))
    check = Check(typed.values_only(answer) if asked.output_schema else answer)
    return tuple(check.against(evidence(events))) if check.has_claims else ()


def evidence(events: Sequence[Event]) -> list[Passage]:
    """Tools' own results first, then the user's words, then sources: the order of preference."""
    found: list[Passage] = []
    scope = cache(lambda passage: Scope([passage]))
    calls, asking = 0, False
    for event in events:
        match event:
            case Started():
                asking = "ask_user" in event.builtin
                if event.settings.get("own_system"):
                    found.append(Passage(event.system, "the system prompt", "user"))
            case Asked(question):
                found.append(_users(question, "the question"))
            case CallFinished(call, output, status):
                calls += 1
                if status == "ok" and asking and call.name == "ask_user":
                    found.append(_users(output.text, "the user's reply"))
                elif status == "ok" and all(
                    is_known(n, map(scope, reversed(found))) for n in output.operands
                ):
                    text, where = _own_text(output, call.arguments), f"call {calls} ({call.name})"
                    scaled = 100 in map(size, output.operands)
                    found.append(Passage(text, where, "tool", call=call.id, in_percent=scaled))
                    found += (p for source in output.sources for p in _passages(source, call.id))
    return sorted(found, key=lambda passage: ("tool", "user", "source").index(passage.origin))


def _users(text: str, where: str) -> Passage:
    # Spelled out, because [100,200,300] also reads as one number.
    lists = [f"\n{len(found.values)} values: {found.values}" for found in number_lists(text)]
    return Passage(text + "".join(lists), where, "user")


def _passages(source: Source, call: str) -> Iterator[Passage]:
    facts = (", ".join(source.authors[:10]), source.date, source.title, source.venue)
    metadata = " | ".join(filter(None, (source.id, *facts, source.doi, source.url)))
    yield Passage(metadata, f"{source.id}, metadata", "source", source.id, call, is_metadata=True)
    where = ", ".join(filter(None, (source.id, source.place)))
    yield Passage(f"{source.passage}\n({source.place})", where, "source", source.id, call)


def _own_text(output: Output, arguments: str) -> str:
    """What the tool itself says: without its sources' words, or echoes of its arguments."""
    text = output.text if output.evidence is None else output.evidence
    for source in output.sources:
        for part in (source.passage, source.title):
            text = text.replace(part, " ") if len(part) > 20 else text
    if output.evidence is not None:
        return text
    if not output.sources:
        leaves = _leaves(output.data, _LONGEST_LIST)
        text += "".join(f"\n{key}: {value}" for key, value in leaves if type(value) in (int, float))
    return _without_echoes(text, [str(value) for _, value in _leaves(decode_arguments(arguments))])


def _without_echoes(text: str, arguments: list[str]) -> str:
    text, typed_in = plainly(text), []
    for argument in map(plainly, arguments):
        # Only the whole of a date is an echo: its year and month recur in the dates of results.
        if _DATE_OR_TIME.fullmatch(argument) or (" " in argument.strip() and argument in text):
            text = text.replace(argument, " ")
        else:
            typed_in.append(argument)
    keys = {found.key for argument in typed_in for found in identifiers(argument)}
    values = {
        value for argument in typed_in for t in TOKEN.findall(argument) for value in _values(t)
    }
    if keys:
        text = IDENTIFIER.sub(lambda m: " " if next(identifiers(m[0])).key in keys else m[0], text)
    if values:
        text = TOKEN.sub(lambda m: "…" if values.intersection(_values(m[0])) else m[0], text)
    return text


def _values(token: str) -> list[float]:
    """Every value that an echo could have, as a fraction or as a percentage."""
    printed, _ = every_value(token)
    return [*printed, *(round(value / 100, 12) for value in printed if token.endswith("%"))]


def _leaves(value: Any, longest: float = math.inf, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for inner_key, item in value.items():
            yield from _leaves(item, longest, inner_key)
    elif isinstance(value, list):
        for item in value if len(value) <= longest else ():
            yield from _leaves(item, longest, key)
    elif value is not None:
        yield key, value
