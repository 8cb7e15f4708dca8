"""Reading a paper: its abstract, a section, or the passages that answer a question."""

import re
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import PurePath
from urllib.parse import urljoin

from inquiro.base import settings
from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.literature import arxiv_api, cache, search
from inquiro.tools.literature.pace import paced_download
from inquiro.tools.literature.paper import Paper
from inquiro.tools.output import Output
from inquiro.tools.retrieval.passages import Passage
from inquiro.tools.web import excerpt
from inquiro.tools.web.document import Stretch, parse
from inquiro.tools.web.excerpt import Excerpt

_ABSTRACT = 10_000  # characters; OpenAlex sometimes has a whole text in its place
_SIGNS_OF_A_PAPER = {
    "text/html": re.compile(rb"ltx_para|<(?:article|section|math)\b"),
    "application/pdf": re.compile(rb"\A%PDF-"),
}


def read(id: str, question: str, section: str, part: int, context: Context) -> Output:
    if context.file(id) or context.file(PurePath(id).name):
        raise ToolError(f"{id} is an attached file, so use search_documents to read it.")
    paper, notes = search.find(id, context.deadline)
    section = section.strip()
    if section.lower() == "abstract" or not (question.strip() or section or part != 1):
        found = _abstract(paper, 'For the full text, give a question, a section, or section="all".')
    else:
        try:
            form, stretches = _full_text(paper, context.deadline)
        except ToolError as error:
            found = _abstract(paper, f"The full text could not be read. {error}")
        else:
            found = _chosen(stretches, form, question, section, part)
    found = replace(found, notes=(*found.notes, *notes))
    return found.output(paper.source("", ""), paper.heading(30), {"paper": asdict(paper)})


def _abstract(paper: Paper, note: str) -> Excerpt:
    if not paper.abstract:
        extent = "Read: only the title and authors; the catalogue has no abstract."
        return Excerpt([Passage(paper.title, "title")], extent, (note,))
    return Excerpt(
        [Passage(paper.abstract[:_ABSTRACT], "abstract")], "Read: the abstract only.", (note,)
    )


def _chosen(stretches: list[Stretch], form: str, question: str, section: str, part: int) -> Excerpt:
    chosen, scope = stretches, f"the full text ({form})"
    if section.lower() not in ("", "all", "full", "full text"):
        chosen, scope = excerpt.section(stretches, section), f"one section of {scope}"
    found = excerpt.excerpt(chosen, question, part, scope)
    return replace(found, notes=(*found.notes, excerpt.contents(stretches)))


def _full_text(paper: Paper, deadline: float | None) -> tuple[str, list[Stretch]]:
    """The first copy that can be read, and what form it has."""
    if not (copies := _copies(paper)):
        raise ToolError("No open copy is known.")
    for form, url, _ in copies:  # all of them first, or a missing HTML would be asked for each time
        if kept := cache.get(url):
            return form, [Stretch(text, tuple(headings), page) for text, headings, page in kept]
    failures = []
    for form, url, fetch in copies:
        try:
            stretches = fetch(url, deadline)
        except ToolError as error:
            failures.append(f"{form}: {error}")
        else:
            cache.put({url: [(s.text, s.headings, s.page) for s in stretches]})
            return form, stretches
    raise ToolError(" ".join(failures))


def _copies(paper: Paper) -> list[tuple[str, str, Callable[[str, float | None], list[Stretch]]]]:
    if not paper.arxiv_id:
        return [("open-access copy", paper.full_text_url, _open_copy)] * bool(paper.full_text_url)
    # A mirror that links to PDFs of its own has the full texts too.
    mirror = urljoin(arxiv_api.address(), "/")
    default = mirror if paper.full_text_url.startswith(mirror) else "https://arxiv.org"
    base = settings.address("INQUIRO_ARXIV_FULLTEXT_URL", default)
    return [
        ("arXiv HTML", f"{base}/html/{paper.arxiv_id}", partial(_from_arxiv, "text/html")),
        ("arXiv PDF", f"{base}/pdf/{paper.arxiv_id}", partial(_from_arxiv, "application/pdf")),
    ]


def _from_arxiv(kind: str, url: str, deadline: float | None) -> list[Stretch]:
    reply = paced_download(url, kind, 30, deadline)
    if reply.status != 200:
        raise ToolError(f"arXiv has none to give (HTTP {reply.status}).")
    # A notice, such as "No HTML for this paper" or "PDF is being generated", also comes with 200.
    if not _SIGNS_OF_A_PAPER[kind].search(reply.body):
        raise ToolError("arXiv sent a page that is not the paper.")
    return parse(reply).stretches


def _open_copy(url: str, deadline: float | None) -> list[Stretch]:
    """Anyone can register this URL with a publisher's record, so it is as untrusted as a page."""
    from inquiro.tools.web.public import fetch

    final, reply = fetch(url, deadline)
    document = parse(reply)
    if not _is_whole(document.stretches):
        if not (links := document.meta.get("citation_pdf_url")):
            raise ToolError("Its link leads to a page about the paper, not to the paper.")
        document = parse(fetch(urljoin(final, links[0]), deadline)[1])
    if not _is_whole(document.stretches):
        raise ToolError("The publisher sent a page that is not the paper.")
    return document.stretches


def _is_whole(stretches: list[Stretch]) -> bool:
    """A landing page or a notice about cookies must not pass for the full text."""
    return bool(stretches[0].page) or sum(len(s.text) for s in excerpt.body(stretches)) > 10_000
