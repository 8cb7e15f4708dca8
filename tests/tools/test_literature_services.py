"""Pace, cache, failures and OpenAlex. Works that are not recordings are synthetic."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest

from inquiro.base.errors import ConfigurationError
from inquiro.tools import Context, ToolError, run_tool
from inquiro.tools.literature import cache
from tests.support import SHARED
from tests.support.arxiv import Arxiv, feed
from tests.support.server import Response

pytest_plugins = ["tests.support.services"]
pytestmark = pytest.mark.usefixtures("by_keyword")

PAPER = {"id": "2401.00001", "title": "Quasars", "abstract": "They shine."}
FAILURES = {
    "a web page": Response("<html><body>Rate exceeded</body></html>"),
    "plain text": Response("Rate exceeded."),
    "nothing": Response(""),
    "half a feed": Response(feed([PAPER])[:-40]),
    "a count without papers": Response(feed([], total=9)),
    "a bad date": Response(feed([PAPER | {"published": "0000-99-99"}])),
    **{f"HTTP {status}": Response("", status) for status in (403, 406, 429, 500, 503)},
}


def search(query="quasars", context=None, **more):
    return run_tool("search_arxiv", {"query": query, **more}, context)


def journals(**arguments):
    return run_tool("search_openalex", arguments)


def works(*results):
    return Response({"meta": {"count": len(results)}, "results": list(results)})


@pytest.fixture
def sleeps(monkeypatch):
    """The waits that were asked for; none is served."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_is_an_error_and_is_not_cached(arxiv_serving, failure):
    server = arxiv_serving(lambda _: FAILURES[failure])
    with pytest.raises(ToolError, match=r"^arXiv .* Nor could OpenAlex"):
        search()
    assert len(server.requests) == 1
    server.respond = Arxiv([PAPER])
    assert search().sources[0].title == "Quasars"


def test_a_server_that_hangs_is_given_up_before_the_deadline(arxiv_serving):
    release = threading.Event()
    arxiv_serving(lambda _: release.wait() and Response())
    with pytest.raises(ToolError, match="arXiv did not answer"):
        search(context=Context(deadline=time.monotonic() + 0.4))
    release.set()


@pytest.mark.parametrize("status", [406, 429, 503])
def test_openalex_answers_when_arxiv_throttles(arxiv_serving, openalex_serving, status, work):
    arxiv_serving(lambda _: Response("", status))
    server = openalex_serving(
        lambda _: works(work(doi="https://doi.org/10.48550/arxiv.2401.00001"))
    )
    output = search("quasars?", since="2024", until="2024")
    assert (
        f"OpenAlex instead of arXiv, best first. arXiv is throttling requests (HTTP {status})"
        in output.text
    )
    assert output.sources[0].id == "arXiv:2401.00001"
    (seen,) = server.requests
    assert seen.query["search"] == "quasars"
    assert seen.query["filter"] == "from_publication_date:2024-01-01,to_publication_date:2024-12-31"


def test_an_empty_stand_in_is_not_no_papers(arxiv_serving, openalex_serving):
    arxiv_serving(lambda _: Response("", 429))
    openalex_serving(lambda _: works())
    with pytest.raises(ToolError, match="arXiv may have"):
        search()


def test_an_id_is_looked_up_in_openalex_when_arxiv_throttles(arxiv_serving, openalex_serving, work):
    arxiv_serving(lambda _: Response("", 429))
    server = openalex_serving(
        lambda _: Response(work(doi="https://doi.org/10.48550/arxiv.2401.00001"))
    )
    assert "OpenAlex was asked instead" in search("2401.00001v2").text
    assert server.requests[0].path == "/works/https://doi.org/10.48550/arxiv.2401.00001"


def test_the_first_results_are_kept_if_widening_fails(arxiv_serving):
    replies = iter([Response(feed([PAPER])), Response("", 503)])
    arxiv_serving(lambda _: next(replies))
    assert "may be incomplete" in search("distant quasars shine").text


