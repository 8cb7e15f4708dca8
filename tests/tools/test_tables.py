"""`inspect_data`, `query_data`, `read_columns` and the cache, on synthetic tables."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from inquiro.base import settings
from inquiro.tools import Context, Registry, Table, ToolError, attach, run_tool
from inquiro.tools.tables import cache, catalog, sandbox
from inquiro.tools.tables.columns import read_columns

BIRDS = """# Weighed at dawn
species,mass (g),day,tag
wren,10,2024-01-01,8
wren,NA,2024-01-02,9
jay,160,,lost
jay,-999,2024-01-04,7.5
NA,170,2024-01-05,6
"""


@pytest.fixture
def context(tmp_path):
    (tmp_path / "birds.csv").write_text(BIRDS)
    with Context(attach(tmp_path / "birds.csv")) as context:
        yield context


def query(context, sql):
    return run_tool("query_data", {"sql": sql}, context)


def entries():
    return sorted(settings.home("cache", "tables").iterdir())


def test_offered_only_with_data(context):
    tools = Registry(["inspect_data", "query_data"])
    assert (len(tools.offered(Context())), len(tools.offered(context))) == (0, 2)


def test_inspect(context):
    result = run_tool("inspect_data", {"name": "BIRDS.csv"}, context)
    assert "5 rows, 4 columns" in result.text
    assert "- species (text): n 4; 1 missing; 2 distinct: jay (2), wren (2)" in result.text
    assert '- "mass (g)" (integer, g): n 3; 2 missing; 10 to 170; mean 113.3333' in result.text
    assert "2024-01-01 to 2024-01-05" in result.text
    assert "-999 (1 row" in result.text
    assert "Weighed at dawn" in result.text
    assert result.data["columns"][1]["mean"] == pytest.approx(340 / 3, rel=1e-15)


def test_inspect_stays_short_on_a_wide_table():
    context = Context(attach({"wide": {f"band_{i}": [i, i + 1.0, np.inf] for i in range(150)}}))
    text = run_tool("inspect_data", {"name": "wide"}, context).text
    assert len(text) < 2500
    assert "band_149" in text
    text = run_tool("inspect_data", {"name": "wide", "columns": ["BAND_140"]}, context).text
    assert "n 2; 1 infinite; 140 to 141; mean 140.5" in text


def test_long_comments_are_cut_and_can_be_had(tmp_path):
    (tmp_path / "t.csv").write_text("".join(f"# remark {i} here\n" for i in range(300)) + "x\n1\n")
    context = Context(attach(tmp_path / "t.csv"))
    assert "remark 150 " not in run_tool("inspect_data", {"name": "t"}, context).text
    whole = run_tool("inspect_data", {"name": "t", "all_comments": True}, context)
    assert "remark 150 " in whole.text


def test_a_result_is_a_table_also_in_another_conversation(context):
    first = query(context, """SELECT species, "mass (g)" FROM birds WHERE species = 'jay';""")
    assert first.table.units == {"mass (g)": "g"}
    assert "-999 (1 row" in first.text
    second = query(context, 'SELECT sum("mass (g)") AS total FROM result_1 -- a remark')
    resumed = Context(context.files, tables={r.table.name: r.table for r in (first, second)})
    assert read_columns(resumed, "result_2", [(None, "number")])[0].values.tolist() == [160]
    assert "(integer, g): n 1" in run_tool("inspect_data", {"name": "result_1"}, resumed).text


def test_lists_in_the_question_join_with_files(context):
    context.hear("A = [10, 170, 3]")
    result = query(context, 'SELECT day FROM a JOIN birds ON value = "mass (g)" ORDER BY 1')
    assert result.data["rows"] == [["2024-01-01"], ["2024-01-05"]]


def test_the_preview_is_capped():
    result = query(Context(attach({"t": np.arange(5000) / 2})), "FROM t")
    assert (result.data["row_count"], len(result.data["rows"])) == (5000, 1000)
    assert "Shown: 40 rows" in result.text
    assert "\n19.5" in result.evidence
    assert "\n20.5" not in result.evidence


@pytest.mark.parametrize(
    ("sql", "operands"),
    [
        ("SELECT 107.5 / 5 FROM t", ("107.5", "5")),
        ("SELECT round(avg(x), 3) FROM t WHERE x > 0.25 LIMIT 70", ()),
        ("SELECT '21.5'::DOUBLE + 0 * x FROM t", ("21.5", "0")),
        ("SELECT sum(CASE WHEN x > 1.25 THEN 33 END), count(*) FILTER (x < 7.5) FROM t", ("33",)),
        ("SELECT quantile_cont(x, 0.95), avg((x > 1.25)::INT) FROM t", ()),
        ("SELECT percentile_cont(0.95) WITHIN GROUP (ORDER BY x + 21.5) FROM t", ("21.5",)),
        ("WITH c AS (SELECT 21.5 AS y) SELECT y FROM c, t", ("21.5",)),
        ("SELECT * REPLACE (21.5 AS x) FROM t", ("21.5",)),
        ("SELECT range FROM t, range(300) WHERE range = 215", ("300", "215")),
    ],
)
def test_typed_numbers_in_selected_values_are_operands(sql, operands):
    assert query(Context(attach({"t": {"x": [1.0, 2.0]}})), sql).operands == operands


def test_typed_numbers_cannot_be_laundered(context):
    assert query(context, "WITH birds AS (SELECT 1.5 AS x) FROM birds").evidence == ""
    with pytest.raises(ToolError, match="typed into SQL"):
        read_columns(context, "result_1", [("x", "number")])
    assert "21.5" not in query(context, 'SELECT count(*) AS "21.5" FROM birds').evidence
    query(context, "SELECT 21.5 AS x FROM birds")
    assert query(context, "SELECT max(x) FROM result_3").operands == ("21.5",)
    assert run_tool("inspect_data", {"name": "result_3"}, context).operands == ("21.5",)
    renamed = run_tool("inspect_data", {"name": "result_2"}, context)
    assert "21.5" in renamed.text
    assert "21.5" not in renamed.evidence
    assert "1 row" in renamed.evidence
    described = query(context, "DESCRIBE result_2")
    assert "21.5" in described.text
    assert "21.5" not in described.evidence


@pytest.mark.parametrize(
    "sql",
    [
        "FROM 'other.csv'",
        "FROM read_csv('other.csv')",
        "SELECT (SELECT content FROM read_text('other.csv')) FROM birds",
        "FROM glob('*')",
        "FROM query('FROM ''other.csv''')",
        "COPY birds TO 'copy.csv'",
        "SELECT 1; SELECT 2",
        "ATTACH 'new.db'",
        "SET enable_external_access = true",
        "WITH gone AS (DELETE FROM birds RETURNING *) FROM gone",
        "FROM duckdb_settings()",
        "FROM pg_catalog.pg_settings",
        "WITH duckdb_views AS (FROM duckdb_views) FROM duckdb_views",
        "SELECT current_setting('secret_directory')",
        "SELECT getenv('HOME')",
        "SELECT random() FROM birds",
        "FROM birds USING SAMPLE 2",
        "SELECT " + "(" * 3000 + "1" + ")" * 3000,
        "",
    ],
    ids=lambda sql: sql[:40],
)
def test_sql_is_confined_as_a_query_and_as_a_stored_table(context, tmp_path, sql):
    (tmp_path / "other.csv").write_text("private\n1\n")
    with pytest.raises(ToolError):
        query(context, sql)
    context.tables["stored"] = Table("stored", sql=sql or " ")
    with pytest.raises(ToolError):
        query(context, "FROM stored")
    assert {path.name for path in tmp_path.iterdir()} <= {"birds.csv", "other.csv", "inquiro-home"}


def test_the_engine_itself_refuses_other_files(context):
    query(context, "FROM birds")
    (entry,) = entries()
    job = sandbox.Job([], {}, f"FROM '{entry / 'rows.parquet'}'", 1, 5, sandbox.MEMORY)
    with pytest.raises(ToolError, match="Permission"):
        sandbox.run(job, tame=True)


@pytest.mark.parametrize(
    "where",
    ["true) UNION ALL (SELECT 5", "true; SELECT 1", "1 IN (FROM 'birds.tsv')", "true LIMIT 1"],
)
def test_a_condition_is_only_a_condition(context, where):
    with pytest.raises(ToolError):
        read_columns(context, "birds", [("mass (g)", "number")], where)


def test_time_and_memory_are_bounded(context, monkeypatch):
    monkeypatch.setattr(sandbox, "MEMORY", 300 << 20)
    with pytest.raises(ToolError, match="memory"):
        query(context, "SELECT length(repeat(species, 200000000)) FROM birds")
    context.deadline = time.monotonic() + 0.5
    with pytest.raises(ToolError, match="stopped after"):
        query(context, "SELECT sum(hash(range)) FROM range(1000000000000)")


def test_mistakes_name_what_exists(context):
    with pytest.raises(ToolError, match="Tables: birds"):
        query(context, "FROM bird")
    with pytest.raises(ToolError, match=r"species, mass \(g\), day, tag"):
        query(context, "SELECT weight FROM birds")
    with pytest.raises(ToolError, match="__raw"):
        query(context, "FROM birds__nonsense")
    with pytest.raises(ToolError, match="species holds 'jay', 'wren'"):
        read_columns(context, "birds", [("day", "any")], "species = 'Jay'")
    context.tables["loop"] = Table("loop", sql="FROM loop")
    with pytest.raises(ToolError, match="itself"):
        query(context, "FROM loop")


def test_columns_are_aligned_and_typed(context):
    wanted = [(None, "number"), ("SPECIES", "any"), ("day", "any"), ("mass (g)", "label")]
    mass, species, day, label = read_columns(context, "Birds", wanted)
    np.testing.assert_array_equal(mass.values, [10, np.nan, 160, np.nan, 170])
    assert (mass.name, mass.unit, "-999" in mass.notes[0]) == ("mass (g)", "g", True)
    assert species.values.tolist() == ["wren", "wren", "jay", "jay", None]
    assert day.values.dtype == "datetime64[us]"
    assert np.isnat(day.values).tolist() == [False, False, True, False, False]
    assert label.values.tolist() == ["10", None, "160", None, "170"]


def test_numbers_stored_as_text_are_parsed_and_real_text_refused(context):
    (tag,) = read_columns(context, "birds", [("tag", "number")], "tag[1] <> 'l' -- not lost")
    assert tag.values.tolist() == [8, 9, 7.5, 6]
    with pytest.raises(ToolError, match="text such as 'lost'"):
        read_columns(context, "birds", [("tag", "number")])


def test_threads_share_one_reading_and_only_named_files_are_read(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    for name in "abc":
        (folder / f"{name}.csv").write_text("x\n1\n2\n")
    context = Context(attach(folder))
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda _: read_columns(context, "b", [("x", "number")]), range(4))
        assert [column.values.tolist() for (column,) in found] == [[1, 2]] * 4
    assert len(entries()) == 1


def test_another_process_does_not_parse_again(context, monkeypatch):
    script = (
        "from inquiro.tools import Context, attach, run_tool\n"
        "run_tool('inspect_data', {'name': 'birds'}, Context(attach('birds.csv')))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    monkeypatch.setattr(catalog, "load", lambda *_: pytest.fail("parsed again"))
    assert query(context, "SELECT count(*) FROM birds__raw").data["rows"] == [[5]]


@pytest.mark.parametrize("hashed_whole", [1 << 20, 0])
def test_the_cache_is_never_stale(context, monkeypatch, hashed_whole):
    monkeypatch.setattr(cache, "_HASHED_WHOLE", hashed_whole)
    path, sql = Path("birds.csv"), 'SELECT max("mass (g)") FROM birds'
    assert query(context, sql).data["rows"] == [[170]]
    before = path.stat()
    path.write_text(BIRDS.replace("170", "171"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert query(context, sql).data["rows"] == [[171]]


@pytest.mark.parametrize("damaged", ["rows.parquet", "about.json"])
def test_a_damaged_entry_is_made_again(context, damaged):
    query(context, "FROM birds")
    (entries()[0] / damaged).write_text(json.dumps([]))
    assert query(context, "FROM birds").data["row_count"] == 5


def test_the_cache_is_bounded(context, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    query(context, "FROM birds")
    (old,) = entries()
    os.utime(old, (0, 0))
    query(context, "FROM birds__numbers")
    assert len(entries()) == 1
    assert not old.exists()


def test_data_from_memory_leaves_no_copy(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    with Context(attach({"t": [1, 2]})) as context:
        assert query(context, "SELECT sum(value) FROM t").data["rows"] == [[3]]
    assert not [*(tmp_path / "temporary").iterdir(), *entries()]
