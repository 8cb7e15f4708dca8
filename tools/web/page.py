"""Reading one page."""

import re
from urllib.parse import urlsplit

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.literature import identifiers, openalex, reading
from inquiro.tools.literature.paper import Paper
from inquiro.tools.output import Output
from inquiro.tools.web import public
from inquiro.tools.web.document import Document, parse
from inquiro.tools.web.excerpt import excerpt
from inquiro.tools.web.given import is_given

_ARXIV = re.compile(r"https?://(www\.|export\.)?arxiv\.org/")


def read(url: str, question: str, part: int, context: Context) -> Output:
    if not is_given(url, context):
        raise ToolError(
            "This URL was not fetched: it must be one that the user or a source gave, whole and "
            "unchanged. Use search_web to find the page, or read_paper for an arXiv id or a DOI."
        )
    if _ARXIV.match(url) and identifiers.arxiv_ids(url):  # at arXiv's pace, and cited by its id
        return reading.read(url, question, "" if "/abs/" in url else "all", part, context)
    final, reply = public.fetch(url, context.deadline)
    document = parse(reply)
    found = excerpt(document.stretches, question, part, "the page's main text")
    (page,), checked = openalex.mark_retracted([_described(url, final, document)], context.deadline)
    heading = "\n".join(filter(None, [page.heading(12), checked]))
    return found.output(page.source("", ""), heading, {"url": final, "title": page.title})


def _described(url: str, final: str, document: Document) -> Paper:
    """Journals and repositories describe a paper's page in tags named citation_*."""

    def tagged(*names: str) -> list[str]:
        return next(filter(None, map(document.meta.get, names)), [""])

    day = re.match(r"\d{4}([-/]\d\d){0,2}", tagged("citation_publication_date", "citation_date")[0])
    authors = filter(None, tagged("citation_author"))
    doi = url if urlsplit(url).netloc.endswith("doi.org") else tagged("citation_doi")[0]
    return Paper(
        id=url,
        title=tagged("citation_title")[0] or document.title or urlsplit(final).netloc,
        url=final,
        authors=tuple(" ".join(reversed(name.split(", ", 1)))[:100] for name in authors),
        date=day[0].replace("/", "-") if day else "",
        doi=next(iter(identifiers.dois(doi[:300])), ""),
        venue=tagged("citation_journal_title")[0],
    )
