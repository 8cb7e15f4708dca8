"""Searching the web and reading its pages."""

from inquiro.tools.context import Context
from inquiro.tools.output import Output
from inquiro.tools.tool import tool


@tool(read_only=True)
def search_web(context: Context, query: str) -> Output:
    """Search the web, for what papers do not cover. Returns titles, URLs and snippets."""
    from inquiro.tools.web.search import search

    return search(query, context)


@tool(read_only=True)
def read_page(context: Context, url: str, question: str | None = None, part: int = 1) -> Output:
    """Read a web page or PDF. Give the URL exactly as the user or a result did.

    With a question, returns the passages that answer it.
    """
    from inquiro.tools.web.page import read

    return read(url.strip(), question or "", part, context)
