"""Whole jobs, through the import and the CLI, over HTTP. The model's turns are scripted."""

import json
import runpy
from pathlib import Path

import pytest

from inquiro.agent import Agent
from inquiro.tools import BUILTIN
from tests.support import SHARED
from tests.support.arxiv import Arxiv
from tests.support.model import KS_CALL, KS_QUESTION, calls, results

pytest_plugins = ["tests.support.services"]
pytestmark = pytest.mark.usefixtures("by_keyword")

OWN_TOOLS = """
def station_code(name: str) -> int:
    return {"North Pier": 6001}[name]

def add(a: int, b: int) -> int:
    return a + b
"""
PAPERS = [  # synthetic, but for the last one's id, title and first authors
    *(
        {
            "id": f"{year % 100}03.0000{n}",
            "title": f"Retrieval-augmented generation, part {n}",
            "abstract": f"Retrieval raises accuracy to {60 + n}.5%.",
            "published": f"{year}-03-01",
        }
        for n, year in enumerate([2023, 2024, 2024, 2024, 2025])
    ),
    {
        "id": "1706.03762",
        "title": "Attention Is All You Need",
        "abstract": "A stand-in for the abstract.",
        "published": "2017-06-12",
        "authors": ["Ashish Vaswani", "Noam Shazeer"],
    },
]


@pytest.fixture(params=["import", "cli"])
def ask(request, cli):
    """Asks with every built-in tool on offer, and returns the JSON of a fully supported answer."""

    def run(question, file=None, own=None):
        if request.param == "cli":
            options = [*(["-f", file] if file else []), *(["--tools", f"all,{own}"] if own else [])]
            printed = cli(question, "--json", *options).out
        else:
            functions = filter(callable, runpy.run_path(own).values()) if own else []
            agent = Agent(tools=[*BUILTIN, *functions], files=[file] if file else [])
            printed = agent.run(question).export("json")
        result = json.loads(printed)
        assert result["stop_reason"] == "answered"
        assert result["claims"] and all(claim["supported"] for claim in result["claims"])
        return result

    return run


def test_two_samples_in_the_question(ask, model):
    requests = model(calls(KS_CALL), "No: D = 0.8889 and p = 0.00074044.")
    data = ask(KS_QUESTION)["calls"][0]["data"]
    assert (data["statistic"], data["p_value"]) == pytest.approx((8 / 9, 0.00074043603))
    assert "rejected" in results(requests[1])[0]


def test_a_mean_from_a_tool_after_the_models_own_is_caught(ask, model):
    sums = [("calculate", {"expression": e}) for e in ("mean(list_1)", "20.6 - 18.4")]
    requests = model("The mean is 21.5.", calls(*sums), "The mean is 19.54; it warmed by 2.2.")
    result = ask("Mean and warming of buoy readings [18.4, 18.9, 19.7, 20.1, 20.6]?")
    assert [call["data"]["value"] for call in result["calls"]] == [19.54, 2.2]
    assert "21.5" in requests[1]["messages"][-1]["content"]


def test_the_users_own_two_functions(ask, model):
    Path("mine.py").write_text(OWN_TOOLS)
    lookup, total = ("station_code", {"name": "North Pier"}), ("add", {"a": 6001, "b": 20})
    requests = model(calls(lookup), calls(total), "It is 6021.")
    ask("What is North Pier's code, plus 20?", own="mine.py")
    assert results(requests[2]) == ["6001", "6021"]


def test_a_power_and_a_papers_authors_in_one_turn(ask, model, arxiv_serving):
    arxiv_serving(Arxiv(PAPERS))
    title = "Attention Is All You Need"
    model(
        calls(("calculate", {"expression": "2^10"}), ("search_arxiv", {"query": title})),
        "It is 1024. The paper is by Vaswani et al. (2017), arXiv:1706.03762.",
    )
    result = ask(f'What is 2^10, and who wrote "{title}"?')
    assert result["calls"][0]["data"]["value"] == 1024
    (reference,) = result["references"]
    assert "Vaswani" in reference and title in reference


def test_a_dated_search_is_read_and_cited(ask, model, arxiv_serving):
    arxiv = arxiv_serving(Arxiv(PAPERS))
    ids = [paper["id"] for paper in PAPERS[1:4]]
    search = {"query": "retrieval-augmented generation", "since": "2024", "until": "2024"}
    model(
        calls(("search_arxiv", search)),
        calls(*[("read_paper", {"id": id}) for id in ids]),
        "\n".join(f"{n}. arXiv:{id} reaches {60 + n}.5%." for n, id in enumerate(ids, 1)),
    )
    result = ask("Summarise three papers on retrieval-augmented generation from 2024.")
    assert sorted(source["id"] for source in result["sources"]) == [f"arXiv:{id}" for id in ids]
    assert len(result["references"]) == 3
    assert "submittedDate:[202401010000 TO 202412312359]" in arxiv.requests[0].query["search_query"]


@pytest.mark.shared
@pytest.mark.parametrize(
    "answer",
    [
        "Yes. Pressure fell to 995.06 hPa on 16 February 2010 at 35°N 5°W, against 1020.55 hPa "
        "for all Februaries and 1017.79 hPa for all months.",
        "Sí. La presión bajó a 995,06 hPa el 16 de febrero de 2010 en 35°N 5°O, frente a "
        "1020,55 hPa en todos los febreros.",
    ],
    ids=["english", "spanish"],
)
def test_a_storm_in_a_grid(ask, model, answer):
    name = "erainterim_msl_2000_2010"
    place = {"name": name, "variable": "msl", "lat": 36, "lon": -5.6}
    periods = [place | {"start": month, "end": month} for month in ("2010-02", "2011-01")]
    model(
        calls(("inspect_data", {"name": name})),
        calls(*[("extract_grid", period) for period in periods]),
        answer,
    )
    result = ask(
        "Was there a notable weather event at the Strait of Gibraltar in February 2010?",
        SHARED / "data" / "netcdf" / "erainterim_msl_2000-2010.nc",
    )
    assert [call["status"] for call in result["calls"]] == ["ok", "ok", "error"]
    assert "2010-12-31" in result["calls"][2]["text"]
