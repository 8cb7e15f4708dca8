"""`search_arxiv`, against a loopback arXiv that evaluates its queries. The papers are synthetic."""

import json
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from inquiro.tools import Registry, ToolError, run_tool
from tests.benchmarks.literature import raw, scifact
from tests.support import SHARED
from tests.support.arxiv import Arxiv
from tests.support.server import Response

pytest_plugins = ["tests.support.services"]
pytestmark = pytest.mark.usefixtures("by_keyword")


def paper(id, title, abstract="Nothing more is said.", **more):
    return {"id": id, "title": title, "abstract": abstract, **more}


PAPERS = [
    paper("1901.00001", "Quasar microlensing by stars", published="2019-01-05"),
    paper("2301.00002", "Microlensing of a lensed quasar", published="2023-12-31T23:59:00"),
    paper("2401.00003", "A quasar catalogue", published="2024-01-01T00:00:00"),
    paper(
        "2402.00004", "Microlensing by planets", published="2024-02-29", categories=["astro-ph.EP"]
    ),
    paper("2403.00005", "Time-varying planets", categories=["cs.CL"], authors=["Bo K. Müller"]),
    paper("2403.00006", "Planets again", authors=["Ann Müller", "C. Colleague"]),
    paper("astro-ph/0301007", "Old planets", published="2003-01-01", categories=["astro-ph"]),
    paper("2404.00008", "Cold fusion", comment="This paper has been withdrawn by the author"),
]


@pytest.fixture
def arxiv(arxiv_serving):
    return arxiv_serving(Arxiv(PAPERS))


def search(query, **more):
    return run_tool("search_arxiv", {"query": query, **more})


def ids(query, **more):
    return [source.id.removeprefix("arXiv:") for source in search(query, **more).sources]


def test_the_loopback_joins_bare_words_with_or():
    assert len(Arxiv(PAPERS).search("quasar microlensing")) == 4


def test_both_words_are_required(arxiv):
    assert ids("quasar microlensing", sort="newest") == ["2301.00002", "1901.00001"]
    assert sorted(ids("quasar microlensing")) == ["1901.00001", "2301.00002"]
    assert len(arxiv.requests) == 2


@pytest.mark.parametrize(
    ("query", "more", "expected"),
    [
        ("quasar", {"since": "2024-01-01"}, "2401.00003"),
        ("quasar", {"since": "2020", "until": "2023"}, "2301.00002"),
        ("quasar", {"since": "2023-12-31", "until": "2023-12-31"}, "2301.00002"),
        ("microlensing", {"since": "2024-02", "until": "2024-02"}, "2402.00004"),
        ("quasar", {"until": "2019-06-01T00:00:00Z", "since": ""}, "1901.00001"),
        ("quasar AND submittedDate:[202401010000 TO 202412312359]", {}, "2401.00003"),
        ("planets", {"category": "CS.cl"}, "2403.00005"),
        ("planets", {"category": "astro-ph"}, "2402.00004 astro-ph/0301007"),
        ("planets cat:cs.CL", {}, "2403.00005"),
        ("", {"category": "cs"}, "2403.00005"),
        ("planets", {"author": "Müller et al."}, "2403.00005 2403.00006"),
        ("planets", {"author": "Bo Müller"}, "2403.00005"),
        ("", {"author": "Müller, Ann"}, "2403.00006"),
        ("", {"author": "Carl Colleague"}, "2403.00006"),
        ("au:colleague", {}, "2403.00006"),
        ("time-varying", {}, "2403.00005"),
        ("“quasar microlensing”", {}, "1901.00001"),
        ("ti:(quasar catalogue)", {}, "2401.00003"),
        ("microlensing NOT quasar", {}, "2402.00004"),
        ("quasar AND NOT (stars OR lensed)", {}, "2401.00003"),
        ("quasar catalogue OR old planets", {}, "2401.00003 astro-ph/0301007"),
        ("Find recent papers on the quasar's catalogue (2024", {}, "2401.00003"),
    ],
)
def test_what_is_asked_for_is_what_is_found(arxiv, query, more, expected):
    assert sorted(ids(query, **more)) == expected.split()
    assert len(arxiv.requests) <= 2


