"""The evidence check's accuracy and speed on SciFact abstracts: `evidence [SEED] [CASES]`.

The answer is a sentence of one abstract, and the evidence is that abstract among nine others.
"""

import json
import random
import re
import sys
import time
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from statistics import median

from inquiro.agent import check_answer
from tests.support import SHARED

# Written apart from the check's own pattern: a number that stands alone between spaces or marks.
NUMBER = re.compile(r"(?<=[\s(=])(\d+(?:\.\d+)?)(%?)(?=[\s);]|[.,](?:\s|$))")
NAMED = re.compile(r"(?i)(fig\w*\.?|table|section|step|[x×]|\d) $")


def abstracts():
    lines = (SHARED / "data" / "scifact" / "corpus.jsonl").read_text("utf-8").splitlines()
    texts = (json.loads(line)["abstract"] for line in lines)
    return [" ".join(text) if isinstance(text, list) else text for text in texts]


def respelled(rng, digits, percent):
    value, decimals = Decimal(digits), len(digits.partition(".")[2])
    forms = [f"{value:e}{percent}", f"{value:,}{percent}"]
    if decimals:
        rounded = value.quantize(Decimal(10) ** (1 - decimals), ROUND_HALF_UP)
        forms += [f"{rounded}{percent}"] * bool(rounded)
        forms += [digits.replace(".", ",") + percent] * (decimals != 3)
        forms += [rf"${value.scaleb(-value.adjusted())} \times 10^{{{value.adjusted()}}}${percent}"]
    if percent:
        forms += [f"{digits} percent", f"{value.scaleb(-2):f}"]
    return rng.choice(forms)


def altered(rng, digits, percent):
    value, last = Decimal(digits), Decimal(1).scaleb(-len(digits.partition(".")[2]))
    changed = rng.choice(
        [
            value + last * rng.randint(1, 9),
            value * 10,
            value * 2,
            value * Decimal(rng.uniform(1.1, 1.9)),
        ]
    ).quantize(last)
    return f"{changed + last * (changed == value):f}{percent}"


def reordered(rng, sentence):
    """The same numbers, but none of the source's wording for the check to follow."""
    words = list(re.finditer(r"\b[a-z]{5,}\b", sentence))
    others = iter(rng.sample([word[0] for word in words], len(words)))
    keep = ("percent", "times", "million", "billion", "years", "months", "weeks")
    return re.sub(
        r"\b[a-z]{5,}\b", lambda m: m[0] if m[0] in keep else next(others)[::-1], sentence
    )


def invented(rng):
    return rng.choice(
        [
            f"arXiv:{rng.randint(15, 26)}{rng.randint(1, 12):02}.{rng.randrange(10**5):05}",
            f"doi:10.{rng.randint(1000, 9999)}/j.{rng.randrange(10**6)}",
            f"https://example.org/{rng.randrange(10**6)}",
        ]
    )


def accuracy(seed, cases):
    """For each kind of case: how many were flagged, of how many."""
    rng, texts, flagged, total = random.Random(seed), abstracts(), Counter(), Counter()

    def judge(kind, before, middle, after, whole=False):
        claims = check_answer(before + middle + after, evidence)
        at = range(len(before), len(before) + len(middle))
        total[kind] += 1
        flagged[kind] += any(
            not c.supported and (whole or c.end - 1 in at or c.start in at) for c in claims
        )

    while total["respelled or rounded"] < cases:
        evidence = rng.sample(texts, 10)
        sentence = rng.choice(re.split(r"(?<=\.) (?=[A-Z])", rng.choice(evidence)))
        found = [m for m in NUMBER.finditer(sentence) if not NAMED.search(sentence[: m.start()])]
        if not found:
            continue
        match = rng.choice(found)
        before, after = sentence[: match.start()], sentence[match.end() :]
        good, bad = respelled(rng, *match.groups()), altered(rng, *match.groups())
        # A bound that is rounded or loosened may turn false, or stay true.
        if re.search(r"([<>≤≥]|than|over|under|above|below|least)\s*(or)?\s*=?\s*$", before):
            continue
        judge("respelled or rounded", before, good, after, whole=True)
        judge("altered", before, bad, after)
        judge("respelled, sentence reworded", reordered(rng, before), good, reordered(rng, after))
        judge("altered, sentence reworded", reordered(rng, before), bad, reordered(rng, after))
        judge("invented id, DOI or URL", f"{sentence[:-1]} (", invented(rng), ").")
    return {kind: (flagged[kind], total[kind]) for kind in total}


def milliseconds(answer, evidence):
    samples = []
    for _ in range(5):
        start = time.perf_counter()
        check_answer(answer, evidence)
        samples.append(time.perf_counter() - start)
    return median(samples) * 1e3


def speed(rng, texts, scale):
    """A 2,000-word answer against 1 MB, both times `scale`, for three kinds of evidence."""
    evidence = rng.sample(texts, 680 * scale)
    sentences = [s for text in evidence for s in text.split(". ") if NUMBER.search(s)]
    answer = " ".join(". ".join(rng.sample(sentences, 120 * scale)).split()[: 2000 * scale])
    rows = [
        f"row {n}: mass {rng.uniform(0, 5e3):.3f} g, p = {rng.random():.4f}"
        for n in range(26_000 * scale)
    ]
    return [
        milliseconds(answer, evidence),
        milliseconds(answer, ["\n".join(evidence)]),
        milliseconds(" and so ".join(rng.sample(rows, 200 * scale)), ["\n".join(rows)]),
    ]


def main(seed=2027, cases=3000):
    print("| Case | Flagged | Of |\n|---|---|---|")
    for kind, (flagged, total) in accuracy(seed, cases).items():
        print(f"| {kind} | {flagged / total:.1%} | {total} |")
    print("\n| Milliseconds | Abstracts | As one text | Rows of numbers |\n|---|---|---|---|")
    for scale in (1, 4):
        times = " | ".join(f"{ms:.0f}" for ms in speed(random.Random(seed), abstracts(), scale))
        print(f"| {2000 * scale:,} words, {scale} MB | {times} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
