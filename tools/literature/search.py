"""A search from start to end: ask strictly, widen if need be, rank here, and show the best."""

from inquiro.base.errors import ToolError
from inquiro.tools.literature import arxiv_api, identifiers, openalex, syntax
from inquiro.tools.literature.listing import listing
from inquiro.tools.literature.paper import Paper
from inquiro.tools.literature.query import Query
from inquiro.tools.output import Output

CANDIDATES = 30  # for each request; ranking one by meaning takes tens of milliseconds
MAX_IDS = 10
_TOO_OLD = 0.25  # taken from a score, which is about 1 for a very good match
_WIDENED = "The search was widened, so some of these match only in part; check their relevance."
_NOTHING = "Try other words, or fewer limits."


def arxiv(query: Query, newest: bool, count: int, deadline: float | None) -> Output:
    if ids := identifiers.arxiv_ids(query.text):
        return _by_id(ids, deadline)
    if identifiers.dois(query.text):
        return journals(query, "", deadline)
    if not query.strict():
        raise ToolError("Give some words to search for, an author or a category.")
    newest = newest or not query.subject
    try:
        candidates, note = _candidates(query, newest, count, deadline)
    except arxiv_api.RefusedError:
        raise
    except ToolError as error:
        return _instead_of_arxiv(query, newest, count, error, deadline)
    papers, ranked = _best(query, candidates, count, by_date=newest and note != _WIDENED)
    arxiv_api.remember(papers)
    papers, checked = openalex.mark_retracted(papers, deadline)
    notes = [note if papers else _NOTHING, ranked, checked, _year_note(query)]
    return _results(papers, "arXiv", newest, notes)


def journals(query: Query, cites: str, deadline: float | None) -> Output:
    if cites.strip():
        return _citing(cites, query, deadline)
    if ids := _any_ids(query.text):
        return _by_id(ids, deadline, ask_arxiv=False)
    if not query.subject.strip():
        raise ToolError("Give some words or a DOI as the query, or a paper as cites.")
    papers, notes = _from_openalex(query, False, 5, deadline)
    return _results(papers, "OpenAlex", False, notes if papers else [_NOTHING])


def find(text: str, deadline: float | None) -> tuple[Paper, list[str]]:
    """The one paper that an id or a DOI names, and notes on how it was found."""
    if len(ids := _any_ids(text)) != 1:
        raise ToolError("Give one arXiv id or DOI. To find a paper by its title, search for it.")
    papers, _, notes = _lookup(ids, deadline, ask_arxiv=not identifiers.dois(text))
    return papers[0], notes


def _candidates(
    query: Query, newest: bool, count: int, deadline: float | None
) -> tuple[list[Paper], str]:
    """Papers from at most two requests, and a note if they are not simply the matches."""
    first = arxiv_api.search(query.strict(), CANDIDATES, newest, deadline)
    papers = list(filter(query.admits, first.papers))
    if any(map(query.is_titled, papers)):
        return papers, ""
    # Few matches suggest a word too many, unless every word was clearly meant.
    loose = not (newest or query.expression.deliberate) and len(query.keywords) not in (1, 2)
    widen = len(papers) < (count if loose or not query.subject else 1)
    if widen and (len(query.keywords) > 1 or query.authors or query.expression.deliberate):
        second, newest = query.wide(), newest and not query.keywords
    elif first.total > len(first.papers) and not newest and query.may_be_a_title:
        second, widen = query.by_title(), False
    else:
        return papers, ""
    if second in ("", query.strict()):
        return papers, ""
    try:
        more = arxiv_api.search(second, CANDIDATES, newest, deadline).papers
    except ToolError as error:
        if not papers:
            raise
        return papers, f"The search may be incomplete: {error}"
    known = {paper.id for paper in papers}
    more = [paper for paper in more if paper.id not in known and query.admits(paper)]
    return papers + more, _WIDENED if widen and more and query.keywords else ""


def _best(query: Query, papers: list[Paper], count: int, by_date: bool) -> tuple[list[Paper], str]:
    if by_date:
        return _newest_first(papers)[:count], ""
    if len(papers) < 2:
        return papers, ""
    from inquiro.tools.retrieval.ranking import rank

    texts = [f"{paper.title}\n{paper.abstract}\n{', '.join(paper.authors[:8])}" for paper in papers]
    ranking = rank(query.subject, texts)
    # A paper from well before a year in the query is neither of that year nor about it.
    too_old = str(query.year - 1) if query.year else ""
    scores = {
        paper: score - _TOO_OLD * (paper.date < too_old)
        for paper, score in zip(papers, ranking.scores, strict=True)
    }
    ordered = sorted(papers, key=lambda paper: -scores[paper])
    # A title may hold a shorter one, so the longest that fits is the exact one.
    titled = sorted(filter(query.is_titled, ordered), key=lambda paper: -len(paper.title))
    return [*titled, *(paper for paper in ordered if paper not in titled)][:count], ranking.note


