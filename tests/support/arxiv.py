"""A loopback arXiv that really evaluates queries, so that a bad query finds the wrong papers.

    with serve(Arxiv([{"id": "2401.00001", "title": "...", "abstract": "..."}])) as server:
        os.environ.update(environment(server))

A paper needs `id`, `title` and `abstract`. It may have `published` (ISO), `authors`, `categories`,
`version`, `comment`, `doi`, `journal_ref`, and a full text as `html` or `pdf`.

As on arXiv, bare words are joined by OR, a field covers one term, words are stemmed, an unknown id
is left out, and a malformed request gets 400 with an entry titled Error. Relevance is BM25.
"""

import re
import sqlite3
import threading
from xml.sax.saxutils import escape, quoteattr

from tests.support.server import Response

_COLUMNS = {"ti": "title", "abs": "abstract", "au": "authors", "co": "comment", "jr": "journal_ref"}
_TOKEN = re.compile(r'[()]|(?:\w+:)?(?:"[^"]*"|\[[^\]]*\])|[^\s()]+')
_ID = re.compile(r"(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(v\d+)?")
_OPERATORS = ("AND", "OR", "ANDNOT")
_DEFAULTS = {
    "published": "2020-01-01",
    "authors": ["A. Author"],
    "categories": ["physics.gen-ph"],
    "version": 1,
    "comment": "",
    "doi": "",
    "journal_ref": "",
}


class BadRequestError(Exception):
    pass


def environment(server):
    """Settings that send every request for papers to this server, with no wait between them."""
    return {
        "INQUIRO_ARXIV_URL": f"{server.url}/api/query",
        "INQUIRO_ARXIV_FULLTEXT_URL": server.url,
        "INQUIRO_ARXIV_INTERVAL": "0",
        "INQUIRO_OPENALEX_URL": f"{server.url}/openalex",  # which is always unavailable
    }


