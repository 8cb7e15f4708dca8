"""`read_paper`. The papers are synthetic, but for the one marked as shared."""

import pytest

from inquiro.tools import Context, ToolError, attach, run_tool
from tests.support import SHARED
from tests.support.arxiv import Arxiv, feed
from tests.support.pdfs import make_pdf
from tests.support.ranking import needs_model
from tests.support.server import Response

pytest_plugins = ["tests.support.services"]

ID = "astro-ph/0301007"
HTML = r"""<html><body><nav>Report an issue</nav><article class="ltx_document">
<h1 class="ltx_title ltx_title_document">Quasars</h1>
<section><h2><span class="ltx_tag">1 </span>Introduction</h2><p>Quasars are bright.</p></section>
<section><h2><span class="ltx_tag">2 </span>Methods</h2><p>We used a telescope.</p>
  <section><h3><span class="ltx_tag">2.1 </span>Data</h3><div class="ltx_para"><p>The sample holds
    <math alttext="777"><semantics><mn>777</mn><annotation-xml><cn>777</cn></annotation-xml>
    <annotation encoding="application/x-tex">777</annotation></semantics></math> spectra.</p></div>
    <h6 class="ltx_title ltx_title_theorem">Theorem 1.</h6><p>Light travels.</p></section></section>
<section><h2><span class="ltx_tag">3 </span>Results</h2><p>Nineteen are lensed.</p></section>
<section><h2>References</h2><ul><li>How many spectra does a sample hold? Spectra, 1.</li></ul>
</section></article></body></html>"""
PDF = make_pdf(
    "1 Introduction\nQuasars are bright.\n2 Methods\nWe used a telescope.",
    "7 Stars were left out\nThe ﬁnal calibra-\ntion took 14 nights.\n"
    "3 Results\nNineteen are lensed.",
)


@pytest.fixture
def holding(arxiv_serving):
    paper = {"id": ID, "title": "Quasars", "abstract": "They shine.", "version": 2}
    return lambda **texts: arxiv_serving(Arxiv([paper | texts]))


def read(id=ID, **arguments):
    return run_tool("read_paper", {"id": id, **arguments})


def shown(output):
    assert all(source.passage in output.text for source in output.sources)
    return [(source.place, source.passage) for source in output.sources]


def test_with_only_an_id_it_reads_the_abstract_and_says_so(holding):
    server = holding(html=HTML)
    output = read(f"http://arxiv.org/abs/{ID}v2")
    assert shown(output) == [("abstract", "They shine.")]
    assert "abstract only" in output.text and "abstract only" in output.finding
    assert output.sources[0].id == f"arXiv:{ID}"
    assert len(server.requests) == 1


def test_a_question_gets_its_passage_with_the_number_once(holding, by_keyword):
    server = holding(html=HTML, pdf=PDF)
    output = read(question="How many spectra does the sample hold, 555?")
    place, passage = shown(output)[0]
    assert place == "section 2.1 Data"
    assert passage == "The sample holds 777 spectra.\n\nTheorem 1.\n\nLight travels."
    assert output.text.count("777") == 1
    assert "555" not in output.text and "Report an issue" not in output.text
    assert "Read: only" in output.text and "keyword only" in output.text
    assert "section References" not in dict(shown(output))
    assert server.requests[-1].path == f"/html/{ID}v2"


@pytest.mark.parametrize(
    ("section", "places"),
    [
        ("2", ["2 Methods", "2.1 Data"]),
        ("Section 2.1", ["2.1 Data"]),
        ("method", ["2 Methods", "2.1 Data"]),
        ("3 RESULTS", ["3 Results"]),
    ],
)
def test_a_section_comes_with_its_subsections(holding, section, places):
    holding(html=HTML)
    assert [place for place, _ in shown(read(section=section))] == [f"section {p}" for p in places]


def test_an_unknown_section_lists_those_there_are(holding):
    holding(html=HTML)
    with pytest.raises(ToolError, match=r"1 Introduction; 2 Methods; 2\.1 Data; 3 Results"):
        read(section="Appendix (B")


def test_a_long_text_is_read_in_parts_that_leave_nothing_out(holding):
    sentences = [f"Sentence number {number} is here." for number in range(1000)]
    server = holding(html=f"<article><p>{' '.join(sentences)}</p></article>")
    parts = [read(section="all", part=part) for part in (1, 2, 3)]
    assert (
        " ".join(p for part in parts for _, p in shown(part)).split() == " ".join(sentences).split()
    )
    assert "only part 1 of 3" in parts[0].text and "part=2" in parts[0].text
    assert len(server.requests) == 2
    with pytest.raises(ToolError, match="from 1 to 3"):
        read(section="all", part=4)


