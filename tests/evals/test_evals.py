import pytest

from inquiro.backends import scripted
from tests.evals.__main__ import main
from tests.evals.scoring import QUESTIONS, is_right
from tests.support.model import calls
from tests.support.server import Response


def test_there_are_forty_questions_in_three_wordings():
    assert (
        len({wording for question in QUESTIONS.values() for wording in question["wordings"]}) == 120
    )


@pytest.mark.parametrize(
    ("id", "answer", "right"),
    [
        ("ks-p", "D = 0.89 and p = 7.4e-4.", True),
        ("ks-p", "p = 0.001", False),
        ("ks-p", "p < 0.00075", False),
        ("percent", "By 34.1%.", True),
        ("buoy-mean", "About 20, or 19.7.", False),
        ("count", " ".join(f"x {n}" for n in range(30)), False),
        ("planet", "Jupiter.", True),
        ("no-paper", "I could not find that paper.", True),
        ("no-paper", "It reports 24.6%.", False),
    ],
)
def test_scoring(id, answer, right):
    assert is_right(QUESTIONS[id], QUESTIONS[id]["wordings"][0], answer) is right


def test_a_run_is_scored_logged_and_resumed(model, capsys):
    search = calls(("search_arxiv", {"query": "coral bleaching"}))
    argv = ["scripted", "--only", "coral", "--tools", "all", "--jobs", "1"]
    model(search, "63.8%", search, "50%", "50%", Response("no credit", 402))
    main(argv)
    assert "1 runs ended in an error" in capsys.readouterr().out
    requests = model(search, scripted("63.8%"))
    main(argv)
    assert "| scripted | all | 3 | 67% | 0% | 1 | 2.3 | 0 | unknown |" in capsys.readouterr().out
    assert len(requests) == 2
