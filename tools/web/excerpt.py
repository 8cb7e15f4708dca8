"""The part of a document that a call asks for, with each passage's place and what was left out."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from inquiro.base.errors import ToolError
from inquiro.tools.output import Output, Source
from inquiro.tools.retrieval.passages import Passage, split
from inquiro.tools.web.document import Stretch

PART = 12_000  # characters
ANSWERING = 5  # passages
_BIBLIOGRAPHY = re.compile(r"[\d.\s]*(references|bibliography)", re.IGNORECASE)


@dataclass(frozen=True)
class Excerpt:
    passages: list[Passage]
    extent: str  # a sentence on how much of the document this is
    notes: tuple[str, ...] = ()

    def output(self, source: Source, heading: str, data: dict[str, object]) -> Output:
        """`source` describes the document; each passage gets a copy of it."""
        shown = [f"[{passage.place}]\n{passage.text}" for passage in self.passages]
        top = "\n".join(filter(None, [heading, self.extent, *self.notes]))
        return Output(
            "\n\n".join([top, *shown]),
            data=data | {"passages": [vars(passage) for passage in self.passages]},
            sources=tuple(replace(source, passage=p.text, place=p.place) for p in self.passages),
            finding=f"{heading.splitlines()[0]}. {self.extent}",
            # Passages count through their sources, so that one paper cannot vouch for another.
            evidence="\n".join([heading, self.extent, *(p.place for p in self.passages)]),
        )


def excerpt(stretches: list[Stretch], question: str, part: int, scope: str) -> Excerpt:
    """The passages that answer a question or, with none, one part of the text in order."""
    return (
        _answering(stretches, question, scope)
        if question.strip()
        else _part(stretches, part, scope)
    )


def body(stretches: list[Stretch]) -> list[Stretch]:
    return [s for s in stretches if not any(map(_BIBLIOGRAPHY.fullmatch, s.headings))]


def contents(stretches: list[Stretch]) -> str:
    headings = dict.fromkeys(name for stretch in stretches for name in stretch.headings[:3])
    listed = "; ".join(headings)
    pages = f"Pages: 1 to {stretches[-1].page}. " if stretches[-1].page else ""
    return pages + (f"Sections: {listed[:1500]}{'…' * (len(listed) > 1500)}" if listed else "")


def section(stretches: list[Stretch], wanted: str) -> list[Stretch]:
    """A section with its subsections, by number or name; or "page 3", or "pages 3-5"."""
    wanted = re.sub(r"^(section|sec\.|§)\s*", "", wanted.strip().lower()).rstrip(".")
    if pages := re.fullmatch(r"(?:pages?|pp?\.?) ?(\d{1,5})(?: ?(?:-|–|to) ?(\d{1,5}))?", wanted):
        first, last = int(pages[1]), int(pages[2] or pages[1])
        tries = [[s for s in stretches if s.page and first <= s.page <= last]]
    else:
        name = re.escape(wanted)
        numbered = re.fullmatch(r"[\d.]+|[a-z](\.[\d.]+)?|[ivx]+", wanted)
        patterns = (
            [rf"^(appendix )?{name}\.?\s"]
            if numbered
            else [rf"^\S*\s?\b{name}$", rf"\b{name.removesuffix('s')}"]
        )
        tries = [
            [s for s in stretches if any(re.search(pattern, h, re.IGNORECASE) for h in s.headings)]
            for pattern in patterns
        ]
    if found := next(filter(None, tries), None):
        return found
    raise ToolError(f'There is no such section; name one, or "all". {contents(stretches)}'.strip())


def _part(stretches: list[Stretch], number: int, scope: str) -> Excerpt:
    parts: list[list[Passage]] = [[]]
    size = 0
    for passage in _passages(stretches):
        length = len(passage.text) + len(passage.place) + 5
        if size + length > PART:
            parts.append([])
            size = 0
        parts[-1].append(passage)
        size += length
    if not 1 <= number <= len(parts):
        raise ToolError(f"part must be from 1 to {len(parts)}.")
    passages = [
        Passage("\n".join(passage.text for passage in neighbours), place)
        for place, neighbours in groupby(parts[number - 1], key=lambda passage: passage.place)
    ]
    if len(parts) == 1:
        return Excerpt(passages, f"Read: all of {scope}.")
    more = f"For more, give part={number + 1} or a question." if number < len(parts) else ""
    return Excerpt(passages, f"Read: only part {number} of {len(parts)} of {scope}.", (more,))


def _answering(stretches: list[Stretch], question: str, scope: str) -> Excerpt:
    from inquiro.tools.retrieval.ranking import rank

    # Titles in a reference list match many questions and answer none.
    passages = _passages(body(stretches) or stretches)
    ranking = rank(question, [f"{passage.place}\n{passage.text}" for passage in passages])
    best = [passages[place] for place in ranking.order[:ANSWERING]]
    extent = (
        f"Read: only the {len(best)} passages nearest the question, best first, of {len(passages)} "
        f"in {scope}; they may not answer it."
    )
    return Excerpt(best, extent, (ranking.note,))


def _passages(stretches: list[Stretch]) -> list[Passage]:
    return [passage for stretch in stretches for passage in split(stretch.text, stretch.place)]
