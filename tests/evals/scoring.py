"""Whether an answer is right, judged by code, and the table of results."""

import re
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import mean

from inquiro.agent import check_answer

QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))
_DECLINES = re.compile(
    r"\b(?:cannot|can['’]t|could ?n[o'’]t|unable|no (?:such|access|way|data|record|\w+ column)"
    r"|(?:do|does|did|is|was|are|were) ?n[o'’]t "
    r"(?:have|know|exist|contain|include|find|found|appear)"
    r"|not (?:found|available|present|recorded|in the)|there (?:is|are) no)\b",
    re.IGNORECASE,
)
_MOST_NUMBERS = 12  # an answer that lists more of its own has not picked one


def is_right(question, wording, answer):
    if "pattern" in question:
        return bool(re.search(question["pattern"], answer, re.IGNORECASE))
    if "number" not in question:
        return bool(_DECLINES.search(answer))
    expected = question["number"]
    # A number counts at the precision that it is given to, from two digits up, and not as a bound.
    plain = re.sub(r"[<>≤≥]\s*\S+", "", answer)
    given = {claim.text for claim in check_answer(wording, [])}
    claims = [
        c
        for c in check_answer(plain, [f"{expected}", f"{expected}%"][: 1 + (expected > 1)])
        if c.text not in given
    ]
    precise = [c for c in claims if len(re.sub(r"\D", "", c.text).strip("0")) >= 2]
    return len(claims) <= _MOST_NUMBERS and any(claim.supported for claim in precise)


def table(rows):
    """Agreement is the share of questions that are scored alike in every wording."""
    lines = [
        "| Model | Tools | Runs | Right | Agreement | Unsupported | Steps | Tokens | Cost |",
        "|---|---|---|---|---|---|---|---|---|",
    ]
    for (model, tools), runs in sorted(_grouped(rows, "model", "tools").items()):
        alike = [len({run["right"] for run in same}) == 1 for same in _grouped(runs, "id").values()]
        costs = [run["cost"] for run in runs]
        cells = [
            model,
            tools,
            len(runs),
            f"{mean(run['right'] for run in runs):.0%}",
            f"{mean(alike):.0%}",
            "not checked" if tools == "none" else sum(run["unsupported"] for run in runs),
            f"{mean(run['steps'] for run in runs):.1f}",
            f"{mean(run['tokens'] for run in runs):,.0f}",
            "unknown" if None in costs else f"${sum(costs):.4f}",
        ]
        lines.append(f"| {' | '.join(map(str, cells))} |")
    lines.append("")
    for (model, tools), runs in sorted(_grouped(rows, "model", "tools").items()):
        kinds = _grouped(runs, "kind").items()
        scores = ", ".join(
            f"{kind} {sum(r['right'] for r in of)}/{len(of)}" for (kind,), of in sorted(kinds)
        )
        lines.append(f"{model}, tools {tools}: {scores}")
    return "\n".join(lines)


def _grouped(rows, *keys):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups
