"""Search quality on a loopback arXiv that holds SciFact's abstracts, beside the raw query.

    python -m tests.benchmarks.literature [CLAIMS] [TITLES]

Needs SciFact's corpus.jsonl and claims_train.jsonl in ../shared/data/scifact.
"""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from unittest.mock import patch

from inquiro.tools import run_tool
from tests.support import SHARED
from tests.support.arxiv import Arxiv, environment
from tests.support.server import serve

FOLDER = SHARED / "data" / "scifact"


def scifact():
    """The abstracts as arXiv papers, and each claim with the ids of the papers that it cites."""
    corpus, claims = (
        [json.loads(line) for line in (FOLDER / name).read_bytes().splitlines()]
        for name in ("corpus.jsonl", "claims_train.jsonl")
    )
    ids = {doc["doc_id"]: f"2001.{place:05}" for place, doc in enumerate(corpus)}
    papers = [
        {"id": ids[doc["doc_id"]], "title": doc["title"], "abstract": " ".join(doc["abstract"])}
        for doc in corpus
    ]
    return papers, [(c["claim"], {ids[doc] for doc in c["cited_doc_ids"]}) for c in claims]


def raw(arxiv, words):
    """The first five for the words as they are, less the marks that would make them an error."""
    query = words.lower().translate(str.maketrans('()"[]', "     "))
    return [paper["id"] for paper in arxiv.search(query)[:5]]


def measure(arxiv, server, cases, first):
    """How often a right paper is among the `first`, through the tool and raw, and at what cost."""
    hits, raw_hits, requests, seconds, sizes = 0, 0, [], [], []
    for words, right in cases:
        before, start = len(server.requests), time.perf_counter()
        output = run_tool("search_arxiv", {"query": words})
        seconds.append(time.perf_counter() - start)
        requests.append(len(server.requests) - before)
        sizes.append(len(output.text))
        hits += any(s.id.removeprefix("arXiv:") in right for s in output.sources[:first])
        raw_hits += any(id in right for id in raw(arxiv, words)[:first])
    return (
        f"{len(cases)} | {hits / len(cases):.1%} | {raw_hits / len(cases):.1%} | "
        f"{statistics.mean(requests):.2f} ({max(requests)}) | "
        f"{statistics.median(seconds) * 1000:.0f} | {max(sizes)}"
    )


def main(claims=120, titles=400):
    if not FOLDER.is_dir():
        print(f"Skipped: {FOLDER} is absent.")
        return
    papers, cited = scifact()
    arxiv, sample = Arxiv(papers), random.Random(0).sample
    by_title = {}
    for paper in papers:
        by_title.setdefault(paper["title"], set()).add(paper["id"])
    with (
        tempfile.TemporaryDirectory() as home,
        serve(arxiv) as server,
        patch.dict(os.environ, environment(server), INQUIRO_HOME=home),
    ):
        print("| Query | Cases | Tool | Raw | Requests (most) | Median ms | Most characters |")
        print("|---|---|---|---|---|---|---|")
        cases = sample(cited, claims)
        print(f"| A claim: its paper in the first five | {measure(arxiv, server, cases, 5)} |")
        cases = sample(list(by_title.items()), titles)
        print(f"| An exact title: its paper first | {measure(arxiv, server, cases, 1)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