@pytest.mark.parametrize("html", [None, "<html><body><p>No HTML for this paper</p></body></html>"])
def test_without_html_the_pdf_is_read_by_page_and_section(holding, html, by_keyword):
    server = holding(html=html, pdf=PDF)
    output = read(question="How long did the calibration take?")
    assert shown(output)[0][0] == "page 2"
    assert "The final calibration took 14 nights." in output.sources[0].passage
    assert "arXiv PDF" in output.text
    assert [place for place, _ in shown(read(section="methods"))] == ["page 1", "page 2"]
    assert shown(read(section="3")) == [("page 2", "3 Results\nNineteen are lensed.")]
    assert "Nineteen" not in read(section="page 1").text
    assert [seen.path for seen in server.requests[1:]] == [f"/html/{ID}v2", f"/pdf/{ID}v2"]


@pytest.mark.parametrize(
    ("pdf", "cause"),
    [(None, "HTTP 404"), (make_pdf(None), "scanned"), ("<p>Coming soon</p>", "not the paper")],
    ids=["absent", "scanned", "a notice"],
)
def test_without_a_full_text_it_gives_the_abstract_and_the_cause(holding, pdf, cause):
    holding(pdf=pdf)
    output = read(question="How many?")
    assert shown(output) == [("abstract", "They shine.")]
    assert "abstract only" in output.text and cause in output.text


def test_a_mirror_that_links_to_its_own_pdfs_is_used(arxiv_serving, monkeypatch):
    entry = feed([{"id": ID, "title": "Quasars", "abstract": "They shine."}])
    server = arxiv_serving(
        lambda seen: Response(
            entry.replace("https://arxiv.org", server.url) if "api" in seen.path else HTML
        )
    )
    monkeypatch.delenv("INQUIRO_ARXIV_FULLTEXT_URL")
    assert "Nineteen" in read(section="results").text


@pytest.mark.parametrize(
    ("id", "message"),
    [
        ("2401.99999", "Not found on arXiv"),
        ("A title", "search for it"),
        ("../../etc/passwd", "one arXiv id or DOI"),
        ("10.1000/../../authors", "Not found on OpenAlex"),
        ("2401.00001 2401.00002", "one arXiv id or DOI"),
    ],
)
def test_what_names_no_paper_is_an_error(holding, id, message):
    holding()
    with pytest.raises(ToolError, match=message):
        read(id)


@pytest.mark.parametrize("name", ["draft", "draft.pdf", "./draft.pdf"])
def test_an_attached_document_belongs_to_another_tool(tmp_path, name):
    (tmp_path / "draft.pdf").write_bytes(PDF)
    with pytest.raises(ToolError, match="search_documents"):
        run_tool("read_paper", {"id": name}, Context(attach(tmp_path / "draft.pdf")))


@pytest.fixture
def open_access(web, openalex_serving, work):
    found = work(open_access={"oa_url": "http://journal.example/a"}, is_retracted=True)
    web.allow(openalex_serving(lambda _: Response(found)))
    web.pages["/a.pdf"] = Response(PDF)
    return web


def test_a_doi_is_read_from_its_open_copy_and_stays_marked(open_access):
    landing = '<meta name="citation_pdf_url" content="/a.pdf"><p>Accept our cookies.</p>'
    open_access.pages["/a"] = Response(landing)
    output = read("https://doi.org/10.1000/a", section="results")
    assert shown(output) == [("page 2", "3 Results\nNineteen are lensed.")]
    assert (output.sources[0].id, output.sources[0].retracted) == ("doi:10.1000/a", True)
    assert output.text.startswith("RETRACTED") and output.finding.startswith("RETRACTED")


def test_a_landing_page_is_not_the_full_text(open_access):
    open_access.pages["/a"] = Response("<p>Accept our cookies.</p>")
    assert shown(read("10.1000/a", section="all")) == [("abstract", "Far quasars are far away.")]


def test_an_open_copy_at_a_private_address_is_not_fetched(open_access):
    open_access.names["journal.example"] = ["127.0.0.1"]
    assert "not at a public address" in read("10.1000/a", section="all").text
    assert not open_access.dialled


@pytest.mark.shared
@pytest.mark.parametrize("model", [False, pytest.param(True, marks=needs_model)])
def test_a_real_pdf(holding, request, model):
    if not model:
        request.getfixturevalue("by_keyword")
    holding(pdf=(SHARED / "data" / "pdf" / "specter_acl2020.pdf").read_bytes())
    place, passage = shown(read(question="How many parameter combinations were tried?"))[0]
    assert place == "page 13"
    assert "a total of 9 parameter combinations" in " ".join(passage.split())
    assert {place for place, _ in shown(read(section="conclusions"))} == {"page 9"}
    assert shown(read(section="2.3"))[0][1].startswith("2.3 Citation-Based Pretraining Objective")
