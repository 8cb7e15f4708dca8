import json
import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from inquiro.base.errors import ConfigurationError
from inquiro.tools import Context, Output, Registry, Source, ToolError, run_tool
from inquiro.tools.memory import MAX_TEXT, Memory, Note
from tests.benchmarks.memory import on_scifact
from tests.support.ranking import needs_model, remove_memory_extra

# Synthetic notes.
NOTES = {
    "n1": "The buoy recorded rising water temperatures throughout June.",
    "n2": "Gentoo penguins are heavier than Adelie penguins.",
    "n3": "Gravitational lensing of quasars limits compact dark matter.",
}
PAPER = Source(
    "arXiv:2501.00001",
    "A synthetic paper",
    url="https://example.org/paper",
    authors=("A. Author",),
    date="2025-01-02",
    passage="We find that 19 of 777 sources are lensed.",
    place="abstract",
)
WITHOUT_MODEL = "import sys; sys.modules['onnxruntime'] = None\n"


@pytest.fixture
def memory(monkeypatch):
    remove_memory_extra(monkeypatch)
    return Memory()


def keys(hits):
    return [hit.key for hit in hits]


def python(code):
    program = f"from inquiro.tools.memory import Memory\n{code}"
    return subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True)


@needs_model
def test_a_new_process_recalls_a_note_asked_for_in_other_words():
    for key, text in NOTES.items():
        run_tool("remember", {"key": key, "text": text})
    code = (
        "import json; from inquiro.tools import run_tool\n"
        "print(json.dumps(run_tool('recall', {'query': 'Is the sea getting warmer?'}).data))"
    )
    found = json.loads(python(code).communicate()[0])
    assert (found["notes"][0]["text"], found["note"]) == (NOTES["n1"], "")


@needs_model
def test_notes_stored_without_the_model_get_their_vectors_later(monkeypatch):
    memory = Memory()
    with monkeypatch.context() as patch:
        remove_memory_extra(patch)
        memory.remember_many(NOTES)
        hits = memory.recall("seabird weight")
        assert hits == []
        assert "keyword only" in hits.note
    hurried = memory.recall("quasars", deadline=time.monotonic() - 1)
    assert keys(hurried) == ["n3"]
    assert "keyword only" in hurried.note
    hits = memory.recall("seabird weight", n=1)
    assert (keys(hits), hits.note) == (["n2"], "")


@needs_model
def test_the_end_of_a_long_note_is_found_by_meaning():
    memory = Memory()
    long = "  " + "The committee discussed the budget for the new building. " * 100
    long += f"\n\n{NOTES['n1'] * 6}\n"
    memory.remember_many({"minutes": long, "n2": NOTES["n2"], "n3": NOTES["n3"]})
    hits = memory.recall("is the sea getting warmer", n=5)
    assert (len(hits), hits[0].text) == (3, long)


@pytest.mark.shared
def test_keywords_alone_do_as_well_as_bm25_should(memory):
    assert on_scifact(memory.folder) > 0.70


def test_every_change_shows_in_every_open_memory(memory):
    other = Memory(memory.folder)
    assert other.recall("penguins") == []
    memory.remember_many(NOTES.items())
    assert keys(other.recall("penguins")) == ["n2"]
    memory.remember("n4", "Emperor penguins")
    assert keys(other.recall("emperor penguins")) == ["n4", "n2"]
    memory.remember("n4", "Glaciers")
    assert keys(other.recall("emperor penguins")) == ["n2"]
    assert (memory.forget("n2"), memory.forget("n2")) == (True, False)
    assert other.recall("penguins") == []
    assert (keys(other.recall("glacier")), len(other)) == (["n4"], 3)


def test_a_note_comes_back_exactly_and_its_key_finds_it(memory):
    text = " 18.4 °C\r\n'; DROP TABLE records; --\0 海 "
    memory.remember("../tide gauge", text, [PAPER])
    (hit,) = memory.recall("tide")
    assert (hit.key, hit.text, hit.sources) == ("../tide gauge", text, (PAPER,))


def test_a_forgotten_note_leaves_no_copy_of_its_text(memory):
    memory.remember_many(NOTES)
    memory.forget("n2")
    assert not any(b"heavier than" in file.read_bytes() for file in memory.folder.iterdir())


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        (Note(" ", "text"), "key must be"),
        (Note("key", ""), "text must be"),
        (Note("key", None), "text must be"),
        (Note("key", "x" * (MAX_TEXT + 1)), "at most 1,000,000"),
        (Note("key", "half \ud83d"), "not Unicode"),
        (Note("key", "text", ("arXiv:1",)), "must be a Source"),
    ],
)
def test_one_bad_note_stops_the_whole_batch(memory, note, cause):
    with pytest.raises(ToolError, match=cause):
        memory.remember_many([("good", "text"), note])
    assert len(memory) == 0


