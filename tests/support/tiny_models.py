"""Synthetic models of the real classes, with random weights, and a way to dictate their replies.

The chat templates were written for these tests. Each keeps the habits of its family that matter:
how it writes calls and reasoning, and which conversations it refuses.
"""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
import transformers
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

CHATML = """
{%- if tools %}{{ '<|im_start|>system\\nTools: ' ~ tools|tojson ~ '<|im_end|>\\n' }}{% endif %}
{%- for m in messages %}
  {{- '<|im_start|>' ~ m.role ~ '\\n' }}
  {%- if m.reasoning_content %}{{ '<think>' ~ m.reasoning_content ~ '</think>' }}{% endif %}
  {{- m.content }}
  {%- for c in m.tool_calls or [] %}
    {{- '<tool_call>\\n{"name": "' ~ c.function.name ~ '", "arguments": ' }}
    {{- c.function.arguments|tojson ~ '}\\n</tool_call>' }}
  {%- endfor %}
  {{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- '<|im_start|>assistant\\n' }}
  {%- if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}
{%- endif %}"""

MISTRAL = """
{%- set side = namespace(user=true) %}
{%- if tools %}{{ '[AVAILABLE_TOOLS]' ~ tools|tojson ~ '[/AVAILABLE_TOOLS]' }}{% endif %}
{%- for m in messages %}
  {%- if m.role == 'user' or m.role == 'assistant' and not m.tool_calls %}
    {%- if (m.role == 'user') != side.user or not m.content %}
      {{- raise_exception('Turns must alternate, and none may be empty.') }}
    {%- endif %}
    {%- set side.user = not side.user %}
  {%- endif %}
  {%- if m.role == 'assistant' %}
    {{- m.content }}
    {%- for c in m.tool_calls or [] %}
      {%- if c.id|length != 9 or not c.id.isalnum() %}{{ raise_exception('Bad id.') }}{% endif %}
      {{- '[TOOL_CALLS]' ~ c.function.name ~ '[ARGS]' ~ c.function.arguments|tojson }}
    {%- endfor %}
    {{- '</s>' }}
  {%- elif m.role == 'tool' %}{{ '[TOOL_RESULTS]' ~ m.content ~ '[/TOOL_RESULTS]' }}
  {%- else %}{{ '[INST]' ~ m.content ~ '[/INST]' }}
  {%- endif %}
{%- endfor %}"""

R1 = """
{%- for m in messages %}
  {%- if m.role == 'system' %}{{ m.content }}
  {%- elif m.role == 'user' %}{{ '<｜User｜>' ~ m.content }}
  {%- else %}{{ '<｜Assistant｜>' ~ m.content ~ '<｜end▁of▁sentence｜>' }}
  {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<｜Assistant｜><think>\\n' }}{% endif %}"""

# Calls are bare JSON, one at a time, and there is no system role.
BARE = """
{%- if tools %}{{ tools|tojson }}{% endif %}
{%- for m in messages %}
  {%- if m.role == 'system' or (m.tool_calls or [])|length > 1 %}
    {{- raise_exception('Not supported.') }}
  {%- endif %}
  {{- '<turn>' ~ m.role ~ ': ' ~ m.content }}
  {%- for c in m.tool_calls or [] %}
    {{- '{"name": "' ~ c.function.name ~ '", "parameters": ' ~ c.function.arguments|tojson ~ '}' }}
  {%- endfor %}
  {{- '<end>' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<turn>assistant: ' }}{% endif %}"""

SIZE = {
    "vocab_size": 320,  # more than the tokenizer has, as in real checkpoints
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 4096,
    "initializer_range": 0.3,
    "pad_token_id": None,
    "bos_token_id": None,
    "eos_token_id": None,
}
QWEN = "<|im_end|> <|im_start|>"
QWEN_TAGS = "<tool_call> </tool_call> <think> </think>"


