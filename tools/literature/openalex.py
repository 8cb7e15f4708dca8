"""OpenAlex: journals, DOIs, citations and retractions."""

import html
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import quote, urlencode

from inquiro.base import settings
from inquiro.base.errors import ToolError
from inquiro.tools.http import download
from inquiro.tools.literature import cache, identifiers
from inquiro.tools.literature.paper import Page, Paper
from inquiro.tools.literature.query import Query
from inquiro.tools.output import Json

_SELECT = (
    "id,doi,title,publication_date,authorships,primary_location,locations,best_oa_location,"
    "open_access,cited_by_count,is_retracted,abstract_inverted_index"
)
_TAG = re.compile(r"</?(?:i|b|em|strong|sub|sup|scp|p|mml:\w+)\b[^<>]*>")


def lookup(id: str, deadline: float | None) -> Paper | None:
    """The work with a DOI, an arXiv id or an OpenAlex id."""
    if not identifiers.openalex_id(id):
        doi = id if identifiers.dois(id) else f"10.48550/arxiv.{identifiers.unversioned(id)}"
        if ".." in doi.split("/"):  # it would climb out of the path
            return None
        id = f"https://doi.org/{quote(doi)}"
    return next(iter(_works(f"/works/{id}", {}, deadline).papers), None)


def search(query: Query, size: int, deadline: float | None, **more: str) -> Page:
    """Works with every word or, failing that, any. `more` holds `cites` or `sort`."""
    filters = [f"raw_author_name.search:{name}" for name in query.family_names]
    limits = {
        "cites": more.get("cites"),
        "from_publication_date": query.since,
        "to_publication_date": query.until,
    }
    filters += (f"{name}:{value}" for name, value in limits.items() if value)
    fixed = {"filter": ",".join(filters), "sort": more.get("sort", ""), "per_page": str(size)}
    words = query.keywords or query.title.split()
    page = _works("/works", fixed | {"search": " ".join(words)}, deadline)
    if page.papers or len(words) < 2 or more:
        return page
    # The total stays at nought, since no work has every word.
    return Page(_works("/works", fixed | {"search": " OR ".join(words)}, deadline).papers, 0)


def mark_retracted(papers: Iterable[Paper], deadline: float | None) -> tuple[list[Paper], str]:
    """The papers, marked where their DOI's work is retracted, and a note if that is unknown."""
    papers = list(papers)
    if not (dois := sorted({p.doi for p in papers if p.doi and not p.openalex_id})):
        return papers, ""
    try:
        works = _works("/works", {"filter": f"doi:{'|'.join(dois)}"}, deadline, seconds=4).papers
    except ToolError:
        return papers, "Retractions were not checked, because OpenAlex did not answer."
    retracted = {work.doi for work in works if work.retracted and work.doi}
    return [replace(p, retracted=p.retracted or p.doi in retracted) for p in papers], ""


def _works(path: str, given: dict[str, str], deadline: float | None, seconds: float = 15) -> Page:
    url = settings.address("INQUIRO_OPENALEX_URL", "https://api.openalex.org") + path
    params = {name: value for name, value in given.items() if value} | {"select": _SELECT}
    if kept := cache.get(key := f"{url}?{urlencode(params)}"):
        return Page.from_json(kept)
    reply = download(
        "OpenAlex",
        url,
        params=params,
        headers=_authorization(),
        seconds=seconds,
        deadline=deadline,
        follow_redirects=True,  # a merged work redirects; the key goes to no other origin
    )
    if reply.status == 404 and not given:
        return Page([], 0)
    if reply.status != 200:
        raise ToolError(_failure(reply.status))
    try:
        found = reply.json()
        works = found["results"] if given else [found]
        total = int(found["meta"]["count"]) if "meta" in found else len(works)
        page = Page([_paper(work) for work in works], total)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ToolError("OpenAlex sent something other than papers.") from None
    cache.put({key: asdict(page)})
    return page


def _authorization() -> dict[str, str]:
    """The key travels in a header, so that no URL, cache key or error can hold it."""
    key = settings.api_key("OPENALEX_API_KEY")
    if key and not re.fullmatch(r"[!-~]+", key):
        raise ToolError("OPENALEX_API_KEY holds a space or another character that no key has.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def _failure(status: int) -> str:
    if status == 429:
        return (
            "OpenAlex is limiting requests (HTTP 429). Its daily allowance renews at midnight UTC, "
            "and a free OPENALEX_API_KEY raises it."
        )
    if status in (401, 403):
        return f"OpenAlex refused the request (HTTP {status}); check OPENALEX_API_KEY."
    return f"OpenAlex could not answer (HTTP {status})."


def _paper(work: Json) -> Paper:
    doi = next(iter(identifiers.dois(work.get("doi") or "")), "")
    links = [work.get("doi"), *(p.get("landing_page_url") for p in work.get("locations") or ())]
    on_arxiv = identifiers.arxiv_ids(" ".join(u for u in links if u and "arxiv" in u.lower()))
    arxiv_id = identifiers.unversioned(on_arxiv[0]) if on_arxiv else ""
    page = f"https://arxiv.org/abs/{arxiv_id}" if arxiv_id else work.get("doi") or work["id"]
    authors = (_at(author, "author", "display_name") for author in work.get("authorships") or ())
    inverted = work.get("abstract_inverted_index") or {}
    words = sorted((place, word) for word, places in inverted.items() for place in places)
    return Paper(
        id=f"doi:{doi}" if doi else f"arXiv:{arxiv_id}" if arxiv_id else work["id"],
        title=_plain(work.get("title") or "(no title)"),
        url=page,
        authors=tuple(filter(None, authors)),
        date=work.get("publication_date") or "",
        abstract=_plain(" ".join(word for _, word in words)),
        doi=doi,
        venue=_at(work, "primary_location", "source", "display_name"),
        retracted=bool(work.get("is_retracted")),
        cited_by=work.get("cited_by_count"),
        arxiv_id=arxiv_id,
        openalex_id=_at(work, "id").rpartition("/")[2],
        full_text_url=_at(work, "best_oa_location", "pdf_url")
        or _at(work, "open_access", "oa_url"),
    )


def _at(node: Any, *keys: str) -> str:
    """Any level of a work can be null."""
    for key in keys:
        node = (node or {}).get(key)
    return str(node or "")


def _plain(text: str) -> str:
    """Publishers leave their markup in titles and abstracts."""
    return " ".join(html.unescape(_TAG.sub("", text.replace("<sup>", "^"))).split())