def test_threads_and_processes_share_a_new_folder(memory):
    code = (
        "m = Memory()\nfor i in range(25): m.remember(f'{}-{{i}}', 'tide'); assert m.recall('tide')"
    )
    children = [python(WITHOUT_MODEL + code.format(child)) for child in range(3)]

    def work(number):
        memory.remember(f"thread{number}", "tide")
        return keys(memory.recall(f"thread{number}"))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == [[f"thread{number}"] for number in range(40)]
    assert [(child.communicate()[0], child.returncode) for child in children] == [("", 0)] * 3
    assert len(memory.recall("tide", n=1000)) == 115


@needs_model
@pytest.mark.skipif(sys.platform != "linux", reason="forking is usual only on Linux")
def test_a_forked_child_can_use_its_parents_memory_and_exit():
    code = (
        "import os, signal, sys\n"
        "m = Memory(); m.remember('parent', 'tide')\n"
        "if not os.fork(): signal.alarm(20); m.remember('child', 'tide'); sys.exit()\n"
        "print(os.wait()[1], len(m.recall('tide')))"
    )
    assert python(code).communicate()[0] == "0 2\n"


def test_a_killed_process_loses_no_note_that_it_had_stored(memory):
    code = "m = Memory()\nfor i in range(10**6): m.remember(str(i), 'tide'); print(i, flush=True)"
    with python(WITHOUT_MODEL + code) as child:
        stored = {child.stdout.readline().strip() for _ in range(30)}
        child.kill()
    assert stored <= set(keys(memory.recall("tide", n=10**6)))


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_only_the_owner_can_read_the_notes(memory, tmp_path):
    Memory(folder := tmp_path / "notes").remember("key", "text")
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}


def test_a_newer_or_damaged_file_is_refused_and_left_alone(memory):
    memory.remember("key", "text")
    (path,) = memory.folder.iterdir()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ConfigurationError, match=r"has format 2.*Upgrade"):
        memory.remember("key", "other")
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(ToolError, match=r"notes\.sqlite: file is not a database"):
        memory.remember("key", "other")
    assert path.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize("id", [PAPER.id, "2501.00001v2", "[ARXIV:2501.00001]", PAPER.url])
def test_a_note_is_not_evidence_but_its_sources_are(memory, id):
    context = Context(outputs=[Output("found", sources=(PAPER, Source("doi:10.1/x", "Other")))])
    saved = run_tool("remember", {"key": "k", "text": "Lensed: 99%.", "sources": [id]}, context)
    recalled = run_tool("recall", {"query": "lensed"})
    assert saved.evidence == recalled.evidence == ""
    assert recalled.sources == (PAPER,)
    assert "Lensed: 99%.\nSource: arXiv:2501.00001; A synthetic paper; A. Author" in recalled.text
    assert "keyword only" in recalled.finding


def test_a_source_that_no_tool_returned_is_refused(memory):
    note = {"key": "k", "text": "text", "sources": [PAPER.id, "arXiv:2401.99999"]}
    with pytest.raises(ToolError, match=r"2401\.99999.*are: arXiv:2501\.00001"):
        run_tool("remember", note, Context(outputs=[Output("found", sources=(PAPER,))]))
    assert len(memory) == 0


def test_the_model_destroys_a_note_only_with_approval(memory):
    memory.remember("k", "tide", [Source("doi:10.1/x", "Withdrawn", retracted=True)])
    run_tool("remember", {"key": "k", "text": "tide"})
    with pytest.raises(ToolError, match="already holds a different note"):
        run_tool("remember", {"key": "k", "text": "wind"})
    recalled = run_tool("recall", {"query": "tide"})
    assert "tide\nSource: doi:10.1/x; Withdrawn; RETRACTED" in recalled.text
    assert Registry(["forget"]).get("forget").needs_approval
    run_tool("forget", {"key": "k"})
    assert run_tool("recall", {"query": "tide"}).text.startswith("No note was found.")
    with pytest.raises(ToolError, match="no note 'k'"):
        run_tool("forget", {"key": "k"})


def test_long_notes_are_cut_and_said_to_be(memory):
    memory.remember_many(dict.fromkeys("abc", "tide " * 2000))
    text = run_tool("recall", {"query": "tide"}).text
    assert len(text) < 13_000
    assert text.count("6,000 more characters: ask for fewer notes") == 3
