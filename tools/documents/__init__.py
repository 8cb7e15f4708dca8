"""Search in the user's own PDFs, Markdown, text and LaTeX."""

from typing import Annotated

from pydantic import Field

from inquiro.base.errors import ToolError
from inquiro.base.text import counted
from inquiro.tools.attachments import Attachment
from inquiro.tools.context import Context
from inquiro.tools.output import Output, Source
from inquiro.tools.tool import tool

_MOST_PROBLEMS = 20  # named in the text; `data` has them all


@tool(read_only=True, timeout=300, applies=lambda context: bool(context.attached("document")))
def search_documents(
    query: str, context: Context, file: str = "", n: Annotated[int, Field(gt=0, lt=16)] = 5
) -> Output:
    """Find the n passages of the user's attached documents that best answer a query, with file and
    page. Give file to search only one."""
    from inquiro.tools.documents.library import search

    if not query.strip():
        raise ToolError("The query is empty. Say what to look for.")
    found = search(query, n, _chosen(file, context), context.deadline)
    problems = [f"{label}: {problem}" for label, problem in found.problems][:_MOST_PROBLEMS]
    if more := len(found.problems) - len(problems):
        problems.append(f"And {more} more files.")
    if not found.searched:
        raise ToolError("\n".join(["No document could be searched.", *problems]))
    documents = counted(found.searched, "document")
    summary = f"{'The closest passages' if found.sources else 'No passage matches'} in {documents}."
    if problems:
        summary += f" Not read in full: {_labels([label for label, _ in found.problems])}."
    finding = f"{summary} {found.note}".strip()
    return Output(
        "\n\n".join(["\n".join([finding, *problems]), *map(_shown, found.sources)]),
        {
            "passages": [
                {"file": s.id, "place": s.place, "text": s.passage} for s in found.sources
            ],
            "searched": found.searched,
            "problems": [{"file": label, "problem": text} for label, text in found.problems],
            "note": found.note,
        },
        sources=found.sources,
        finding=finding,
        outside=True,
    )


def _chosen(name: str, context: Context) -> list[Attachment]:
    documents = context.attached("document")
    if not documents:
        raise ToolError("No document is attached. Attach PDF, Markdown, text or LaTeX files.")
    if not name:
        return documents
    if (file := context.file(name)) is None or file not in documents:
        labels = _labels([document.label for document in documents], _MOST_PROBLEMS)
        raise ToolError(f"There is no document {name!r}. Attached: {labels}.")
    return [file]


def _labels(labels: list[str], most: int = 3) -> str:
    return ", ".join(labels[:most]) + f" and {len(labels) - most} more" * (len(labels) > most)


def _shown(source: Source) -> str:
    return f"[{source.id}, {source.place}]\n{source.passage}"
