"""Memory's speed beside Chroma's, and the quality of its recall.

    python -m tests.benchmarks.memory [--notes 5000] [--many 50000] [--chroma PYTHON]

PYTHON has `chromadb` and `tokenizers<1`. Chroma runs its default model, all-MiniLM-L6-v2, from
the full-precision ONNX file on Hugging Face in place of its own download. The notes are synthetic;
recall is scored on SciFact where ../shared holds it. A size of 0 leaves that part out.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from inquiro.tools.memory import Memory
from inquiro.tools.retrieval.embedding import MODEL, embedder
from tests.support import SHARED

OURS = """
import json, sys
from inquiro.tools.memory import Memory
memory = Memory(sys.argv[1])
"""
CHROMA = """
import json, sys, chromadb
from chromadb.utils.embedding_functions.onnx_mini_lm_l6_v2 import ONNXMiniLM_L6_V2
ONNXMiniLM_L6_V2.DOWNLOAD_PATH = sys.argv[1] + "-model"
client = chromadb.PersistentClient(sys.argv[1], chromadb.Settings(anonymized_telemetry=False))
memory = client.get_or_create_collection("notes")
"""
CHROMA_ADD = """
notes = list(json.load(sys.stdin).items())
for start in range(0, len(notes), 5000):
    ids, texts = map(list, zip(*notes[start : start + 5000]))
    memory.add(ids=ids, documents=texts)
"""
CHROMA_FILES = "config.json special_tokens_map.json tokenizer_config.json tokenizer.json vocab.txt"


def synthetic(count, words, seed):
    """Texts of the model's own English words, a few of them very common, as in real prose."""
    from huggingface_hub import hf_hub_download

    known = json.loads(Path(hf_hub_download(MODEL, "tokenizer.json")).read_bytes())["model"][
        "vocab"
    ]
    vocabulary = [word for word in known if word.isascii() and word.isalpha() and len(word) > 1]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    chance = random.Random(seed)
    return {
        f"note-{number}": " ".join(chance.choices(vocabulary, cum_weights=weights, k=words))
        for number in range(count)
    }


def seconds(python, code, folder, given):
    """A whole new process, from start to exit."""
    start = time.perf_counter()
    env = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    command = [python, "-c", code, str(folder)]
    subprocess.run(command, input=json.dumps(given), text=True, check=True, env=env)
    return time.perf_counter() - start


def give_chroma_its_model(folder):
    from huggingface_hub import hf_hub_download

    (target := Path(f"{folder}-model", "onnx")).mkdir(parents=True)
    for name in ("onnx/model.onnx", *CHROMA_FILES.split()):
        (target / Path(name).name).write_bytes(Path(hf_hub_download(MODEL, name)).read_bytes())


def beside_chroma(folder, count, words, chroma):
    notes, queries = synthetic(count, words, seed=1), list(synthetic(5, 8, seed=2).values())

    def recalling(python, code, name):
        return statistics.median(seconds(python, code, folder / name, query) for query in queries)

    loop = "for key, text in json.load(sys.stdin).items(): memory.remember(key, text)"
    batch = "memory.remember_many(json.load(sys.stdin))"
    recall = "assert len(memory.recall(json.load(sys.stdin), n=3)) == 3"
    ours = [
        seconds(sys.executable, OURS + loop, folder / "loop", notes),
        seconds(sys.executable, OURS + batch, folder / "batch", notes),
        recalling(sys.executable, OURS + recall, "loop"),
    ]
    theirs = ["not run"] * 3
    if chroma:
        give_chroma_its_model(folder / "chroma")
        query = (
            "assert len(memory.query(query_texts=json.load(sys.stdin), n_results=3)['ids'][0]) == 3"
        )
        add = f"{seconds(chroma, CHROMA + CHROMA_ADD, folder / 'chroma', notes):.2f} s"
        theirs = [f"{add} (one batch)", add, f"{recalling(chroma, CHROMA + query, 'chroma'):.2f} s"]
    jobs = (
        f"Store {count:,} notes of {words} words, one call each",
        "Store them in one batch",
        "A new process recalls from them (median of 5)",
    )
    return [
        (job, f"{time:.2f} s", peer) for job, time, peer in zip(jobs, ours, theirs, strict=True)
    ]


def from_many(folder, count):
    Memory(folder).remember_many(synthetic(count, 30, seed=3))
    memory, times = Memory(folder), []
    for query in synthetic(101, 8, seed=4).values():
        start = time.perf_counter()
        memory.recall(query)
        times.append((time.perf_counter() - start) * 1000)
    first, *later = times
    usual = f"{statistics.median(later):.0f} ms (slowest {max(later):.0f})"
    return [
        (f"Recall from {count:,} notes of 30 words (median of 100)", usual, "not run"),
        ("The first such recall, which loads the vectors", f"{first:.0f} ms", "not run"),
    ]


def on_scifact(folder):
    """nDCG@10 of recall, with each claim as the query and the papers that it cites as right."""

    def rows(name):
        return map(json.loads, (SHARED / "data/scifact" / name).read_bytes().splitlines())

    def gain(ranks):
        return sum(1 / math.log2(rank + 2) for rank in ranks)

    memory, scores = Memory(folder), []
    memory.remember_many(
        (str(paper["doc_id"]), " ".join([paper["title"], *paper["abstract"]]))
        for paper in rows("corpus.jsonl")
    )
    for claim in rows("claims_train.jsonl"):
        right = set(map(str, claim["cited_doc_ids"]))
        hits = enumerate(memory.recall(claim["claim"], n=10))
        found = [rank for rank, hit in hits if hit.key in right]
        scores.append(gain(found) / gain(range(min(len(right), 10))))
    return statistics.mean(scores)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=5_000)
    parser.add_argument("--words", type=int, default=30, help="in each of those notes")
    parser.add_argument("--many", type=int, default=50_000)
    parser.add_argument("--chroma", metavar="PYTHON")
    parser.add_argument("--no-scifact", action="store_true")
    options = parser.parse_args(arguments)
    embedder()  # without the model, this would time a different and much easier job
    rows = [("Job", "Inquiro", "Chroma"), ("---",) * 3]
    with tempfile.TemporaryDirectory() as scratch:
        if options.notes:
            rows += beside_chroma(Path(scratch), options.notes, options.words, options.chroma)
        if options.many:
            rows += from_many(Path(scratch, "many"), options.many)
        if SHARED.is_dir() and not options.no_scifact:
            quality = on_scifact(Path(scratch, "scifact"))
            rows.append(("nDCG@10 on SciFact", f"{quality:.3f}", "not run"))
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main(sys.argv[1:])
