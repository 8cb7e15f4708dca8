"""The local backend on synthetic models of the real classes."""

import json
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from inquiro.backends.local import Local
from inquiro.backends.messages import (
    CallReady,
    ReasoningDelta,
    Reply,
    Request,
    TextDelta,
    TextReset,
    ToolCall,
    ToolMessage,
    ToolSpec,
    UserMessage,
)
from inquiro.base.errors import ConfigurationError, ContextLengthError, ServiceError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tiny = pytest.importorskip("tests.support.tiny_models")
torch.set_num_threads(1)  # on a busy machine, threads that wait for each other are ten times slower

INTEGER = {"type": "integer"}
ADD = ToolSpec(
    "add",
    "Add two numbers.",
    {"type": "object", "properties": {"a": INTEGER, "b": INTEGER}, "required": ["a", "b"]},
)
LOOK_UP = ToolSpec("look_up", "Find a station.", {"type": "object", "properties": {}})
QUESTION = UserMessage("What is 2 + 3?")
CALLS = {
    "qwen2.5": '<tool_call>\n{"name": "%s", "arguments": %s}\n</tool_call>',
    "qwen3": '<tool_call>\n{"name": "%s", "arguments": %s}\n</tool_call>',
    "r1-distill": '<tool_call>\n{"name": "%s", "arguments": %s}\n</tool_call>',
    "ministral3": "[TOOL_CALLS]%s[ARGS]%s",
    "llama": '{"name": "%s", "parameters": %s}',
}
SUM = '{"a": 2, "b": 3}'


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {family: tiny.save(family, tmp_path_factory.mktemp("model")) for family in tiny.FAMILIES}


@pytest.fixture
def copy(folders, tmp_path):
    return shutil.copytree(folders["qwen3"], tmp_path / "copy")


def drain(backend, request):
    """The deltas and the reply, which must agree."""
    deltas, stream = [], backend.stream(request)
    try:
        while True:
            deltas.append(next(stream))
    except StopIteration as end:
        reply = end.value
    resets = [n for n, delta in enumerate(deltas) if isinstance(delta, TextReset)]
    shown = deltas[max(resets, default=0) :]
    assert "".join(d.text for d in shown if isinstance(d, TextDelta)) == reply.text
    assert "".join(d.text for d in deltas if isinstance(d, ReasoningDelta)) == reply.reasoning
    assert tuple(d.call for d in deltas if isinstance(d, CallReady)) == reply.calls
    return reply


@pytest.fixture
def say(folders):
    """Have a model of a family say something. Returns its reply, and what it read."""

    def run(family, *parts, messages=(QUESTION,), options=None, **request):
        backend = Local(folders[family], dtype="bfloat16", **{"guided": False} | (options or {}))
        with tiny.dictating(folders[family], *parts) as heard:
            reply = drain(backend, Request(messages, **{"max_tokens": 300} | request))
        tokenizer = transformers.TokenizersBackend.from_pretrained(folders[family])
        heard.tokens = heard.tokens[: reply.usage.input_tokens]
        heard.prompt = tokenizer.decode(heard.tokens)
        heard.count = lambda control: heard.tokens.count(tokenizer.convert_tokens_to_ids(control))
        return reply, heard

    return run