def test_a_long_retry_after_is_obeyed_without_waiting(arxiv_serving, sleeps):
    server = arxiv_serving(lambda _: Response("", 429, {"Retry-After": 120}))
    for message in ("HTTP 429", r"left alone for 1\d\d s"):
        with pytest.raises(ToolError, match=message):
            search()
    assert len(server.requests) == 1
    assert not sleeps


def test_refusals_in_a_row_lead_to_a_cooldown(arxiv_serving, monkeypatch, sleeps):
    server = arxiv_serving(lambda _: Response("", 406))
    monkeypatch.delenv("INQUIRO_ARXIV_INTERVAL")
    for _ in range(6):
        with pytest.raises(ToolError, match="throttling"):
            search()
    assert len(server.requests) == 3


def test_the_default_pace_is_three_seconds_after_the_first(arxiv_serving, monkeypatch, sleeps):
    server = arxiv_serving(Arxiv([PAPER]))
    monkeypatch.delenv("INQUIRO_ARXIV_INTERVAL")
    search("quasars")
    assert not sleeps
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    search("shine")
    search("zebras")
    assert sleeps[-1] == 3
    assert server.requests[0].headers["Accept"] == "application/atom+xml"


def test_the_pace_holds_across_threads_and_processes(arxiv_serving, monkeypatch):
    times, arxiv = [], Arxiv([PAPER])
    arxiv_serving(lambda seen: times.append(time.time()) or arxiv(seen))
    monkeypatch.setenv("INQUIRO_ARXIV_INTERVAL", "0.2")
    code = "from inquiro.tools import run_tool; run_tool('search_arxiv', {'query': '%s'})"
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(subprocess.run, [sys.executable, "-c", code % word], check=True)
            for word in ("one", "two")
        ]
        jobs += [pool.submit(search, word) for word in ("three", "four", "five")]
    assert all(job.result() for job in jobs)
    assert len(times) == 5
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.2


def test_a_bad_interval_is_named(monkeypatch):
    monkeypatch.setenv("INQUIRO_ARXIV_INTERVAL", "fast")
    with pytest.raises(ConfigurationError, match="INQUIRO_ARXIV_INTERVAL"):
        search()


def cached_files():
    return list(Path(os.environ["INQUIRO_HOME"], "cache", "literature").iterdir())


@pytest.mark.parametrize("spoil", [lambda p: os.utime(p, (0, 0)), lambda p: p.write_text("{")])
def test_the_cache_serves_until_it_expires_or_is_damaged(arxiv_serving, spoil):
    server = arxiv_serving(Arxiv([PAPER]))
    assert search() == search()
    assert len(server.requests) == 1
    for path in cached_files():
        spoil(path)
    assert search().sources
    assert len(server.requests) == 2


def test_the_cache_is_keyed_by_address(arxiv_serving):
    for title in ("Quasars here", "Quasars there"):
        arxiv_serving(Arxiv([PAPER | {"title": title}]))
        assert search("2401.00001").sources[0].title == search().sources[0].title == title


def test_the_cache_is_bounded(arxiv_serving, monkeypatch):
    arxiv_serving(Arxiv([PAPER]))
    monkeypatch.setattr(cache, "MAX_ENTRIES", 3)
    for number in range(6):
        search(f"word{number}")
    assert len(cached_files()) == 3


def test_journals_are_searched_and_a_retraction_is_marked(openalex_serving, work):
    retracted = work(
        doi="https://doi.org/10.1000/B", title="Other <i>quasars</i>", is_retracted=True
    )
    openalex_serving(lambda _: works(retracted, work()))
    output = journals(query="Distant quasars")
    first, second = output.sources
    assert (first.id, first.venue, first.retracted) == ("doi:10.1000/a", "A Journal", False)
    assert first.passage == "Far quasars are far away."
    assert second.retracted
    assert "RETRACTED: [doi:10.1000/b] Other quasars" in output.text
    assert "doi:10.1000/b is RETRACTED" in output.finding
    assert "cited by 12" in output.evidence


