import gzip
import io
import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from inquiro.tools import Context, Registry, ToolError, attach, run_tool
from inquiro.tools.documents import library
from inquiro.tools.documents.reading import MAX_TEXT_BYTES
from inquiro.tools.retrieval.embedding import Embedder
from tests.support import SHARED
from tests.support.pdfs import make_pdf
from tests.support.ranking import needs_model, remove_memory_extra

# All of these documents are synthetic.
MARKDOWN = """# Field notes

## Buoy
The buoy read 18.4 °C.

```sh
# not a heading
calibrate --offset 0.2
```

## Penguins
Gentoo penguins weigh about 5 kg.
"""
LATEX = r"""\documentclass{article}
\begin{document}
\section{Results}\label{sec:results}
% The yield was 99\% in the first draft.
The \emph{yield} was 42\% for Schr\"{o}dinger's~sample, with $\chi^2 = 1.3$. % yield 98
\iffalse
A yield of 97 was wrong.
\fi
See \url{https://example.org/~a%20b}.
\end{document}
Scrap: yield 96.
"""


@pytest.fixture(autouse=True)
def by_keyword_unless_marked(request, monkeypatch):
    if not request.node.get_closest_marker("model"):
        remove_memory_extra(monkeypatch)


def write(files):
    for name, content in files.items():
        (path := Path("papers", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def search(query, files="papers", deadline=None, **arguments):
    context = Context(attach(files), deadline=deadline)
    return run_tool("search_documents", {"query": query, **arguments}, context)


def places(output):
    return [(source.id, source.place) for source in output.sources]


def test_accents_come_back_as_they_are_typed():
    write({"log.md": "The buoy is off Ca\u0301diz."})
    assert search("buoy").sources[0].passage == "The buoy is off C\u00e1diz."


def watch(monkeypatch, owner, name):
    """The last argument of each call of a function, which still runs."""
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args[-1]) or real(*args))
    return calls


def test_a_passage_comes_with_its_file_and_place():
    pdf = make_pdf("Introduction", "A signiﬁcant micro-\nlensing signal of 0.03 mag.")
    write({"2024/lens.pdf": pdf, "notes.md": MARKDOWN, "log.txt.gz": gzip.compress(b"\n\nA tide")})
    found = search("significant microlensing")
    assert places(found) == [("2024/lens.pdf", "page 2")]
    assert found.sources[0].passage == "A significant microlensing signal of 0.03 mag."
    assert f"[2024/lens.pdf, page 2]\n{found.sources[0].passage}" in found.text
    assert "keyword only" in found.finding
    assert places(search("calibrate")) == [("notes.md", "section Buoy, lines 1-9")]
    assert places(search("gentoo")) == [("notes.md", "section Penguins, lines 11-12")]
    assert places(search("tides")) == [("log.txt.gz", "line 3")]
    assert search("volcano").text.startswith("No passage matches in 3 documents.")


def test_latex_reads_as_printed():
    write({"paper.tex": LATEX})
    (source,) = search("yield").sources
    assert source.place == "section Results, lines 3-9"
    assert r"The yield was 42% for Schrödinger's sample, with $\chi^2 = 1.3$." in source.passage
    assert "https://example.org/~a%20b" in source.passage
    assert "9" not in source.passage


