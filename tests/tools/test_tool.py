import json
import random
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import BaseModel, Field

from inquiro.agent import ConfigurationError
from inquiro.tools import BUILTIN, Context, Registry, ToolError, attach, run_tool, tool


class Band(Enum):
    RED = "red"
    BLUE = "blue"


class Region(BaseModel):
    title: str = Field(description="Its name.")
    parts: list["Region"] = []


def observe(
    target: str,
    band: Band,
    context: Context,
    region: Region | None = None,
    seconds: Annotated[float, Field(gt=0)] = 1.0,
    box: tuple[float, float] = (0, 1),
    json: Literal["yes"] = "yes",
) -> dict:
    """Observe a target.

    Args:
        target: What to point at.
    """
    return {"band": band, "region": region, "alpha": context.alpha, "flux": np.array([1, np.nan])}


def test_a_schema_is_flat_and_takes_its_words_from_the_docstring():
    arguments = tool(observe).arguments
    assert arguments.description == "Observe a target."
    assert arguments.schema["required"] == ["target", "band"]
    properties = arguments.schema["properties"]
    assert list(properties) == ["target", "band", "region", "seconds", "box", "json"]
    assert properties["target"] == {"description": "What to point at.", "type": "string"}
    assert properties["region"]["properties"]["title"]["description"] == "Its name."
    for word in ("$ref", "$defs", "anyOf", "null", "const", "exclusiveMinimum", "prefixItems"):
        assert word not in json.dumps(arguments.schema)


def test_arguments_are_validated_and_results_become_json():
    output = run_tool(observe, {"target": 7, "band": "red", "region": {"title": "core"}})
    region = {"title": "core", "parts": []}
    assert output.data == {"band": "red", "region": region, "alpha": 0.05, "flux": [1, None]}
    with pytest.raises(ToolError, match=r"band: Input should be.*seconds: Input should be greater"):
        run_tool(observe, {"target": "M31", "band": "green", "seconds": 0})


def test_a_model_and_a_function_make_a_tool():
    @tool(read_only=True)
    async def name_of(region: Region) -> str:
        return region.title

    assert list(name_of.arguments.schema["properties"]) == ["title", "parts"]
    assert run_tool(name_of, {"title": "core"}).text == "core"


def test_a_tool_is_still_its_function():
    def scale(x: float, by: float = 2) -> float:
        return x * by

    assert tool(scale)(2, by=4) == 8
    assert run_tool(partial(scale, by=3), {"x": 2}).data == 6


def test_what_cannot_be_a_tool_is_named():
    def opaque(x: np.ndarray) -> None: ...

    for tools, said in [([lambda: 1], "lambda"), ([observe, observe], "Two tools"), ([3], "not 3")]:
        with pytest.raises(ConfigurationError, match=said):
            Registry(tools)
    with pytest.raises(ConfigurationError, match="opaque"):
        run_tool(opaque, {})


@pytest.mark.model("HuggingFaceTB/SmolLM2-135M-Instruct")
def test_all_the_built_in_schemas_fit_in_4000_tokens():
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    specs = [
        {"name": t.name, "description": t.arguments.description, "parameters": t.arguments.schema}
        for t in Registry()
    ]
    assert len(specs) == len(BUILTIN) and all(spec["description"] for spec in specs)
    assert len(Tokenizer.from_file(path).encode(json.dumps(specs, separators=",:")).ids) < 4000


def heard(text):
    context = Context()
    return {name: context.tables[name].columns["value"] for name in context.hear(text)}


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        ("A = [1, 2.5] and group B (3, -4, 5e2)", {"A": [1, 2.5], "B": [3, -4, 500]}),
        ("before: 1.2, 3, 4 and 5.", {"before": [1.2, 3, 4, 5]}),
        (
            "[1 2 3], [1,2,3], [1,5; 2,5]",
            {"list_1": [1, 2, 3], "list_2": [1, 2, 3], "list_3": [1.5, 2.5]},
        ),
        ('x = ["8", NaN, inf], x = [1, 2]', {"x": [8, None, None], "x_2": [1, 2]}),
        ("At (36.1, -5.3) on May 3, 2010, 1,016 hPa; [1,200, 1,350]", {}),
    ],
)
def test_lists_in_a_question_become_tables(text, tables):
    assert heard(text) == tables


def test_any_list_is_read_back_exactly():
    for seed in range(200):
        rng = random.Random(seed)
        values = [
            rng.choice([rng.randint(-(10**18), 10**18), rng.gauss() * 10 ** rng.randint(-30, 30)])
            for _ in range(rng.randint(2, 9))
        ]
        separator = rng.choice([", ", "; ", " ", ",\n  "])
        assert heard(f"Is v = [{separator.join(map(repr, values))}] odd?") == {"v": values}


def test_a_retyped_list_must_match_a_whole_one():
    context = Context()
    context.hear("A = [1, 2, 3.5]")
    context.require_known_list([1.0, 2.0, 3.5])
    for garbled in ([1, 2], [1, 2, 3.6]):
        with pytest.raises(ToolError, match="tables: A"):
            context.require_known_list(garbled)


def test_attachments_get_distinct_names_and_a_folder_gives_only_its_own_files(tmp_path):
    for name in (
        "in/2010 data.csv",
        "in/a/Notes.md",
        "in/notes.pdf",
        "in/.env",
        "in/x.exe",
        "secret.txt",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path("in/out.txt").symlink_to(tmp_path / "secret.txt")
    Path("in/hidden.txt").symlink_to(".env")
    files = attach(["in", {"notes": np.ones(3)}])
    assert [(file.name, file.label) for file in files] == [
        ("t_2010_data", "2010 data.csv"),
        ("notes", "notes.pdf"),
        ("Notes_2", "a/Notes.md"),
        ("notes_3", "notes"),
    ]
