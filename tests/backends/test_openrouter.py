import json
import random
import sys
import threading
import types
from itertools import pairwise
from pathlib import Path

import httpx2
import pytest

from inquiro.agent import Agent, ConfigurationError, ContextLengthError, Limits, ServiceError
from inquiro.backends import OpenRouter, RecordedClient, scripted
from tests.support import SHARED
from tests.support.model import calls, delta, sse
from tests.support.server import Response, serve

RECORDINGS = SHARED / "recordings" / "openrouter"
KEY = "sk-or-v1-0123456789abcdef"
AT_ONCE = {"Retry-After": "0"}


def generate(*turns, **settings):
    return OpenRouter(client=RecordedClient(turns), **settings).generate("Hello")


def expected(path):
    """The text, calls and usage of a recording, read as plainly as can be."""
    text = path.read_text("utf-8")
    lines = [line[5:] for line in text.splitlines() if line.startswith("data: {")]
    chunks = [json.loads(line) for line in lines or [text]]
    parts = [c.get("delta") or c.get("message") or {} for chunk in chunks for c in chunk["choices"]]
    made = {}
    for call in (call for part in parts for call in part.get("tool_calls") or ()):
        first = made.setdefault(call["index"], [call.get("id"), call["function"].get("name"), ""])
        first[2] += call["function"].get("arguments") or ""
    said = "".join(part.get("content") or part.get("refusal") or "" for part in parts)
    return said, list(made.values()), [c["usage"] for c in chunks if c.get("usage")][-1]


@pytest.mark.shared
def test_every_good_recording_gives_its_text_calls_usage_and_ending():
    paths = [p for p in RECORDINGS.iterdir() if "error" not in p.name and "models" not in p.name]
    assert len(paths) == 35
    for path in paths:
        reply, (text, made, usage) = generate(path), expected(path)
        assert reply.text == text, path.name
        assert [[c.id, c.name, c.arguments] for c in reply.calls] == made, path.name
        assert (reply.usage.tokens, reply.usage.cost) == (usage["total_tokens"], usage.get("cost"))
        cut = "length" in path.name or "truncated" in path.name
        assert reply.finish == (
            "length" if cut else "refused" if "refusal" in path.name else "stop"
        )


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "kind", "said"),
    [
        ("error_400_bad_model.json", ConfigurationError, "not a valid model ID"),
        ("error_400_context_length.json", ContextLengthError, "200000 tokens"),
        ("error_401.json", ConfigurationError, "API key"),
        ("error_429_upstream.json", ServiceError, "temporarily rate-limited upstream"),
        ("stream_error.sse", ServiceError, "Token limit reached"),
        ("models_excerpt.json", ServiceError, "ended before it was complete"),
    ],
)
def test_every_bad_recording_gives_its_error(name, kind, said):
    with pytest.raises(kind, match=said):
        generate(RECORDINGS / name, retries=0)


@pytest.mark.shared
def test_streamed_reasoning_is_joined_and_keeps_its_signature():
    claude = generate(RECORDINGS / "stream_tool_claude_signed.sse")
    (block,) = claude.reasoning_details
    assert block["text"] == claude.reasoning and block["signature"].startswith("EvsCCkgI")
    grok = generate(RECORDINGS / "stream_parallel_grok.sse")
    assert [b["type"] for b in grok.reasoning_details] == [
        "reasoning.summary",
        "reasoning.encrypted",
    ]
    assert grok.reasoning_details[0]["summary"] == grok.reasoning


def test_a_stream_may_be_split_anywhere():
    body = b": keep-alive\r\n\r\n" + scripted("héllo 🌊 world", ("f", {"x": "°"})).replace(
        b"\n", b"\r\n"
    )
    whole = generate(body)
    assert whole.text == "héllo 🌊 world"
    for seed in range(50):
        cuts = [0, *sorted(random.Random(seed).sample(range(len(body)), 30)), len(body)]
        pieces = [body[a:b] for a, b in pairwise(cuts)]
        assert generate(httpx2.Response(200, content=iter(pieces))) == whole


def test_damaged_bodies_raise_only_service_errors():
    body = scripted("one two", ("f", {"x": 1}), prompt_tokens=1, cost=0.1)
    for seed in range(300):
        rng, damaged = random.Random(seed), bytearray(body)
        at = rng.randrange(len(body))
        damaged[at : at + rng.randrange(30)] = rng.choice([b"", b"null", b"[1]", b"7", b'"'])
        try:
            assert isinstance(generate(bytes(damaged), retries=0).text, str)
        except ServiceError as error:
            assert "model's" in str(error)


def test_calls_without_ids_or_distinct_indexes_stay_apart():
    call = {"index": 0, "id": "", "function": {"name": "f", "arguments": {"x": 1}}}
    reply = generate(sse(delta(tool_calls=[call]), delta("stop", tool_calls=[call])))
    assert [c.arguments for c in reply.calls] == ['{"x": 1}'] * 2
    assert len({c.id for c in reply.calls} - {""}) == 2


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 504])
def test_passing_failures_are_retried_within_a_bound(model, status):
    busy = Response({"error": {"message": "busy"}}, status, AT_ONCE)
    requests = model(busy, "fine", *[busy] * 9)
    assert OpenRouter().generate("Hello").text == "fine"
    with pytest.raises(ServiceError, match="busy"):
        OpenRouter().generate("Hello")
    assert len(requests) == 2 + 4