@pytest.mark.parametrize("suffix", [".md", ".tex", ".txt"])
def test_the_lines_named_hold_the_passage(suffix):
    chance = random.Random(4)
    pieces = ["\n", "\n\n", "\n# Tide\n", "\n```\n", r"\section{Tide}", "{", "A tide rose. " * 30]
    texts = {f"{n}{suffix}": "tide " + "".join(chance.choices(pieces, k=25)) for n in range(12)}
    write(texts)
    for name, text in texts.items():
        sources = search("tide", f"papers/{name}", n=15).sources
        assert sources
        for source in sources:
            numbers = [int(number) for number in source.place.rpartition(" ")[2].split("-")]
            lines = text.split("\n")[numbers[0] - 1 : numbers[-1]]
            assert source.passage in "\n".join(map(str.rstrip, lines))
            assert source.passage.count("\n") == numbers[-1] - numbers[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_as_people_save_it(encoding, ending):
    text = "# Boya\nLa presión cayó en el año 2010; el agua estaba a 18,4 °C, según Müller."
    write({"notas.md": text.replace("\n", ending).encode(encoding)})
    (source,) = search("presion").sources
    assert (source.passage, source.place) == (text, "section Boya, lines 1-2")


def test_invisible_characters_are_dropped():
    write(
        {"log.txt": "A log of the \x1b[32mmeasure\xadments\x1b[0m:  \nthe tide was 5\xa0m high.\0"}
    )
    passage = "A log of the measurements:\nthe tide was 5 m high."
    assert [source.passage for source in search("measurement").sources] == [passage]


def test_files_that_cannot_be_read_are_named_and_the_rest_go_on():
    causes = {
        "scan.pdf": (make_pdf(None), "scanned"),
        "locked.pdf": (make_pdf("tide", encrypted=True), "encrypted"),
        "cut.pdf": (b"%PDF-1.4", "damaged"),
        "cut.md.gz": (gzip.compress(b"tide")[:-9], "damaged"),
        "binary.txt": (random.Random(5).randbytes(4000), "not a PDF, Markdown"),
        "empty.md": (b"", "no words"),
        "huge.txt.gz": (gzip.compress(b"a" * (MAX_TEXT_BYTES + 1)), "larger than 10 MB"),
        "part.pdf": (make_pdf("A tide", None), "blank or scanned: 2."),
    }
    write({name: content for name, (content, _) in causes.items()})
    for found in search("tide"), search("tide"):
        assert places(found) == [("part.pdf", "page 1")]
        lines = dict(line.split(": ", 1) for line in found.text.split("\n\n")[0].splitlines())
        assert all(cause in lines[name] for name, (_, cause) in causes.items())
    with pytest.raises(ToolError, match=r"No document could be searched.\nscan.pdf: .*scanned"):
        search("tide", "papers/scan.pdf")


def test_only_the_attached_files_are_searched():
    write({"a.md": "The tide rose.", "b.md": "The tide fell.", "table.csv": "tide\n1\n"})
    assert len(search("tide").sources) == 2
    assert places(search("tide fell", "papers/a.md")) == [("a.md", "line 1")]
    assert places(search("tide fell", file="A.MD")) == [("a.md", "line 1")]
    with pytest.raises(ToolError, match=r"no document 'papers/b.md'. Attached: a.md"):
        search("tide", "papers/a.md", file="papers/b.md")
    tools = Registry(["search_documents"])
    assert len(tools.offered(Context(attach("papers")))) == 1
    assert len(tools.offered(Context(attach("papers/table.csv")))) == 0


@needs_model
def test_only_what_changed_is_read_and_embedded_again(monkeypatch):
    write({"notes.md": MARKDOWN, "other.md": "Glaciers are retreating."})
    search("ice")
    read, embedded = watch(monkeypatch, library, "read"), watch(monkeypatch, Embedder, "embed")
    before = (path := Path("papers/notes.md")).stat()
    write({"notes.md": MARKDOWN.replace("5 kg", "6 kg")})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns + (os.name == "nt") * 1000))
    best = search("how heavy are the seabirds").sources[0].passage
    assert best.endswith("about 6 kg.")
    assert [file.name for file in read] == ["notes.md"]
    assert embedded == [[best], ["how heavy are the seabirds"]]


def test_a_deleted_file_leaves_the_index():
    write({"a.md": "The tide rose.", "b.md": "A private remark on the tide."})
    context = Context(attach("papers"))
    search("tide")
    Path("papers/b.md").unlink()
    found = run_tool("search_documents", {"query": "tide"}, context)
    assert places(found) == [("a.md", "line 1")]
    assert "b.md: It cannot be read" in found.text
    assert b"private remark" not in Path("inquiro-home/cache/documents.sqlite").read_bytes()


def test_work_done_before_an_interruption_is_kept(monkeypatch):
    write({f"{name}.md": "The tide rose." for name in "abc"})
    real = library.read

    def interrupted_at_c(path):
        if path.name == "c.md":
            raise KeyboardInterrupt
        return real(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(library, "read", interrupted_at_c)
        search("tide")
    late = search("tide", deadline=time.monotonic() - 1)
    assert [source.id for source in late.sources] == ["a.md", "b.md"]
    assert "c.md: There was no time" in late.text
    assert len(search("tide").sources) == 3


def test_searches_can_run_side_by_side():
    write({f"{number}.md": f"Station s{number}" for number in range(12)})
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda number: search(f"s{number}").sources[0].id, range(12)))
    assert found == [f"{number}.md" for number in range(12)]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, terminal):
    write({"a.md": "The tide rose."})
    monkeypatch.setattr(sys, "stderr", stderr := io.StringIO())
    stderr.isatty = lambda: terminal
    threads = set(threading.enumerate())
    search("tide")
    assert ("Reading:" in stderr.getvalue()) is terminal
    assert set(threading.enumerate()) <= threads


@pytest.mark.shared
@pytest.mark.parametrize("way", ["keywords", pytest.param("meaning", marks=needs_model)])
@pytest.mark.parametrize(
    ("query", "words", "page"),
    [
        ("How many parameter combinations were tried?", "total of 9 parameter combinations", 13),
        ("critical ingredient for natural language processing systems", None, 1),
        ("authors fine-tuned BERT using a triplet loss", None, 13),
    ],
)
def test_a_real_paper_is_quoted_with_its_page(way, query, words, page):
    best = search(query, SHARED / "data/pdf/specter_acl2020.pdf").sources[0]
    assert (best.id, best.place) == ("specter_acl2020.pdf", f"page {page}")
    assert (words or query) in " ".join(best.passage.split())