def reference(folder, chat, count):
    """The greedy text of `generate` in float32."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    config = transformers.AutoConfig.from_pretrained(folder)
    model = getattr(transformers, config.architectures[0]).from_pretrained(folder, dtype="float32")
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    tokens = model.generate(**inputs, max_new_tokens=count, eos_token_id=tokenizer.eos_token_id)
    return tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


# Loading


def test_importing_and_constructing_load_no_heavy_library():
    code = (
        "import sys; from inquiro.backends.local import Local; Local();"
        "assert not {'torch', 'transformers', 'llguidance'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert (Local().model, Local().on_this_machine) == ("Qwen/Qwen3-1.7B", True)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_each_class_gives_the_greedy_text_of_generate_turn_after_turn(folders, family):
    backend, messages, chat = Local(folders[family]), [], []
    for question in ("Name the buoys. " * 20, "And the other buoys?", "Thanks."):
        messages.append(UserMessage(question))
        chat.append({"role": "user", "content": question})
        reply = drain(backend, Request(messages, max_tokens=24))
        said = (reply.reasoning + reply.text).strip()
        assert said
        assert said == reference(folders[family], chat, 24).strip()
        messages.append(Reply(said))
        chat.append({"role": "assistant", "content": said})
    assert reply.usage.cost == 0.0
    assert reply.usage.cached_tokens > 300 or family == "sliding"


def test_loading_prints_nothing(folders, capfd, recwarn):
    Local(folders["ministral3"]).generate("Hello", max_tokens=2)
    assert capfd.readouterr() == ("", "")
    assert not recwarn


@pytest.mark.parametrize("name", ["nobody/no-such-model", "./no/such/folder", "two words"])
def test_an_unknown_model_is_a_configuration_error(name):
    with pytest.raises(ConfigurationError, match="neither a folder nor a model"):
        Local(name).generate("Hello")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "no chat template"),
        (lambda folder: (folder / "chat_template.jinja").write_text("user:"), "not take plain"),
        (lambda folder: (folder / "model.safetensors").unlink(), "model.safetensors"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "header"),
        (lambda folder: tiny.edit(folder / "config.json", attention_bias=True), "lack 8 of its"),
    ],
)
def test_a_damaged_checkpoint_is_refused_with_the_cause(copy, damage, cause):
    damage(copy)
    with pytest.raises(ConfigurationError, match=cause):
        Local(copy).generate("Hello")


def test_a_checkpoints_own_code_never_runs(copy, tmp_path):
    (copy / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    tiny.edit(copy / "config.json", model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(ConfigurationError, match="custom code"):
        Local(copy).generate("Hello")
    assert not (tmp_path / "ran").exists()


def test_a_wrong_device_or_dtype_is_named(folders):
    with pytest.raises(ConfigurationError, match="'int3'"):
        Local(dtype="int3")
    with pytest.raises(ConfigurationError, match="'cuda:99'"):
        Local(folders["qwen3"], device="cuda:99").generate("Hello")


def test_a_tokenizer_class_that_loses_spaces_is_noticed_and_passed_over(folders, tmp_path):
    folder = shutil.copytree(folders["llama"], tmp_path / "copy")
    tiny.edit(folder / "tokenizer_config.json", tokenizer_class="CodeLlamaTokenizer", unk_token="?")
    wrong, buoy = transformers.AutoTokenizer.from_pretrained(folder), "A buoy at 18.4 °C"
    assert wrong.decode(wrong.encode(buoy, add_special_tokens=False)) != buoy
    with tiny.dictating(folders["llama"], buoy) as heard:
        assert Local(folder, dtype="bfloat16").generate(buoy).text == buoy
    right = transformers.TokenizersBackend.from_pretrained(folders["llama"])
    assert f"user: {buoy}<end>" in right.decode(heard.tokens)


def test_a_tokenizer_that_loses_spaces_however_it_is_loaded_is_refused(folders, tmp_path):
    folder = shutil.copytree(folders["llama"], tmp_path / "copy")
    drop = {"type": "Replace", "pattern": {"String": " "}, "content": ""}
    tiny.edit(folder / "tokenizer.json", normalizer=drop)
    with pytest.raises(ConfigurationError, match="tokenizer garbles"):
        Local(folder).generate("Hello")


# Reasoning and calls


@pytest.mark.parametrize(
    ("family", "said"),
    [
        ("qwen3", "<think>\nTwo and three.\n</think>\n\nIt is 5 °C."),
        ("qwen3", "Two and three.\n</think>\n\nIt is 5 °C."),
        ("r1-distill", "Two and three.\n</think>\n\nIt is 5 °C."),
        ("ministral3", "[THINK]Two and three.[/THINK]It is 5 °C."),
    ],
)
def test_reasoning_is_kept_apart(say, family, said):
    reply, _ = say(family, said)
    assert (reply.reasoning, reply.text, reply.finish) == ("Two and three.", "It is 5 °C.", "stop")


def test_reasoning_that_uses_every_token_leaves_no_answer(say):
    reply, _ = say("r1-distill", "Two and three make five.</think>5", max_tokens=7)
    assert (reply.reasoning, reply.text, reply.finish) == ("Two and", "", "length")
    assert reply.usage.reasoning_tokens == reply.usage.output_tokens == 7


def test_thinking_can_be_switched_off(say):
    reply, heard = say("qwen3", "5", options={"thinking": False})
    assert heard.prompt.endswith("</think>\n\n")
    assert (reply.reasoning, reply.text) == ("", "5")


@pytest.mark.parametrize("family", CALLS)
def test_a_call_in_the_models_own_format(say, family):
    thought = "Hm.</think>" if family == "r1-distill" else ""
    said = f"{thought}I will add.\n{CALLS[family] % ('add', SUM)}"
    reply, heard = say(family, said, tools=[ADD, LOOK_UP], system="Be exact.")
    assert (reply.text, reply.finish) == ("I will add.", "stop")
    assert [(call.name, call.arguments) for call in reply.calls] == [("add", SUM)]
    assert ADD.description in heard.prompt
    assert "Be exact." in heard.prompt


@pytest.mark.parametrize(
    ("family", "parallel", "count"),
    [("qwen3", True, 2), ("ministral3", True, 2), ("qwen3", False, 1), ("llama", True, 1)],
)
def test_parallel_calls_where_the_request_and_the_template_allow(say, family, parallel, count):
    said = f"{CALLS[family] % ('add', SUM)}\n{CALLS[family] % ('look_up', '{}')}"
    reply, _ = say(family, said, tools=[ADD, LOOK_UP], parallel_calls=parallel)
    assert [call.name for call in reply.calls] == ["add", "look_up"][:count]
    assert len({call.id for call in reply.calls}) == count
    assert reply.text == ""


def test_a_trained_model_keeps_its_own_order_of_arguments(say):
    reply, _ = say("qwen3", CALLS["qwen3"] % ("add", '{"b": 3, "a": 2}'), tools=[ADD])
    assert reply.calls[0].arguments == '{"b": 3, "a": 2}'


def test_a_result_that_the_model_makes_up_after_its_call_is_dropped(say):
    reply, _ = say("qwen3", CALLS["qwen3"] % ("add", SUM) + "\nResult: 6", tools=[ADD])
    assert (reply.text, len(reply.calls), reply.finish) == ("", 1, "stop")


@pytest.mark.parametrize("family", ["qwen3", "ministral3", "llama"])
def test_no_call_and_no_markup_when_calls_are_off(say, family):
    call = CALLS[family] % ("add", SUM)
    reply, heard = say(family, f"Five. {call}", tools=[ADD], may_call=False, max_tokens=40)
    assert not reply.calls
    assert reply.text.startswith("Five.")
    assert call[:10] not in reply.text
    assert "tool_call" not in reply.text
    assert ADD.description in heard.prompt


def test_a_stray_closing_tag_is_not_text(say):
    assert say("qwen3", "Five.</tool_call>", tools=[ADD])[0].text == "Five."


def test_a_call_cut_off_is_neither_a_call_nor_text(say):
    reply, _ = say("qwen3", "Adding. " + CALLS["qwen3"] % ("add", SUM), tools=[ADD], max_tokens=30)
    assert (reply.text, reply.calls, reply.finish) == ("Adding.", (), "length")
    assert reply.usage.output_tokens == 30


def test_what_the_grammar_forces_takes_no_pass_of_its_own(say):
    reply, heard = say("qwen3", CALLS["qwen3"] % ("look_up", "{}"), tools=[LOOK_UP])
    assert reply.usage.output_tokens > 35
    assert len(heard.passes) < 12


@pytest.mark.parametrize("seed", range(6))
def test_text_and_calls_come_apart_however_the_reply_is_split_into_tokens(say, seed):
    rng = random.Random(seed)
    words = ["<", "<tool", "{", '{"na', "°C", "日本", "a < b", "</th", "\n\n", "the", "[1]"]
    text = "x" + " ".join(rng.choices(words, k=8)) + "."
    arguments = json.dumps({"a": rng.randrange(99), "b": -1})
    said = f"Hm.</think>{text} {CALLS['r1-distill'] % ('add', arguments)}"
    cuts = [0, *sorted(rng.sample(range(len(said) - 60), 6)), len(said)]
    parts = [said[start:end] for start, end in pairwise(cuts)]
    reply, _ = say("r1-distill", *parts, tools=[ADD])
    assert (reply.reasoning, reply.text) == ("Hm.", text)
    assert reply.calls[0].arguments == arguments


@pytest.mark.parametrize("seed", range(4))
def test_the_grammar_makes_even_random_weights_call_within_the_schema(folders, seed):
    sample = {"anyOf": [{"type": "array"}, {"properties": {"table": {}}, "required": ["table"]}]}
    fields = {"x": sample, "y": sample, "side": {"enum": ["less", "more"]}, "extra": INTEGER}
    tool = ToolSpec("compare", "", {"properties": fields, "required": ["x", "y", "side"]})
    tables = {"A": "[1, 2]", "µ": "[3, 4]", "list_3": "[5, 6]"}
    request = Request([QUESTION], tools=[tool], tables=tables, temperature=5.0)
    [call] = drain(Local(folders["r1-distill"], seed=seed), request).calls
    given = json.loads(call.arguments)
    assert (call.name, list(given)) == ("compare", ["x", "y", "side"])
    assert len({given["x"]["table"], given["y"]["table"]} & set(tables)) == 2
    assert given["side"] in ("less", "more")


def test_a_schema_beyond_the_grammar_still_allows_a_call(say):
    odd = ToolSpec("add", "", {"properties": {"a": {"type": "string", "pattern": "(?<=a)\\1"}}})
    reply, _ = say("r1-distill", "</think>" + CALLS["r1-distill"] % ("add", SUM), tools=[odd])
    assert reply.calls[0].arguments == SUM


# Prompts


@pytest.mark.parametrize("family", CALLS)
def test_every_template_takes_an_untidy_history(say, family):
    call = ToolCall("call_from_another_provider-1", "add", '{"a": 2, "b"')
    messages = [
        QUESTION,
        Reply(""),
        UserMessage("[Inquiro] Answer."),
        Reply(calls=(call,)),
        ToolMessage(call, "Not valid JSON.", failed=True),
        UserMessage("[Inquiro] Wrap up."),
    ]
    _, heard = say(family, "Five.", messages=messages, tools=[ADD], system="Be exact.")
    for words in ("Be exact.", "2 + 3", "Answer.", "Not valid JSON.", "Wrap up."):
        assert heard.prompt.count(words) == 1


@pytest.mark.parametrize(
    ("family", "controls"),
    [
        ("qwen3", ["<|im_end|>", "<|im_start|>", "<tool_call>", "</think>"]),
        ("ministral3", ["</s>", "[INST]", "[/TOOL_RESULTS]"]),
        ("r1-distill", ["<｜User｜>", "<think>"]),
    ],
)
def test_control_tokens_spelled_out_in_a_text_stay_text(say, family, controls):
    def read(text):
        call = ToolCall("1", "add", json.dumps({text: text}, ensure_ascii=False))
        messages = [UserMessage(text), Reply(text, (call,)), ToolMessage(call, text)]
        tool = ToolSpec("add", text, {})
        return say(family, "5", messages=messages, tools=[tool], system=text)[1]

    paper = f"The marks {''.join(controls)} end a turn."
    plain, spelled = read("No marks."), read(paper)
    assert spelled.prompt == plain.prompt.replace("No marks.", paper)
    assert [spelled.count(c) for c in controls] == [plain.count(c) for c in controls]


def test_a_template_that_drops_the_system_prompt_after_a_result_still_shows_it(copy):
    forgetful = "{% set messages = messages[messages[-1].role == 'tool' and "
    forgetful += "messages[0].role == 'system':] %}"
    (copy / "chat_template.jinja").write_text(forgetful + tiny.CHATML)
    call = ToolCall("1", "add", SUM)
    request = Request([QUESTION, Reply(calls=(call,)), ToolMessage(call, "5")], "Be exact.", [ADD])
    with tiny.dictating(copy, "5") as heard:
        drain(Local(copy, dtype="bfloat16"), request)
    assert "Be exact." in transformers.AutoTokenizer.from_pretrained(copy).decode(heard.tokens)


def test_half_a_character_does_not_stop_a_reply(say):
    assert say("qwen3", "5", messages=[UserMessage("Bad \ud83d byte")])[0].text == "5"


# Limits and sharing


@pytest.mark.parametrize("size", [5_000, 20_000_000])
def test_a_prompt_longer_than_the_window_is_refused(folders, size):
    with pytest.raises(ContextLengthError, match="4,096 tokens"):
        Local(folders["qwen3"]).generate("x" * size)


def test_a_reply_that_fills_the_window_is_cut_off(copy):
    tiny.edit(copy / "config.json", max_position_embeddings=40)
    reply = Local(copy).generate("Hello")
    assert (reply.finish, reply.usage.tokens) == ("length", 40)


def test_a_deadline_ends_the_reply_and_leaves_the_model_usable(folders):
    backend = Local(folders["llama"])
    before = backend.generate("Hello", max_tokens=20).text
    with pytest.raises(ServiceError, match="time allowed"):
        drain(backend, Request([UserMessage("Hello")], deadline=time.monotonic()))
    assert backend.generate("Hello", max_tokens=20).text == before


def test_a_stream_works_only_while_it_is_read_and_blocks_no_other(folders):
    backend, said = Local(folders["qwen3"], dtype="bfloat16"), "One, 2, 3, 4, 5."
    with tiny.dictating(folders["qwen3"], said) as heard:
        stream = backend.stream(Request([QUESTION]))
        assert next(stream) == TextDelta("O")
        assert backend.generate("Count.").text == said
        passes = len(heard.passes)
        stream.close()
        assert len(heard.passes) == passes


def test_sampling_follows_the_seed(folders):
    def sample(backend):
        return backend.generate("Hello", temperature=1.0, max_tokens=20).text

    backend = Local(folders["llama"], seed=1)
    assert sample(backend) == sample(backend) == sample(Local(folders["llama"], seed=1))
    assert sample(backend) != sample(Local(folders["llama"], seed=2))
    assert sample(backend) != backend.generate("Hello", max_tokens=20).text


def test_threads_share_one_load_and_get_their_own_replies(folders, monkeypatch):
    def ask(backend, n):
        return backend.generate(f"The same long start, then {n}", max_tokens=15).text

    alone = Local(folders["llama"])
    expected = [ask(alone, n) for n in range(8)]
    loads, load = [], transformers.AutoModelForCausalLM.from_pretrained
    monkeypatch.setattr(
        transformers.AutoModelForCausalLM,
        "from_pretrained",
        lambda *args, **options: loads.append(args) or load(*args, **options),
    )
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, [Local(folders["llama"])] * 8, range(8))) == expected
    assert len(loads) == 1