def _ministral():
    rope = transformers.Ministral3Config().rope_parameters
    # A short original length, so that a test's prompt reaches the scaling of late queries.
    rope |= {"original_max_position_embeddings": 16, "factor": 256.0}
    text = transformers.Ministral3Config(**SIZE, rope_parameters=rope)
    vision = transformers.PixtralVisionConfig(
        hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2
    )
    config = transformers.Mistral3Config(text_config=text, vision_config=vision)
    return transformers.Mistral3ForConditionalGeneration(config)


def _causal(kind, **more):
    config = transformers.AutoConfig.for_model(kind, **SIZE, **more)
    return transformers.AutoModelForCausalLM.from_config(config)


# For each: the model, its template, its special tokens (the end first), and its other tags.
FAMILIES = {
    "qwen2.5": (lambda: _causal("qwen2"), CHATML, QWEN, QWEN_TAGS),
    "qwen3": (lambda: _causal("qwen3", tie_word_embeddings=True), CHATML, QWEN, QWEN_TAGS),
    "ministral3": (
        _ministral,
        MISTRAL,
        "</s> [INST] [/INST] [TOOL_CALLS] [ARGS] [TOOL_RESULTS] [/TOOL_RESULTS] [THINK] [/THINK]",
        "",
    ),
    "r1-distill": (
        lambda: _causal("qwen2"),
        R1,
        "<｜end▁of▁sentence｜>",
        "<｜User｜> <｜Assistant｜> <think> </think>",
    ),
    "llama": (lambda: _causal("llama"), BARE, "<end> <turn>", ""),
    "sliding": (lambda: _causal("mistral", sliding_window=12), BARE, "<end> <turn>", ""),
}


def save(family, folder):
    """Write a checkpoint in bfloat16, with a tokenizer of single bytes and a few merges."""
    build, template, special, tags = FAMILIES[family]
    merges = [("Ġ", "t"), ("h", "e"), (">", "Ċ"), ('"', ":"), ("}", "}")]
    pieces = sorted(pre_tokenizers.ByteLevel.alphabet()) + ["".join(pair) for pair in merges]
    tokenizer = Tokenizer(models.BPE({piece: n for n, piece in enumerate(pieces)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(special.split())
    tokenizer.add_tokens([AddedToken(tag, normalized=True) for tag in tags.split()])
    transformers.TokenizersBackend(
        tokenizer_object=tokenizer, eos_token=special.split()[0], chat_template=template
    ).save_pretrained(folder)
    torch.manual_seed(0)
    model = build()
    for weight in model.parameters():
        if weight.dim() == 1:  # biases and norms start as 0 and 1, which would hide their misuse
            weight.data += 0.2 * torch.randn_like(weight)
    model.get_output_embeddings().weight.data[94:] = 0  # unprompted, it says only printable ASCII
    model.to(torch.bfloat16).save_pretrained(folder)
    return folder


def edit(path, **changes):
    """Change keys of one of a checkpoint's JSON files."""
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | changes), "utf-8")


@dataclass
class Heard:
    """`tokens` is the sequence as the model last had it; `passes` the tokens read in each pass."""

    tokens: list = field(default_factory=list)
    passes: list = field(default_factory=list)


@contextmanager
def dictating(folder, *parts):
    """Make a model that transformers itself runs prefer a reply, whose parts are encoded apart."""
    tokenizer = transformers.TokenizersBackend.from_pretrained(folder)
    script = [token for part in (*parts, tokenizer.eos_token) for token in tokenizer.encode(part)]
    heard = Heard()

    def wanted(sequence):
        lengths = reversed(range(len(script)))
        return script[next(n for n in lengths if sequence[len(sequence) - n :] == script[:n])]

    def steer(module, args, inputs, output):
        if not isinstance(module, transformers.GenerationMixin):
            return
        new, rows = inputs["input_ids"][0].tolist(), output.logits[0]
        heard.tokens[inputs["cache"].get_seq_length() - len(new) :] = new
        heard.passes.append(len(new))
        for n, row in enumerate(rows, len(heard.tokens) - len(rows) + 1):
            row[wanted(heard.tokens[:n])] += 1000

    with torch.nn.modules.module.register_module_forward_hook(steer, with_kwargs=True):
        yield heard