@pytest.mark.parametrize(
    ("status", "message", "said"),
    [(429, "Rate limit exceeded: free-models-per-day", "daily cap"), (402, "No credit", "credit")],
)
def test_lasting_failures_are_not_retried(model, status, message, said):
    requests = model(Response({"error": {"message": message, "user_id": "u1"}}, status))
    with pytest.raises(ServiceError, match=said):
        OpenRouter("nvidia/nemotron-3-super-120b-a12b:free").generate("Hello")
    assert len(requests) == 1


@pytest.mark.parametrize("drip", [b": keep-alive\n\n", b""])
def test_neither_keep_alives_nor_silence_outlast_the_deadline(model, drip):
    over = threading.Event()

    def endless():
        yield sse(delta(content="The"))
        while not over.wait(0.02):
            yield drip

    model(Response(endless()))
    result = Agent(tools=[], limits=Limits(seconds=0.3)).run("Hello")
    over.set()
    assert (result.stop_reason, result.answer) == ("time_limit", "")


def test_connections_are_reused():
    threads = set()

    def respond(_):
        threads.add(threading.current_thread())
        return Response(iter([scripted("fine")]))

    with serve(respond) as server:
        backend = OpenRouter(base_url=server.url)
        assert [backend.generate("Hello").text for _ in range(3)] == ["fine"] * 3
    assert len(threads) == 1


def test_another_server_gets_nothing_meant_for_openrouter_or_openai(model, monkeypatch):
    for name in ("OPENROUTER_API_KEY", "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Secret: {KEY}")
    requests = model("one", "two")
    Agent("anthropic/claude", tools=["calculate"]).run("Hello")
    standard = {
        "model",
        "messages",
        "tools",
        "stream",
        "stream_options",
        "temperature",
        "max_tokens",
    }
    assert set(requests[0]) == standard
    assert KEY not in str(requests.seen[0].headers)
    monkeypatch.setenv("INQUIRO_API_KEY", "its-own")
    OpenRouter().generate("Hello")
    assert requests.seen[1].headers["Authorization"] == "Bearer its-own"


def test_openrouter_gets_routing_caching_and_a_session():
    client = RecordedClient(["fine"])
    backend = OpenRouter(
        "anthropic/claude", client=client, fallbacks=["b"], private=True, reasoning="low"
    )
    result = Agent(backend, []).run("Hello")
    assert (
        client.requests[0].items()
        >= {
            "models": ["anthropic/claude", "b"],
            "provider": {"data_collection": "deny", "zdr": True},
            "reasoning": {"effort": "low"},
            "cache_control": {"type": "ephemeral"},
            "session_id": result.run_id,
        }.items()
    )
    with pytest.raises(ConfigurationError, match="Only OpenRouter"):
        OpenRouter(base_url="http://127.0.0.1:1/v1", private=True)


def test_each_request_extends_the_last_byte_for_byte(model):
    requests = model(*(calls(("calculate", {"expression": f"{n}+1"})) for n in range(3)), "Done.")
    Agent().run("Count.")
    bodies = [seen.body for seen in requests.seen]
    assert len(bodies) == 4
    assert all(new.startswith(old[:-2]) for old, new in pairwise(bodies))


def test_the_key_comes_from_the_environment_then_dotenv_then_colab(monkeypatch):
    with pytest.raises(ConfigurationError, match="-m local"):
        OpenRouter()
    monkeypatch.setitem(sys.modules, "google.colab", types.ModuleType("google.colab"))
    monkeypatch.setitem(sys.modules, "google.colab.userdata", {"OPENROUTER_API_KEY": "colab"})
    assert OpenRouter().client.api_key == "colab"
    Path(".env").write_text("\ufeffOPENROUTER_API_KEY=dotenv\r\nINQUIRO_MODEL=${HOME}\r\n", "utf-8")
    assert (OpenRouter().client.api_key, OpenRouter().model) == ("dotenv", "${HOME}")
    monkeypatch.setenv("OPENROUTER_API_KEY", "environment\n")
    assert OpenRouter().client.api_key == "environment"


@pytest.mark.parametrize(
    "host", ["example.invalid", "127.0.0.1.example.invalid", "localhost@x.invalid"]
)
def test_dotenv_cannot_redirect_data(host):
    Path(".env").write_text(f"INQUIRO_BASE_URL=http://{host}/v1")
    with pytest.raises(ConfigurationError, match=r"\.env sets INQUIRO_BASE_URL"):
        OpenRouter()
    Path(".env").write_text("INQUIRO_BASE_URL=http://localhost:1/v1")
    assert OpenRouter().client.base_url.port == 1


def test_a_proxy_is_used_for_other_machines(monkeypatch):
    with serve(lambda _: Response(scripted("through"))) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert OpenRouter(base_url="http://model.invalid/v1").generate("Hello").text == "through"
    assert proxy.requests[0].headers["Host"] == "model.invalid"


def test_a_live_exchange_can_be_recorded_and_played(model, tmp_path):
    model(
        Response({"error": {"message": "busy"}}, 503),
        calls(("calculate", {"expression": "2^10"})),
        "1024",
    )
    recorder = RecordedClient.recording(tmp_path / "tape", OpenRouter())
    live = Agent(OpenRouter(client=recorder), ["calculate"]).run("What is 2^10?")
    player = RecordedClient(tmp_path / "tape")
    again = Agent(OpenRouter(client=player), ["calculate"]).run("What is 2^10?")
    assert (live.answer, again.answer, len(player.requests)) == ("1024", "1024", 3)