def test_a_search_of_journals_is_widened(openalex_serving, work):
    openalex_serving(lambda seen: works(*[work()] * (" OR " in seen.query["search"])))
    assert "widened" in journals(query="quasars nonsense").text


def test_a_search_of_journals_needs_words():
    with pytest.raises(ToolError, match="Give some words"):
        journals(query="?!")


def test_a_work_with_nothing_but_an_id(openalex_serving, work):
    openalex_serving(
        lambda _: Response(dict.fromkeys(work()) | {"id": "https://openalex.org/W1001"})
    )
    assert journals(query="W1001").sources[0].id == "https://openalex.org/W1001"


def test_who_cites_a_paper(openalex_serving, work):
    citing = work(id="https://openalex.org/W2002", doi="https://doi.org/10.1000/c")
    server = openalex_serving(
        lambda seen: works(citing) if seen.path == "/works" else Response(work())
    )
    output = journals(cites="https://doi.org/10.1000/A.")
    assert [source.id for source in output.sources] == ["doi:10.1000/a", "doi:10.1000/c"]
    assert server.requests[0].path == "/works/https://doi.org/10.1000/a"
    assert server.requests[1].query["filter"] == "cites:W1001"
    assert server.requests[1].query["sort"] == "cited_by_count:desc"


def test_a_preprint_is_marked_when_its_journal_version_is_retracted(
    arxiv_serving, openalex_serving, work
):
    arxiv_serving(Arxiv([PAPER | {"doi": "10.1000/A"}]))
    assert "Retractions were not checked" in search().text
    openalex_serving(lambda _: works(work(is_retracted=True)))
    for output in (search(), search("2401.00001"), run_tool("read_paper", {"id": "2401.00001"})):
        assert output.sources[0].retracted
        assert "RETRACTED: [arXiv:2401.00001]" in output.text


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response("", 429), "midnight UTC"),
        (Response("", 500), "HTTP 500"),
        (Response("", 404), "HTTP 404"),
        (Response("<html>"), "other than JSON"),
        (Response({"error": "no"}), "other than papers"),
        (Response({"results": [7]}), "other than papers"),
    ],
)
def test_openalex_failures(openalex_serving, response, message):
    openalex_serving(lambda _: response)
    with pytest.raises(ToolError, match=message):
        journals(query="quasars")


def test_the_key_goes_only_in_a_header(openalex_serving, monkeypatch, work):
    monkeypatch.setenv("OPENALEX_API_KEY", "s3cret")
    server = openalex_serving(lambda _: works(work()))
    assert "s3cret" not in repr(journals(query="quasars"))
    assert server.requests[0].headers["Authorization"] == "Bearer s3cret"
    assert "s3cret" not in str(server.requests[0].query)
    assert not any("s3cret" in path.read_text() for path in cached_files())
    server.respond = lambda _: Response({"message": "s3cret is wrong"}, 401)
    for key in ("s3cret", "s3cret\nmore"):
        monkeypatch.setenv("OPENALEX_API_KEY", key)
        with pytest.raises(ToolError, match="OPENALEX_API_KEY") as raised:
            journals(query="planets")
        assert "s3cret" not in str(raised.value)


def recorded(name, status=200):
    return lambda _: Response((SHARED / "recordings" / "openalex" / name).read_bytes(), status)


@pytest.mark.shared
def test_the_recorded_work(openalex_serving):
    openalex_serving(recorded("work.json"))
    output = journals(query="10.1016/j.xgen.2025.100814")
    (source,) = output.sources
    assert (source.id, source.venue) == ("doi:10.1016/j.xgen.2025.100814", "Cell Genomics")
    assert (source.authors[0], source.date) == ("Michael Herger", "2025-03-01")
    assert "cited by 3" in output.text
    assert "has no abstract" in run_tool("read_paper", {"id": source.id}).text


@pytest.mark.shared
def test_the_recorded_unknown_doi(openalex_serving):
    openalex_serving(recorded("error_404.html", 404))
    with pytest.raises(ToolError, match=r"Not found on OpenAlex: 10\.1000/none"):
        journals(query="doi:10.1000/none")
