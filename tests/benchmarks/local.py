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
    "Why is the sky blue?",
    "Describe how a volcano forms.",
    "What do whales eat, and how do they catch it?",
)


def reading(rng):
    return (
        f"The buoy off {rng.choice(PLACES)} measured {rng.uniform(9, 24):.1f} °C and "
        f"{rng.uniform(990, 1030):.1f} hPa on {rng.randint(1, 28)} March."
    )


def six_turns(answer, tasks):
    """A 1,300-token prefix, then six times a tool's result, a task and a reply of 48 tokens."""
    rng = random.Random(tasks[0])
    system = " ".join(reading(rng) for _ in range(42))
    messages, texts = [], []
    for turn, task in enumerate(tasks):
        call = ToolCall(str(turn), "read_buoy", "{}")
        messages += [ToolMessage(call, f"{reading(rng)} {reading(rng)}"), UserMessage(task)]
        texts.append(answer(system, messages, 48))
        messages.append(Reply(texts[-1]))
    return texts


def plain_decoding(answer):
    return [answer("You are a helpful assistant.", [UserMessage(e)], 128) for e in ESSAYS[:3]]


# Copying favours drafts from the prompt, so the turns are timed both with and without it.
WORKLOADS = {
    "Six turns that quote results": lambda answer: six_turns(answer, ["Report the readings."] * 6),
    "Six turns of new prose": lambda answer: six_turns(answer, ESSAYS),
    "Plain decoding": plain_decoding,
}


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
    for title, workload in WORKLOADS.items():
        expected = None
        for name, answer in engines.items():
            start = time.perf_counter()
            said = workload(answer)
            seconds, expected = time.perf_counter() - start, expected or said
            tokens = sum(len(tokenizer.encode(text)) for text in said)
            same = sum(a == b for a, b in zip(said, expected, strict=True))
            figures = f"{seconds:.2f} | {tokens} | {tokens / seconds:.0f} | {same} of {len(said)}"
            print(f"| {title} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
