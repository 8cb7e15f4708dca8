"""A scripted model, played in process or over HTTP, behind a provider's strictest checks."""

import json
import re
from contextlib import ExitStack

import pytest

from inquiro.agent import Agent
from inquiro.backends import OpenRouter, RecordedClient, scripted
from tests.support.server import Response, serve

A = [10.0, 10.3, 9.73, 9.11, 9.55, 9.01, 10.06, 11.34, 9.51]
B = [11.26, 12.59, 12.43, 12.13, 10.88, 11.96, 12.83, 10.39, 11.45]
KS_QUESTION = f"Do A = {A} and B = {B} come from one distribution?"
KS_CALL = ("ks_test", {"sample_a": {"table": "A"}, "sample_b": {"table": "B"}})


def calls(*made):
    return scripted("", *made)


def play(*turns, tools=(), **settings):
    """An agent whose model says these things, and the list of the requests that it gets."""
    client = RecordedClient(turns)
    return Agent(OpenRouter(client=client), tools, **settings), client.requests


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def sse(*chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode()


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def assert_strict(messages):
    unanswered, ids = [], set()
    for message in messages:
        if message["role"] == "tool":
            assert message["tool_call_id"] == unanswered.pop(0)
        else:
            assert not unanswered
        assert message["content"] or message.get("tool_calls")
        for call in message.get("tool_calls", ()):
            assert call["id"] and call["id"] not in ids
            assert re.fullmatch(r"[\w-]{1,64}", call["function"]["name"], re.ASCII)
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            ids.add(call["id"])
            unanswered.append(call["id"])
    assert not unanswered
    roles = " ".join(message["role"] for message in messages)
    assert not re.search("user user|tool user|assistant assistant|assistant$", roles)


def as_response(turn):
    if isinstance(turn, Response):
        return turn
    body = scripted(turn) if isinstance(turn, str) else turn
    return Response(body, headers={"Content-Type": "text/event-stream"})


@pytest.fixture
def model(monkeypatch):
    """`model(*turns)` serves those turns as INQUIRO_BASE_URL, and returns the requests' bodies."""

    def start(*turns):
        left = list(turns)

        def respond(seen):
            bodies.append(json.loads(seen.body))
            return as_response(left.pop(0)) if left else Response("out of turns", 400)

        server = stack.enter_context(serve(respond))
        monkeypatch.setenv("INQUIRO_BASE_URL", f"{server.url}/v1")
        every.append(bodies := Bodies())
        bodies.seen = server.requests
        return bodies

    every = []
    with ExitStack() as stack:
        yield start
    for bodies in every:
        for body in bodies:
            assert_strict(body["messages"])


class Bodies(list):
    seen: list