def _from_openalex(
    query: Query, newest: bool, count: int, deadline: float | None
) -> tuple[list[Paper], list[str]]:
    order = {"sort": "publication_date:desc"} if newest else {}
    page = openalex.search(query, CANDIDATES, deadline, **order)
    unique = {paper.id: paper for paper in page.papers if query.admits(paper)}
    papers, ranked = _best(query, list(unique.values()), count, by_date=newest)
    return papers, ["" if page.total else _WIDENED, ranked, _year_note(query)]


def _instead_of_arxiv(
    query: Query, newest: bool, count: int, failure: ToolError, deadline: float | None
) -> Output:
    if not (query.keywords or query.title or query.authors):
        raise failure
    try:
        papers, notes = _from_openalex(query, newest, count, deadline)
    except ToolError as error:
        raise ToolError(f"{failure} Nor could OpenAlex stand in: {error}") from None
    if not papers:
        raise ToolError(f"{failure} OpenAlex had no match, but arXiv may have; try again later.")
    if query.categories or query.expression.deliberate:
        notes.append("Categories, fields and operators were not applied.")
    return _results(papers, "OpenAlex instead of arXiv", newest, [str(failure), *notes])


def _citing(cites: str, query: Query, deadline: float | None) -> Output:
    if len(ids := _any_ids(cites)) != 1:
        raise ToolError("cites must be one DOI or arXiv id.")
    (cited,), _, _ = _lookup(ids, deadline, ask_arxiv=False)
    page = openalex.search(query, 5, deadline, cites=cited.openalex_id, sort="cited_by_count:desc")
    limited = " and match the search" * bool(query.text or query.since or query.until)
    summary = (
        f"OpenAlex knows {page.total} works that cite the first paper here{limited}. "
        "The most cited of them follow it."
    )
    return listing([cited, *page.papers[:5]], summary)


def _by_id(ids: list[str], deadline: float | None, ask_arxiv: bool = True) -> Output:
    papers, catalogue, notes = _lookup(ids, deadline, ask_arxiv)
    return listing(papers, f"{_counted(papers)} from {catalogue}.", notes)


def _lookup(
    ids: list[str], deadline: float | None, ask_arxiv: bool
) -> tuple[list[Paper], str, list[str]]:
    """The papers, which catalogue answered, and notes. Raises unless there is at least one."""
    if len(ids) > MAX_IDS:
        raise ToolError(f"Give at most {MAX_IDS} ids at a time.")
    catalogue, failure, found = "OpenAlex", "", {}
    if ask_arxiv and not identifiers.openalex_id(ids[0]):
        try:
            catalogue, found = "arXiv", arxiv_api.lookup(ids, deadline)
        except arxiv_api.RefusedError:
            raise
        except ToolError as error:
            failure = f"{error} OpenAlex was asked instead."
    if catalogue == "OpenAlex":
        try:
            found = {id: paper for id in ids if (paper := openalex.lookup(id, deadline))}
        except ToolError as error:
            raise ToolError(f"{failure} {error}".strip()) from None
    missing = ", ".join(id for id in ids if id not in found)
    notes = [failure, missing and f"Not found on {catalogue}: {missing}."]
    if not found:
        raise ToolError(" ".join(notes).strip())
    papers, checked = openalex.mark_retracted(found.values(), deadline)
    return papers, catalogue, [*notes, checked]


def _any_ids(text: str) -> list[str]:
    dois = identifiers.dois(text)
    return [*dois, *identifiers.arxiv_ids(text), *filter(None, [identifiers.openalex_id(text)])]


def _results(papers: list[Paper], catalogue: str, newest: bool, notes: list[str]) -> Output:
    if not papers:
        return listing([], f"No papers on {catalogue} match.", notes)
    summary = f"{_counted(papers)} from {catalogue}, {'newest' if newest else 'best'} first."
    return listing(_newest_first(papers) if newest else papers, summary, notes)


def _newest_first(papers: list[Paper]) -> list[Paper]:
    return sorted(papers, key=lambda paper: paper.date, reverse=True)


def _counted(papers: list[Paper]) -> str:
    return f"{len(papers)} paper{'s' * (len(papers) != 1)}"


def _year_note(query: Query) -> str:
    dated = (
        query.since or query.until or not any(map(syntax.YEAR.fullmatch, syntax.words(query.text)))
    )
    return "" if dated else "A year in the query does not limit the dates; since and until do."