class Arxiv:
    """Give this to `tests.support.server.serve`."""

    def __init__(self, papers):
        self.papers = [_DEFAULTS | paper for paper in papers]
        self._by_id = {paper["id"]: row for row, paper in enumerate(self.papers)}
        self._lock = threading.Lock()
        self._index = sqlite3.connect(":memory:", check_same_thread=False)
        columns = ", ".join(_COLUMNS.values())
        self._index.execute(f"CREATE VIRTUAL TABLE papers USING fts5({columns}, tokenize=porter)")
        self._index.executemany(
            f"INSERT INTO papers(rowid, {columns}) VALUES (?, ?, ?, ?, ?, ?)",
            (
                # The word between authors keeps a phrase from spanning two names.
                (
                    row,
                    p["title"],
                    p["abstract"],
                    " 0x0 ".join(p["authors"]),
                    p["comment"],
                    p["journal_ref"],
                )
                for row, p in enumerate(self.papers)
            ),
        )

    def __del__(self):
        self._index.close()

    def __call__(self, seen):
        if seen.path.startswith("/openalex"):
            return Response("", 503)
        if found := re.fullmatch(rf"/(html|pdf)/{_ID.pattern}", seen.path):
            row = self._by_id.get(found[2])
            body = None if row is None else self.papers[row].get(found[1])
            kind = "application/pdf" if found[1] == "pdf" else "text/html; charset=utf-8"
            return Response(body, 200, {"Content-Type": kind}) if body else Response("No", 404)
        try:
            ids = list(filter(None, seen.query.get("id_list", "").split(",")))
            papers = self.search(seen.query.get("search_query", ""), ids)
        except BadRequestError as error:
            entry = _elements(id="https://arxiv.org/api/errors#bad", title="Error", summary=error)
            return Response(_feed(f"<entry>{entry}</entry>", 1), 400)
        if seen.query.get("sortBy", "relevance") != "relevance":
            newest = seen.query.get("sortOrder") != "ascending"
            papers.sort(key=lambda paper: paper["published"], reverse=newest)
        start, size = int(seen.query.get("start", 0)), int(seen.query.get("max_results", 10))
        body = feed(papers[start : start + size], len(papers))
        return Response(body, headers={"Content-Type": "application/atom+xml"})

    def search(self, query, ids=()):
        """The papers that match, most relevant first."""
        if bad := [id for id in ids if not _ID.fullmatch(id)]:
            raise BadRequestError(f"incorrect id format for {bad[0]}")
        rows = [row for id in ids if (row := self._by_id.get(_ID.match(id)[1])) is not None]
        if query:
            tokens = _TOKEN.findall(query)[::-1]
            scores = self._expression(tokens)
            if tokens:
                raise BadRequestError("unbalanced parentheses")
            ranked = sorted(scores, key=lambda row: (-scores[row], row))
            rows = [row for row in ranked if not ids or row in rows]
        return [self.papers[row] for row in rows]

    def _expression(self, tokens):
        """Scores by row. Operators apply from left to right."""
        left = self._operand(tokens)
        while tokens and tokens[-1] != ")":
            operator = tokens.pop() if tokens[-1] in _OPERATORS else "OR"
            right = self._operand(tokens)
            if operator == "ANDNOT":
                left = {row: left[row] for row in left.keys() - right.keys()}
            else:
                rows = left.keys() & right.keys() if operator == "AND" else left.keys() | right
                left = {row: left.get(row, 0) + right.get(row, 0) for row in rows}
        return left

    def _operand(self, tokens):
        if not tokens or (token := tokens.pop()) in (*_OPERATORS, ")"):
            raise BadRequestError("a term is missing")
        if token != "(":
            field, text = re.fullmatch(
                r"(?:(ti|abs|au|co|jr|rn|cat|all|submittedDate):)?(.*)", token, re.S
            ).groups()
            return self._term(field or "all", text)
        scores = self._expression(tokens)
        if not tokens:
            raise BadRequestError("unbalanced parentheses")
        tokens.pop()
        return scores

    def _term(self, field, text):
        if field == "submittedDate":
            if not (span := re.fullmatch(r"\[(\d{12}) TO (\d{12})\]", text)):
                raise BadRequestError("malformed date range")
            stamps = (re.sub(r"\D", "", _time(paper))[:12] for paper in self.papers)
            return {row: 0 for row, stamp in enumerate(stamps) if span[1] <= stamp <= span[2]}
        if field == "cat":
            return {row: 0 for row, paper in enumerate(self.papers) if text in paper["categories"]}
        match = '"{}"'.format(text.replace('"', " ").replace("\0", " "))
        with self._lock:
            return dict(
                self._index.execute(
                    "SELECT rowid, -bm25(papers) FROM papers WHERE papers MATCH ?",
                    (f"{_COLUMNS[field]}: {match}" if field in _COLUMNS else match,),
                )
            )


def feed(papers, total=None):
    """An Atom feed of papers, laid out as arXiv's."""
    entries = "".join(_entry(_DEFAULTS | paper) for paper in papers)
    return _feed(entries, len(papers) if total is None else total)


def _feed(entries, total):
    return (
        '<?xml version="1.0" encoding="UTF-8"?><feed xmlns="http://www.w3.org/2005/Atom" '
        'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/" '
        'xmlns:arxiv="http://arxiv.org/schemas/atom">'
        f"<opensearch:totalResults>{total}</opensearch:totalResults>{entries}</feed>"
    )


def _entry(paper):
    id = f"{paper['id']}v{paper['version']}"
    parts = [
        _elements(id=f"http://arxiv.org/abs/{id}", title=paper["title"], summary=paper["abstract"]),
        _elements(published=_time(paper), updated=_time(paper)),
        f'<link href="https://arxiv.org/pdf/{id}" rel="related" title="pdf"/>',
        _elements(**{f"arxiv:{name}": paper[name] for name in ("comment", "doi", "journal_ref")}),
        *(f"<author>{_elements(name=name)}</author>" for name in paper["authors"]),
        *(f"<category term={quoteattr(name)}/>" for name in paper["categories"]),
    ]
    return f"<entry>{''.join(parts)}</entry>"


def _elements(**values):
    return "".join(f"<{tag}>{escape(str(text))}</{tag}>" for tag, text in values.items() if text)


def _time(paper):
    """A bare date stands for noon."""
    return f"{paper['published'][:10]}T{paper['published'][11:19] or '12:00:00'}Z"
