import json
import re
from pathlib import Path

import lxml.html
import nbformat
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient

from inquiro.agent import ConfigurationError
from inquiro.tools import Output, Source, tool
from tests.support.model import KS_CALL, KS_QUESTION, calls, play

HOSTILE = '</title><script>alert(1)</script> <img src=//x.invalid> ![i](http://x.invalid/i) "]] '
HOSTILE += "} \\input{x} \x1b[2J"
PAPER = Source(
    "arXiv:astro-ph/0307465",
    r"Lensing & 50% of $H_0$",
    "https://arxiv.org/abs/astro-ph/0307465",
    ("A. Müller", "B. Writer"),
    "2003-07-26",
    passage="We find 19 lensed quasars.",
)


def answered(answer, *sources, question="Quasars?"):
    search = tool(lambda: Output(sources[0].title, sources=sources), name="search")
    return play(calls(("search", {})), answer, answer, tools=[search])[0].run(question)


@pytest.fixture
def hostile():
    source = Source("doi:10.1000/x", HOSTILE, "javascript:alert(1)", (HOSTILE,), passage=HOSTILE)
    maths = r"$\text{<script>alert(1)</script>}$ $\href{javascript:alert(1)}{x}$"
    links = "[a](javascript:alert(1)) [b](https://x.invalid/?data=secret) ![c][r]\n\n[r]: http://x.invalid"
    return answered(f"doi:10.1000/x {HOSTILE} {maths} {links}", source, question=HOSTILE)


@pytest.mark.parametrize(
    "format", ["text", "markdown", "json", "bibtex", "mermaid", "notebook", "html"]
)
def test_every_export_shows_what_failed_and_no_escape_code(format, hostile):
    exported = answered("It is 21.5 (arXiv:2401.99999).", PAPER).export(format)
    assert "2401.99999" in exported and re.search(
        "unsupported|not supported|: false", exported, re.I
    )
    assert "\x1b" not in hostile.export(format)


def test_an_unknown_format_is_named(hostile):
    with pytest.raises(ConfigurationError, match="bibtex"):
        hostile.export("pdf")


def test_hostile_text_stays_text_in_html_and_markdown(hostile):
    cells = json.loads(hostile.export("notebook"))["cells"]
    markdowns = [
        hostile.export("markdown"),
        *(c["source"] for c in cells if c["cell_type"] == "markdown"),
    ]
    pages = [hostile.export("html"), hostile._repr_html_()]
    for html in [*pages, *map(MarkdownIt("commonmark").render, markdowns)]:
        assert not lxml.html.fromstring(html).xpath(
            "//script|//img|//@*[starts-with(., 'javascript')]"
        )
    assert not lxml.html.fromstring(pages[0]).xpath("//a[contains(@href, 'secret')]")
    assert "<script>alert(1)</script>" in lxml.html.fromstring(pages[0]).findtext(".//h1")


def test_hostile_text_stays_text_in_bibtex_and_mermaid(hostile):
    bibtex = hostile.export("bibtex")
    assert bibtex.count("{") == bibtex.count("}") and "\\input" not in bibtex
    for line in hostile.export("mermaid").splitlines()[1:]:
        assert re.fullmatch(r'  n\d+( --> n\d+|[(\[{]+"([^"<>]|<br>)*"[)\]}]+)', line)


def test_each_claim_in_the_report_opens_its_evidence():
    answer = f"**19** quasars, so $n = 19$, not `23` ([paper]({PAPER.url}))."
    page = lxml.html.fromstring(answered(answer, PAPER).export("html"))
    buttons = page.xpath("//button")
    assert [button.text for button in buttons] == ["19", "✓", "23 [unsupported]", "✓"]
    opened = [page.get_element_by_id(b.get("popovertarget")).text_content() for b in buttons]
    assert "We find 19 lensed quasars." in opened[0] and "Unsupported" in opened[2]
    assert page.xpath("//math//mn/text()") == ["19"] and page.xpath("//@href") == [PAPER.url] * 2


def test_bibtex_comes_from_metadata():
    unused = Source("arXiv:2301.00001", "Unused")
    assert answered("See astro-ph/0307465.", PAPER, unused).export("bibtex").splitlines() == [
        "@misc{muller2003lensing,",
        "  author = {A. Müller and B. Writer},",
        r"  title = {{Lensing \& 50\% of $H_0$}},",
        "  year = {2003},",
        "  eprint = {astro-ph/0307465},",
        "  archivePrefix = {arXiv},",
        "  url = {https://arxiv.org/abs/astro-ph/0307465},",
        "}",
    ]


def test_parallel_calls_stand_side_by_side_in_the_diagram():
    sums = [("calculate", {"expression": f"{n}+1"}) for n in range(2)]
    diagram = play(calls(*sums), "Done.", tools=["calculate"])[0].run("Add.").export("mermaid")
    assert re.findall(r"n(\d) --> n(\d)", diagram) == [
        tuple(edge) for edge in ("12", "24", "26", "47", "67", "78")
    ]


def test_the_notebook_recomputes_in_a_real_kernel_where_the_agent_also_runs():
    Path("data.csv").write_text("x\n1\n2\n4.5\n")
    query = ("query_data", {"sql": "SELECT x * 2 AS y FROM data"})
    plot = ("plot", {"kind": "histogram", "table": "result_2", "x": "y"})
    agent, _ = play(
        calls(KS_CALL, query), calls(plot), "Done.", tools=None, files="data.csv", record=True
    )
    result = agent.run(f"{KS_QUESTION} ''' \"\"\" \nraise SystemExit")
    assert [call.status for call in result.calls] == ["ok"] * 3
    assert result.export("html").count('<img src="data:image/png') == 1
    Path("data.csv").write_text("x\n1\n2\n400.5\n")
    notebook = nbformat.reads(result.export("notebook"), as_version=4)
    nbformat.validate(notebook)
    inside = """from inquiro.agent import Agent
from inquiro.backends import OpenRouter, RecordedClient
agent = Agent(OpenRouter(client=RecordedClient(["Sync.", "Async."])), [])
print(agent.run("Hi").answer, (await agent.arun("Hi")).answer)"""
    notebook.cells.append(nbformat.v4.new_code_cell(inside))
    NotebookClient(notebook, timeout=120).execute()
    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert all(words in outputs for words in ("0.000740436", "801", "image/png", "Sync. Async."))