def test_a_query_that_is_too_strict_is_widened_within_its_limits(arxiv):
    output = search("quasar microlensing stars nonsense", until="2023")
    assert [source.id for source in output.sources] == ["arXiv:1901.00001", "arXiv:2301.00002"]
    assert "widened" in output.text
    assert len(arxiv.requests) == 2


def test_a_widened_search_for_the_newest_is_still_about_the_subject(arxiv):
    assert ids("quasar stars nonsense", sort="newest", count=1) == ["1901.00001"]


def test_finding_nothing_does_not_repeat_the_query(arxiv):
    output = search("zebra Nobody 1999 0.0314")
    assert output.text.startswith("No papers on arXiv match.")
    assert not output.sources
    assert not re.search("zebra|Nobody|1999|0314", output.text + json.dumps(output.data))


@pytest.mark.parametrize(
    "written",
    [
        "http://arxiv.org/abs/astro-ph/0301007v1",
        "https://arxiv.org/pdf/astro-ph/0301007.pdf",
        "arXiv:astro-ph.EP/0301007",
        "https://doi.org/10.48550/arXiv.astro-ph/0301007",
        "the paper astro-ph/0301007.",
    ],
)
def test_an_old_id_keeps_its_archive(arxiv, written):
    for _ in ("from arXiv", "from the cache"):
        (source,) = search(written).sources
        assert source.id == "arXiv:astro-ph/0301007"
        assert source.url == "https://arxiv.org/abs/astro-ph/0301007"
    assert len(arxiv.requests) == 1


def test_a_missing_id_is_named_but_is_no_evidence(arxiv):
    output = search("2401.99999, 2401.00003")
    assert [source.title for source in output.sources] == ["A quasar catalogue"]
    assert "Not found on arXiv: 2401.99999" in output.text
    assert "99999" not in output.evidence
    with pytest.raises(ToolError, match=r"Not found on arXiv: 2401\.99999"):
        search("2401.99999")


def test_a_number_among_words_is_not_taken_for_an_id(arxiv):
    assert ids("quasar catalogue 1206.5000")[0] == "2401.00003"


def test_a_withdrawn_paper_is_marked(arxiv):
    output = search("cold fusion")
    assert output.sources[0].retracted
    assert "RETRACTED: [arXiv:2404.00008]" in output.text
    assert "RETRACTED" in output.finding


@pytest.mark.parametrize(
    ("fields", "withdrawn"),
    [
        ({"comment": "Withdrawn due to an error"}, True),
        ({"comment": "9 pages. The paper is withdrawn."}, True),
        ({"abstract": "This article has been withdrawn"}, True),
        ({"comment": "This paper was withdrawn from a conference"}, False),
        ({"comment": "Replaces the withdrawn first version"}, False),
        ({"abstract": "Retracted papers are still cited after the paper is retracted."}, False),
    ],
)
def test_what_counts_as_withdrawn(arxiv_serving, fields, withdrawn):
    arxiv_serving(Arxiv([paper("2401.00001", "Errors") | fields]))
    assert search("errors").sources[0].retracted == withdrawn


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": " ?! "}, "Give some words"),
        ({"query": "a", "since": "last year"}, "since must be a real date"),
        ({"query": "a", "until": "2023-02-30"}, "until must be a real date"),
        ({"query": "a", "since": "2024", "until": "2023"}, "since is later than until"),
        ({"query": "a", "category": "cs.ML"}, "no arXiv category.*cs.LG"),
        ({"query": "a", "category": "machine learning"}, "no arXiv category.*astro-ph"),
        ({"query": "word " * 300}, "too long"),
        ({"query": "(" * 500 + "a"}, "too long"),
        ({"query": " ".join(f"2401.{n:05}" for n in range(11))}, "at most 10"),
    ],
)
def test_bad_arguments_are_refused_before_any_request(arxiv, arguments, message):
    with pytest.raises(ToolError, match=message):
        run_tool("search_arxiv", arguments)
    assert not arxiv.requests


