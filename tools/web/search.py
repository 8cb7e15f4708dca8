"""Web search with no key, through `ddgs`."""

import re
import textwrap
from dataclasses import replace

import ddgs
from ddgs.exceptions import DDGSException

from inquiro.base.errors import ToolError
from inquiro.tools.context import Context
from inquiro.tools.literature import identifiers, openalex
from inquiro.tools.literature.paper import Paper
from inquiro.tools.output import Output
from inquiro.tools.web.given import holds_a_new_url

RESULTS = 6
MAX_QUERY = 500
SNIPPET = 400
_USABLE = re.compile(r"https?://\S{1,300}")


def search(query: str, context: Context) -> Output:
    if not 0 < len(query.strip()) <= MAX_QUERY:
        raise ToolError(f"The query must be from 1 to {MAX_QUERY} characters long.")
    # An engine may repeat the query, which would turn a URL that the model built into a given one.
    if holds_a_new_url(query, context):
        raise ToolError("Search with words, not with a URL.")
    try:
        hits = ddgs.DDGS(timeout=8).text(query, max_results=RESULTS)
    except DDGSException as error:
        raise ToolError(
            f"The web search gave nothing ({str(error)[:200]}). Either nothing matches or the "
            "search engines refused; they do not say which. Try other words."
        ) from None
    pages = {page.url: page for page in map(_page, hits) if _USABLE.fullmatch(page.url)}
    found, checked = openalex.mark_retracted(list(pages.values())[:RESULTS], context.deadline)
    # A publisher's URL can run on past its DOI, so one that nothing confirms is not shown.
    found = [page if page.retracted else replace(page, doi="") for page in found]
    if not found:
        raise ToolError("The web search gave no page that can be read. Try other words.")
    summary = f"Web results: {len(found)}. These are snippets; read_page gives a page's text."
    blocks = [f"{page.heading(0)}\n{page.abstract}".strip() for page in found]
    return Output(
        "\n\n".join(filter(None, [summary, checked, *blocks])),
        data={"results": [{"title": p.title, "url": p.url, "snippet": p.abstract} for p in found]},
        sources=tuple(page.source(page.abstract, "search snippet") for page in found),
        finding=f"Web results: {len(found)}. First: {found[0].label}",
        evidence="\n".join([summary, *(page.heading(0) for page in found)]),
    )


def _page(hit: dict[str, str]) -> Paper:
    url = hit.get("href") or ""
    return Paper(
        id=url,
        title=textwrap.shorten(hit.get("title") or "", 150, placeholder=" …"),
        url=url,
        abstract=textwrap.shorten(hit.get("body") or "", SNIPPET, placeholder=" …"),
        doi=next(iter(identifiers.dois(url)), ""),
    )
