"""The scripts in examples/, and the Python in the docs, against a scripted model."""

import io
import re
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.model import calls, delta, sse

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *argv):
        monkeypatch.setattr(sys, "argv", [name, *argv])
        runpy.run_path(ROOT / "examples" / name)
        return capsys.readouterr().out

    return run


def test_own_tools(example, model):
    model(
        calls(("station_code", {"name": "North Pier"})),
        calls(("add", {"a": 6001, "b": 20})),
        "6021",
    )
    assert "1 of 1 claim found" in example("own_tools.py")


def test_compare(example, model):
    mean = calls(("calculate", {"expression": "mean(list_1)"}))
    model(sse(delta(reasoning="Hmm."), delta("stop", content="21.5")), mean, "19.54")
    printed = example("compare.py", "scripted")
    assert (
        "reasoning: Hmm.\nPlain answer, not checked: 21.5" in printed and "1 of 1 claim" in printed
    )


def test_approval(example, model, monkeypatch):
    model(calls(("log_entry", {"text": "Recalibrated."})), "Logged.")
    monkeypatch.setattr(sys, "stdin", io.StringIO("yes\n"))
    example("approval.py")
    assert Path("lab-log.txt").read_text() == "Recalibrated.\n"


def test_mcp_tools(example, model):
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    model(calls(("convert_time", arguments)), "At 21:00.")
    assert "2 of 2 claims found" in example("mcp_tools.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_python_runs_and_its_links_lead_somewhere(page, model):
    model(*["A scripted reply."] * 30)
    text = page.read_text("utf-8")
    for code in re.findall(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", text, re.S | re.M):
        exec(compile(code, page.name, "exec", dont_inherit=True), {"__name__": "__main__"})
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists()


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [
        p
        for top in ("agent", "backends", "base", "tools")
        for p in (ROOT / top).rglob("__init__.py")
    ]
    assert sorted(listed) == sorted(
        ".".join(("inquiro", *p.parent.relative_to(ROOT).parts)) for p in found
    )