def test_any_text_makes_a_query_that_arxiv_accepts_and_that_keeps_its_dates(arxiv):
    pieces = [*'()"[]:-+*\\&#%~\0', "AND", "OR", "NOT", "ANDNOT", "ti:", "au:", "é", "量子", "2024"]
    pieces += ["quasar", "planets", "the", "x-ray", "'s", "submittedDate:", "İ", "½", "_"]
    choose = random.Random(0)
    for _ in range(80):
        text = "".join(choose.choice(pieces) + choose.choice(["", " "]) for _ in range(8))
        try:
            search(text, since="2024")
        except ToolError as error:
            assert "Give some words" in str(error), text
    assert len(arxiv.requests) > 50
    for seen in arxiv.requests:
        assert all(
            p["published"] > "2024" for p in Arxiv(PAPERS).search(seen.query["search_query"])
        )


def test_a_famous_title_is_found_in_a_crowd_with_all_its_authors(arxiv_serving):
    authors = [f"{letter}. Author" for letter in "ABCDEFGH"]
    crowd = [
        paper(f"2401.{n:05}", f"Attention is all you need {n}", "Attention is all you need. " * 3)
        for n in range(100)
    ]
    real = paper("1706.00001", "Attention Is All You Need", "A model. " * 99, authors=authors)
    arxiv_serving(Arxiv([*crowd, real]))
    for query in ("attention is all you need", 'who wrote "Attention Is All You Need"?'):
        output = search(query)
        assert output.sources[0].authors == tuple(authors)
        assert ", ".join(authors) in output.text


def test_three_papers_of_one_year_are_found_and_read_with_one_search(arxiv_serving):
    years = [2023, 2024, 2024, 2024, 2025]
    server = arxiv_serving(
        Arxiv(
            paper(
                f"{year - 2000}06.0000{n}",
                f"Study {n}",
                f"Retrieval-augmented generation gains {n}%.",
                published=f"{year}-06-01",
            )
            for n, year in enumerate(years)
        )
    )
    found = ids("retrieval-augmented generation", since="2024", until="2024", count=3)
    with ThreadPoolExecutor() as pool:
        read = pool.map(lambda id: run_tool("read_paper", {"id": id}).sources[0], sorted(found))
    assert [(s.title, s.date, s.authors, s.passage[-3:]) for s in read] == [
        (f"Study {n}", "2024-06-01", ("A. Author",), f"{n}%.") for n in (1, 2, 3)
    ]
    assert len(server.requests) == 1


@pytest.mark.parametrize("count", [1, 5, 10])
@pytest.mark.parametrize("sentence", ["The stars shine on. ", r"So $x_{1}=0.25\pm0.01$. "])
def test_a_result_is_bounded_and_cites_only_what_it_shows(arxiv_serving, count, sentence):
    long = {"abstract": sentence * 400, "authors": [f"Author Number{n}" for n in range(500)]}
    arxiv_serving(Arxiv(paper(f"2401.{n:05}", "Quasars " * 12, **long) for n in range(20)))
    output = search("quasars", count=count)
    assert len(output.sources) == count
    assert len(output.text) < 1500 * 3.7
    assert len(re.findall(r"\w+|\S", output.text)) < 1500
    assert all(s.passage and f"{s.passage} […]" in output.text for s in output.sources)
    assert "read_paper gives the rest" in output.text
    assert sentence.strip() not in output.evidence


def test_it_says_when_it_ranked_by_keyword_only(arxiv):
    assert "keyword only" in search("quasar").text


def test_the_tools_are_read_only_and_their_schemas_are_small():
    names = ["search_arxiv", "search_openalex", "read_paper", "search_web", "read_page"]
    tools = list(Registry(names))
    assert all(tool.read_only and not tool.replayable for tool in tools)
    specs = [[tool.name, tool.arguments.description, tool.arguments.schema] for tool in tools]
    assert len(json.dumps(specs)) < 750 * 3.7


