"""arXiv's query API, through the `arxiv` package."""

import re
from dataclasses import asdict
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from inquiro.base import settings
from inquiro.base.errors import ToolError
from inquiro.tools.http import Download
from inquiro.tools.literature import cache, identifiers
from inquiro.tools.literature.pace import paced_download
from inquiro.tools.literature.paper import Page, Paper

if TYPE_CHECKING:
    import arxiv

_ATOM = "{http://www.w3.org/2005/Atom}"
# arXiv has no field for this. A paper about retractions, or pulled from a conference, is not one.
_WITHDRAWN = re.compile(
    r"(?:^\W*|\b(?:this|the) )(?:(?:paper|article|manuscript|submission|preprint|work) )?"
    r"(?:(?:has been|was|is)(?: being)? )?(?:withdrawn|retracted)"
    r"(?=$|[^\w ]| (?:by|due|because|since|as|for|owing|pending|after|from arxiv)\b)",
    re.IGNORECASE,
)


class RefusedError(ToolError):
    """arXiv found fault with the request itself, so it is no use asking elsewhere."""


def address() -> str:
    return settings.address("INQUIRO_ARXIV_URL", "https://export.arxiv.org/api/query")


def search(query: str, size: int, newest: bool, deadline: float | None) -> Page:
    if kept := cache.get(key := _key(query, size, newest)):
        return Page.from_json(kept)
    page = _request(query, [], size, newest, deadline)
    cache.put({key: asdict(page)})
    return page


def lookup(ids: list[str], deadline: float | None) -> dict[str, Paper]:
    """The papers that exist, by the id asked for. arXiv leaves out the others without a word."""
    found = {id: Paper.from_json(kept) for id in ids if (kept := cache.get(_key(id)))}
    if missing := [id for id in ids if id not in found]:
        papers = _request("", missing, len(missing), False, deadline).papers
        sent = {id: p for p in papers for id in (identifiers.unversioned(p.arxiv_id), p.arxiv_id)}
        found |= {id: sent[id] for id in missing if id in sent}
        cache.put({_key(id): asdict(sent[id]) for id in missing if id in sent})
    return {id: found[id] for id in ids if id in found}


def remember(papers: list[Paper]) -> None:
    """Save a request, and its wait, for when one of a search's results is read."""
    cache.put({_key(identifiers.unversioned(paper.arxiv_id)): asdict(paper) for paper in papers})


def _key(*request: object) -> str:
    return f"{address()} {request}"


def _request(query: str, ids: list[str], size: int, newest: bool, deadline: float | None) -> Page:
    # Only the package's parser: its client has no timeout or shared pace, drops the reason for an
    # error, and takes a web page for "no papers".
    from arxiv._feed import parse

    fields = {
        "search_query": query,
        "id_list": ",".join(ids),
        "sortBy": "submittedDate" if newest else "relevance",
        "sortOrder": "descending",
        "start": 0,
        "max_results": size,
    }
    reply = paced_download(f"{address()}?{urlencode(fields)}", "application/atom+xml", 15, deadline)
    _require_feed(reply)
    try:
        feed = parse(reply.body)
    except ValueError:
        feed = None
    if not feed or feed.malformed:
        raise ToolError("arXiv sent a list of papers that cannot be read.")
    if feed.header.total_results and not feed.results and not ids:
        raise ToolError("arXiv counted matching papers but sent none.")
    return Page([_paper(result) for result in feed.results[:size]], feed.header.total_results)


def _require_feed(reply: Download) -> None:
    from lxml import etree

    try:
        feed = etree.fromstring(reply.body, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        feed = etree.Element("unreadable")
    if reply.status < 500 and "/api/errors" in feed.findtext(f"{_ATOM}entry/{_ATOM}id", ""):
        reason = feed.findtext(f"{_ATOM}entry/{_ATOM}summary", "")[:300]
        raise RefusedError(f"arXiv refused the request: {reason}")
    if reply.status != 200 or feed.tag != f"{_ATOM}feed":
        raise ToolError(f"arXiv did not send a list of papers (HTTP {reply.status}).")


def _paper(result: "arxiv.Result") -> Paper:
    versioned = result.entry_id.rpartition("/abs/")[2]
    bare, abstract = identifiers.unversioned(versioned), " ".join(result.summary.split())
    return Paper(
        id=f"arXiv:{bare}",
        title=result.title.strip(),
        url=f"https://arxiv.org/abs/{bare}",
        authors=tuple(" ".join(author.name.split()) for author in result.authors),
        date=result.published.date().isoformat(),
        abstract=abstract,
        doi=next(iter(identifiers.dois(result.doi or "")), ""),
        venue=" ".join((result.journal_ref or "").split()),
        retracted=bool(_WITHDRAWN.search(result.comment or "") or _WITHDRAWN.match(abstract)),
        arxiv_id=versioned,
        full_text_url=result.pdf_url or "",
    )
