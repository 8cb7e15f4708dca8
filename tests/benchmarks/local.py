"""The local backend beside `model.generate`, and beside llama.cpp if one is serving.

python -m tests.benchmarks.local [URL of a llama-server with the same model]
"""

import json
import random
import sys
import time
import urllib.request

from inquiro.backends.local import Local
from inquiro.backends.messages import Reply, Request, ToolCall, ToolMessage, UserMessage

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PLACES = ("Tarifa", "Cadiz", "Malaga", "Faro", "Vigo", "Brest", "Cork", "Bergen")
ESSAYS = (
    "Explain how ocean currents affect the climate of Europe.",
    "Write a short story about a lighthouse keeper.",
    "What is a quasar, and how was the first one found?",
)


def reading(rng):
    return (
        f"The buoy off {rng.choice(PLACES)} measured {rng.uniform(9, 24):.1f} °C and "
        f"{rng.uniform(990, 1030):.1f} hPa on {rng.randint(1, 28)} March."
    )


def six_turns(answer, seed):
    """A 1,300-token prefix, then six times a tool's result and a reply of up to 48 tokens."""
    rng = random.Random(seed)
    system = f"Log {seed}. " + " ".join(reading(rng) for _ in range(42))
    messages, texts = [UserMessage("Report each new reading, and say what it means.")], []
    for turn in range(6):
        call = ToolCall(str(turn), "read_buoy", "{}")
        messages.append(ToolMessage(call, f"{reading(rng)} {reading(rng)}"))
        texts.append(answer(system, messages, 48))
        messages.append(Reply(texts[-1]))
    return texts


def plain_decoding(answer, seed):
    return [answer("You are a helpful assistant.", [UserMessage(ESSAYS[seed])], 128)]


def as_chat(system, messages):
    """The conversation as the backend words it for a template without tools."""
    chat = [{"role": "system", "content": system}]
    for message in messages:
        role, text = "assistant" if isinstance(message, Reply) else "user", message.text
        if isinstance(message, ToolMessage):
            text = f"Result of {message.call.name}:\n{text}"
        if chat[-1]["role"] == role:
            text = f"{chat.pop()['content']}\n\n{text}"
        chat.append({"role": role, "content": text})
    return chat


def inquiro():
    backend = Local(MODEL, device="cpu")

    def answer(system, messages, count):
        deltas = backend.stream(Request(messages, system, max_tokens=count))
        return "".join(delta.text for delta in deltas)

    return answer


def generate(dtype):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype)

    def answer(system, messages, count):
        inputs = tokenizer.apply_chat_template(
            as_chat(system, messages), add_generation_prompt=True, return_tensors="pt"
        )
        tokens = model.generate(**inputs, max_new_tokens=count, do_sample=False)
        return tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    return answer


def llama_cpp(url):
    def answer(system, messages, count):
        body = {"messages": as_chat(system, messages), "max_tokens": count, "temperature": 0}
        address = f"{url}/v1/chat/completions"
        with urllib.request.urlopen(address, json.dumps(body).encode()) as response:
            return json.load(response)["choices"][0]["message"]["content"]

    return answer


def main(llama_url=None):
    from transformers import AutoTokenizer, logging

    logging.disable_progress_bar()
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    engines = {
        "generate, float32": generate("float32"),
        "generate, bfloat16": generate("bfloat16"),
        "Inquiro": inquiro(),
    }
    if llama_url:
        engines["llama.cpp"] = llama_cpp(llama_url)
    for answer in engines.values():
        answer("Warm up.", [UserMessage("Hello")], 4)
    print("| Workload | Engine | Seconds | Tokens | Tokens/s | Replies as in float32 |")
    print("|---|---|---|---|---|---|")
    for title, workload, runs in ("Six turns", six_turns, 2), ("Plain decoding", plain_decoding, 3):
        seconds, texts = dict.fromkeys(engines, 0.0), {name: [] for name in engines}
        for seed in range(runs):  # the engines take turns, so that other load falls on all alike
            for name, answer in engines.items():
                start = time.perf_counter()
                texts[name] += workload(answer, seed)
                seconds[name] += time.perf_counter() - start
        for name, said in texts.items():
            tokens = sum(len(tokenizer.encode(text)) for text in said)
            same = sum(a == b for a, b in zip(said, texts["generate, float32"], strict=True))
            print(
                f"| {title} | {name} | {seconds[name] / runs:.2f} | {tokens // runs} "
                f"| {tokens / seconds[name]:.0f} | {same} of {len(said)} |"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