@pytest.mark.shared
@pytest.mark.parametrize(
    "query",
    [
        "How do time-varying quasar equivalent widths constrain compact dark matter?",
        "compact dark matter time-varying quasar equivalent widths microlensing equivalent width "
        "quasar absorption lines 2024",
    ],
)
def test_the_recent_dark_matter_paper_comes_first(arxiv_serving, query):
    real = json.loads((SHARED / "data" / "arxiv_dark_matter.json").read_bytes())
    papers = [entry | {"id": entry["link"].split("/abs/")[1][:-2]} for entry in real]
    arxiv_serving(Arxiv(papers + scifact()[0][:2000] + PAPERS))
    output = search(query, since="2024-01-01")
    assert (output.sources[0].id, output.sources[0].date) == ("arXiv:2507.02046", "2025-07-02")
    assert "777 quasars selected from archival data we identify 19" in output.sources[0].passage
    assert "0307465" not in output.text
    assert ids(query)[0] == "2507.02046"


@pytest.mark.shared
def test_it_finds_scifact_papers_as_well_as_the_raw_query_does(arxiv_serving):
    papers, claims = scifact()
    arxiv_serving(index := Arxiv(papers))
    sample = random.Random(0).sample
    claims = sample(claims, 100)
    ours = sum(bool(right & {*ids(claim)}) for claim, right in claims)
    assert ours >= sum(bool(right & {*raw(index, claim)}) for claim, right in claims)
    for wanted in sample(papers, 30):
        assert search(wanted["title"]).sources[0].title.split() == wanted["title"].split()


def recorded(name, status=200):
    return lambda _: Response((SHARED / "recordings" / "arxiv" / name).read_bytes(), status)


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "query", "id", "title", "date"),
    [
        ("id_single.xml", "1605.08386", "1605.08386", "Heat-bath random walks", "2016-05-26"),
        ("id_old_style.xml", "astro-ph/0601001", "astro-ph/0601001", "Frequency of", "2006-01-02"),
        ("id_old_style_versioned.xml", "quant-ph/0201082v1", "quant-ph/0201082", "Quantum", "2002"),
        ("id_title_zero.xml", "2104.12255v1", "2104.12255", "0", "2021-04-20"),
        ("id_one_of_two_missing.xml", "0808.05394,1707.08567", "1707.08567", "Proceedings", "2017"),
    ],
)
def test_recorded_look_ups(arxiv_serving, name, query, id, title, date):
    arxiv_serving(recorded(name))
    output = search(query)
    (source,) = output.sources
    assert source.id == f"arXiv:{id}"
    assert source.title.startswith(title) and source.date.startswith(date) and source.authors
    assert ("Not found on arXiv: 0808.05394" in output.text) == ("missing" in name)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["search_page1.xml", "search_page2.xml"])
def test_recorded_searches_take_one_request(arxiv_serving, name):
    server = arxiv_serving(recorded(name))
    in_feed = re.findall(rb"<id>http://arxiv.org/abs/(.*)v\d+</id>", recorded(name)(None).body)
    assert sorted(ids("testing", count=10)) == sorted(map(bytes.decode, in_feed))
    assert len(server.requests) == 1


@pytest.mark.shared
def test_the_recorded_empty_feed(arxiv_serving):
    arxiv_serving(recorded("empty.xml"))
    assert search("testing").text.startswith("No papers")
    with pytest.raises(ToolError, match=r"Not found on arXiv: 0000\.0000"):
        search("0000.0000")


@pytest.mark.shared
@pytest.mark.parametrize("status", [400, 200])
def test_the_recorded_error_is_not_a_paper(arxiv_serving, status):
    server = arxiv_serving(recorded("error_400_bad_id.xml", status))
    with pytest.raises(ToolError, match="arXiv refused the request: incorrect id format for abc"):
        search("abc")
    assert len(server.requests) == 1
