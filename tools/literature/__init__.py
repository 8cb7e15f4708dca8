"""Finding and reading papers."""

from typing import Annotated, Literal

from pydantic import Field

from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.tool import tool

Count = Annotated[int, Field(ge=1, le=10)]


@tool(read_only=True)
def search_arxiv(
    context: Context,
    query: str,
    since: str | None = None,
    until: str | None = None,
    author: str | None = None,
    category: str | None = None,
    sort: Literal["relevance", "newest"] = "relevance",
    count: Count = 5,
) -> Output:
    """Search arXiv. Returns the best papers, with ids, authors, dates and abstracts.

    Args:
        query: Topic words in English, a title, or arXiv ids. No dates. May be empty with author.
        since: Earliest submission, inclusive: YYYY-MM-DD or YYYY.
        until: Latest submission, inclusive.
        category: Such as cs.CL or astro-ph.
    """
    from inquiro.tools.literature import search
    from inquiro.tools.literature.query import parse

    wanted = parse(query, since, until, author, category)
    return search.arxiv(wanted, sort == "newest", count, context.deadline)


@tool(read_only=True)
def search_openalex(
    context: Context,
    query: str = "",
    cites: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Output:
    """Search journals of every field. Gives DOIs, citation counts and retractions.

    Args:
        query: Topic words, a title, or DOIs.
        cites: A DOI or arXiv id: list the papers that cite it.
        since: Inclusive, like until: YYYY-MM-DD or YYYY.
    """
    from inquiro.tools.literature import search
    from inquiro.tools.literature.query import parse

    return search.journals(parse(query, since, until), cites or "", context.deadline)


@tool(read_only=True)
def read_paper(
    context: Context,
    id: str,
    question: str | None = None,
    section: str | None = None,
    part: int = 1,
) -> Output:
    """Read a paper: its abstract, or from its full text if given a question or section.

    Args:
        id: arXiv id or DOI.
        question: Returns the passages that answer it.
        section: A heading, its number, "page 3" or "all".
    """
    from inquiro.tools.literature.reading import read

    return read(id.strip(), question or "", section or "", part, context)
