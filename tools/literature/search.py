"""A search from start to end: ask strictly, widen if need be, rank here, and show the best."""

from inquiro.base.errors import ToolError
from inquiro.base.text import counted
from inquiro.tools.literature import arxiv_api, identifiers, openalex, syntax
from inquiro.tools.literature.listing import listing
from inquiro.tools.literature.paper import Paper
from inquiro.tools.literature.query import Query
from inquiro.tools.output import Output

CANDIDATES = 30  # for each request; ranking one by meaning takes tens of milliseconds
MAX_IDS = 10
_ALIKE_TITLES = 200  # a famous title has many imitators
# Added to and taken from a ranking's score, which is about 1 for a very good match.
_CATALOGUE_WEIGHT, _TOO_OLD = 0.3, 0.25
_WIDENED = "The search was widened, so some of these match only in part; check their relevance."
_NOTHING = "Try other words, or fewer limits."


def arxiv(query: Query, newest: bool, count: int, deadline: float | None) -> Output:
    if ids := identifiers.arxiv_ids(query.text):
        return _by_id(ids, deadline)
    if 2 * len(identifiers.dois(query.text)) >= len(query.text.split()) > 0:  # DOIs, not a title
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
    if not _has_words(query):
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
    papers, more, note = list(filter(query.admits, first.papers)), [], ""
    if any(map(query.is_titled, papers)):
        return papers, ""
    try:
        if _too_strict(query, len(papers), 1 if newest else count):
            # By date, a match for any one word would beat every paper on the subject.
            by_date = newest and not query.keywords
            more = arxiv_api.search(query.wide(), CANDIDATES, by_date, deadline).papers
            note = _WIDENED if query.keywords else ""
        elif first.total > len(first.papers) and not newest and query.may_be_a_title:
            alike = arxiv_api.search(query.by_title(), _ALIKE_TITLES, False, deadline).papers
            more = list(filter(query.is_titled, alike))
    except ToolError as error:
        if not papers:
            raise
        return papers, f"The search may be incomplete: {error}"
    more = [paper for paper in more if paper not in papers and query.admits(paper)]
    return papers + more, note if more else ""


def _too_strict(query: Query, found: int, wanted: int) -> bool:
    """Few matches suggest a word too many, unless every word was clearly meant."""
    words, deliberate = len(query.keywords), query.expression.deliberate
    if query.wide() in ("", query.strict()) or not (words > 1 or deliberate or query.authors):
        return False
    return found < (1 if deliberate or words in (1, 2) else wanted)


def _best(query: Query, papers: list[Paper], count: int, by_date: bool) -> tuple[list[Paper], str]:
    """The best papers, and the ranking's note on itself."""
    if by_date or len(papers) < 2:
        return _newest_first(papers)[:count], ""
    # A title may hold a shorter one, so the longest that fits is the exact one.
    titled = sorted(filter(query.is_titled, papers), key=lambda paper: -len(paper.title))
    from inquiro.tools.retrieval.ranking import rank

    texts = [f"{paper.title}\n{paper.abstract}\n{', '.join(paper.authors[:8])}" for paper in papers]
    ranking = rank(query.subject, texts)
    too_old = str(query.year - 1) if query.year else ""

    def score(place: int) -> float:
        # The catalogue knows which words are rare, as a few candidates cannot show. And a paper
        # from well before a year in the query is neither of that year nor about it.
        head_start = _CATALOGUE_WEIGHT / (1 + place / 10)
        return ranking.scores[place] + head_start - _TOO_OLD * (papers[place].date < too_old)

    ordered = (papers[place] for place in sorted(range(len(papers)), key=score, reverse=True))
    return list(dict.fromkeys([*titled, *ordered]))[:count], ranking.note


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
    if not _has_words(query):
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
    return listing(papers, f"{counted(len(papers), 'paper')} from {catalogue}.", notes)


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


def _has_words(query: Query) -> bool:
    return bool(query.keywords or query.title or query.family_names)


def _any_ids(text: str) -> list[str]:
    dois = identifiers.dois(text)
    return [*dois, *identifiers.arxiv_ids(text), *filter(None, [identifiers.openalex_id(text)])]


def _results(papers: list[Paper], catalogue: str, newest: bool, notes: list[str]) -> Output:
    if not papers:
        return listing([], f"No papers on {catalogue} match.", notes)
    summary = (
        f"{counted(len(papers), 'paper')} from {catalogue}, {'newest' if newest else 'best'} first."
    )
    return listing(_newest_first(papers) if newest else papers, summary, notes)


def _newest_first(papers: list[Paper]) -> list[Paper]:
    return sorted(papers, key=lambda paper: paper.date, reverse=True)


def _year_note(query: Query) -> str:
    dated = (
        query.since or query.until or not any(map(syntax.YEAR.fullmatch, syntax.words(query.text)))
    )
    return "" if dated else "A year in the query does not limit the dates; since and until do."
