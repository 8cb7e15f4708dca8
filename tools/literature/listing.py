"""Papers as a search result, within a budget of tokens."""

import re
from collections.abc import Iterable
from dataclasses import asdict

from inquiro.tools.literature.paper import Paper
from inquiro.tools.output import Output

TOKENS = 1400
_CUT = "[…] marks a shortened abstract; read_paper gives the rest."
# An estimate that errs high for the usual tokenizers: digits and symbols cost one each.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|\S")
_SENTENCE_END = re.compile(r"[.!?](?= [A-Z])")


def listing(papers: list[Paper], summary: str, notes: Iterable[str] = ()) -> Output:
    """Notes may repeat what was asked for, such as an unknown id, so they are not evidence."""
    top = " ".join(filter(None, [summary, *notes]))
    headings = [paper.heading(3 if place else 12) for place, paper in enumerate(papers)]
    room = TOKENS - _cost("\n".join([top, *headings, _CUT])) - 6 * len(papers)
    shown = _share([paper.abstract for paper in papers], room)
    blocks = [top]
    for paper, heading, part in zip(papers, headings, shown, strict=True):
        blocks.append(f"{heading}\n{part}{' […]' * (part != paper.abstract)}".strip())
    if shown != [paper.abstract for paper in papers]:
        blocks.append(_CUT)
    best = f" First: {papers[0].label}" if papers else ""
    retracted = " ".join(f"{paper.id} is RETRACTED." for paper in papers[1:] if paper.retracted)
    return Output(
        "\n\n".join(blocks),
        data={"papers": [asdict(paper) for paper in papers]},
        sources=tuple(p.source(part, "abstract") for p, part in zip(papers, shown, strict=True)),
        finding=" ".join(filter(None, [summary, retracted])) + best,
        evidence="\n".join([summary, *headings]),
    )


def _cost(text: str) -> int:
    return max(len(_TOKEN.findall(text)), round(len(text) / 3.8))


def _share(abstracts: list[str], room: int) -> list[str]:
    """The best paper gets a double share, and what one abstract leaves goes to the next."""
    shown = []
    for place, abstract in enumerate(abstracts):
        later = abstracts[place + 1 :]
        fair = room // (len(later) + 1) if place else 2 * room // (len(later) + 2)
        shown.append(_shortened(abstract, max(fair, room - sum(map(_cost, later)))))
        room -= _cost(shown[-1])
    return shown


def _shortened(text: str, room: int) -> str:
    """Cut after a sentence where possible, and never inside a word or a number."""
    if _cost(text) <= room:
        return text
    head = text[: max(0, 4 * room)]
    for pattern in (_SENTENCE_END, re.compile(r"\S(?= )")):
        for end in reversed([found.end() for found in pattern.finditer(head)]):
            if _cost(head[:end]) <= room:
                return head[:end]
    return ""
