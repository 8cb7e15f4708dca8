import os
import random
import subprocess
import sys

import pytest

from inquiro.tools.retrieval.passages import LONGEST, split
from inquiro.tools.retrieval.ranking import MOST_EMBEDDED, rank
from tests.support.ranking import needs_model, remove_memory_extra
from tests.support.server import Response, serve

TEXTS = [
    "Penguins on Biscoe Island are heavier than those on Dream Island.",
    "The ocean buoy recorded rising water temperatures in June.",
    "Gravitational lensing of quasars limits compact dark matter.",
    "La presión atmosférica cayó en el estrecho de Gibraltar.",
    "海面温度在六月持续上升。",
    "Температура воды росла весь июнь.",
    "समुद्र का तापमान बढ़ रहा है",
    "중력렌즈는 암흑물질을 제한한다",
]


@pytest.fixture(params=["keywords", pytest.param("meaning", marks=needs_model)])
def either_way(request, monkeypatch):
    if request.param == "keywords":
        remove_memory_extra(monkeypatch)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("lensed quasar", 2),
        ("PRESION atmosferica", 3),
        ("温度", 4),
        ("ТЕМПЕРАТУРА воды", 5),
        ("तापमान", 6),
        ("암흑물질", 7),
        ('text: "ocean buoy* NEAR(NOT -^ AND', 1),
        ("penguins'); DROP TABLE words; --\0\ud800", 0),
    ],
    ids=ascii,
)
def test_any_query_is_text(either_way, query, best):
    assert rank(query, TEXTS).order[0] == best


@pytest.mark.parametrize(("query", "best"), [("暗物质是什么", 1), ("气压怎么样了", 2)], ids=ascii)
def test_words_decide_in_a_script_that_the_model_does_not_know(either_way, query, best):
    texts = ["企鹅的体重因岛屿而异。", "类星体的引力透镜效应限制了暗物质。", "气压在海峡附近下降。"]
    assert rank(query, texts).order[0] == best


def test_random_input_gives_a_whole_finite_ranking(either_way):
    chance = random.Random(2)
    pieces = [*"\"'*():^-+{}\0\n \ud800é海ﬁ²", "AND ", "OR ", "the ", "buoy ", "[SEP]"]
    for _ in range(40):
        query, *texts = ("".join(chance.choices(pieces, k=chance.randrange(9))) for _ in range(4))
        ranking = rank(query, texts)
        assert sorted(ranking.order) == [0, 1, 2]
        assert [ranking.scores[i] for i in ranking.order] == sorted(ranking.scores, reverse=True)
    assert rank("buoy", []).order == []


def test_without_the_extra_it_ranks_by_keyword_and_says_so(monkeypatch):
    remove_memory_extra(monkeypatch)
    ranking = rank("dark matter", ["penguin mass", "matter in the dark", "in the dark matter"])
    assert ranking.order == [2, 1, 0]
    assert ranking.scores[0] == 0
    assert "keyword only" in ranking.note
    assert 'pip install ".[memory]"' in ranking.note


@needs_model
def test_meaning_outweighs_a_chance_word_in_common():
    ranking = rank("is the sea getting warmer", ["We are getting a new printer.", TEXTS[1]])
    assert (ranking.order, ranking.note) == ([1, 0], "")


@needs_model
def test_a_match_is_found_among_more_texts_than_are_embedded():
    texts = [f"filler {number}" for number in range(MOST_EMBEDDED + 50)] + TEXTS
    assert texts[rank("heavy penguins", texts).order[0]] == TEXTS[0]


def rank_twice_in_a_new_process(hub, **variables):
    code = (
        "from inquiro.tools.retrieval.ranking import rank\n"
        "for _ in 1, 2: found = rank('buoy', ['ship', 'buoy']); print(found.order, found.note)"
    )
    env = os.environ | {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": hub.url, **variables}
    return subprocess.check_output([sys.executable, "-c", code], env=env, text=True).splitlines()


@pytest.mark.parametrize("status", [404, 503])
def test_a_model_that_cannot_be_fetched_is_asked_for_once(tmp_path, status):
    pytest.importorskip("huggingface_hub")
    with serve(lambda _: Response(status=status)) as hub:
        handler = hub.RequestHandlerClass
        hub.RequestHandlerClass = type("WithHead", (handler,), {"do_HEAD": handler.do_GET})
        first, second = rank_twice_in_a_new_process(hub, HF_HUB_CACHE=str(tmp_path / "empty"))
    assert first == second
    assert first.startswith("[1, 0] Ranked by keyword only. The model Xenova/all-MiniLM-L6-v2")
    assert sum("model_quantized" in seen.path for seen in hub.requests) == 1


@needs_model
def test_a_cached_model_needs_no_request():
    with serve(lambda _: Response(status=404)) as hub:
        hub.verify_request = lambda *connection: hub.requests.append(connection)
        assert rank_twice_in_a_new_process(hub) == ["[1, 0] "] * 2
    assert hub.requests == []


def test_passages_end_with_sentences():
    sentence = "As A. Author et al. Showed in Fig. 2, the flux was 3.5 mJy. "
    passages = split(sentence * 60, "page 2")
    assert len(passages) == 4
    assert all(p.text.startswith("As") and p.text.endswith("mJy.") for p in passages)
    assert {passage.place for passage in passages} == {"page 2"}


def test_splitting_loses_nothing_and_bounds_every_passage():
    chance = random.Random(3)
    pieces = ["word ", "End. ", "\n", "\n\n", "海。", "x" * 1500, " " * 1200, "3.14 "]
    for _ in range(200):
        weights = [chance.random() ** 4 for _ in pieces]
        text = "".join(chance.choices(pieces, weights, k=chance.randrange(60)))
        texts = [passage.text for passage in split(text, "")]
        assert "".join("".join(texts).split()) == "".join(text.split())
        assert all(0 < len(piece) <= LONGEST and piece in text for piece in texts)
