"""Files as people save them. Every fixture here is synthetic."""

import csv
import gzip
import io
import json
import random
import zipfile
from datetime import date, datetime

import numpy as np
import pytest

from inquiro.tools import Context, ToolError, attach, run_tool
from inquiro.tools.tables import text, workbook
from tests.support import SHARED


def query(source, sql="FROM t"):
    with Context(attach({"t": source})) as context:
        return run_tool("query_data", {"sql": sql}, context)


def columns(source, table="t"):
    data = query(source, f"FROM {table}").data
    return {name: [row[i] for row in data["rows"]] for i, name in enumerate(data["columns"])}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


CLEAN = "site,depth,n\nMálaga,1250.5,1200\nCádiz,-1.5,3\nTarifa,,7\n"
EXPECTED = {"site": ["Málaga", "Cádiz", "Tarifa"], "depth": [1250.5, -1.5, None], "n": [1200, 3, 7]}
SAME = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": "site;depth;n\nMálaga;1.250,5;1.200\nCádiz;-1,5;3\nTarifa;;7\n",
    "thousands commas": CLEAN.replace("1250.5,1200", '"1,250.5","1,200"'),
    "thousands spaces": CLEAN.replace("1200", "1\u00a0200"),
    "title": "Title,,\n,,\n" + CLEAN,
    "comments": '# A 5" probe\n# Source: A. Author\n' + CLEAN,
    "many comments": "# A remark\n" * 1500 + CLEAN,
    "export details": "Station,Tarifa\nLatitude,36.0\n\n" + CLEAN,
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "units row": CLEAN.replace("n\n", "n\n,m,-\n", 1),
    "units in cells": CLEAN.replace(".5", ".5 m"),
    "totals": CLEAN + "Total,1249,1210\nSource: A. Author\n",
    "totals with no label": CLEAN + ",1249,1210\n",
    "blank rows": CLEAN.replace("3\n", "3\n\n , ,\n") + ",,\n",
    "joined files": CLEAN.replace("3\n", "3\nsite,depth,n\n"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "NA": CLEAN.replace(",,", ",NA,"),
    "spreadsheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "minus sign": CLEAN.replace("-", "−"),
    "decomposed accents": CLEAN.replace("á", "a\u0301"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "cp1252": CLEAN.encode("cp1252"),
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "aligned": "site    depth    n\nMálaga 1250.5 1200\nCádiz    -1.5    3\nTarifa           7",
    "Markdown": "|site|depth|n|\n|---|--:|--:|\n|Málaga|1250.5|1200|\n|Cádiz|-1.5|3|\n|Tarifa||7|",
}


@pytest.mark.parametrize("variant", SAME)
def test_ways_of_saving_give_the_same_table(saved, variant):
    assert columns(saved(SAME[variant])) == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("city\nNew York\nSan José\n", {"city": ["New York", "San José"]}),
        ("a,1\nb,2.5\n", {"column1": ["a", "b"], "column2": [1, 2.5]}),
        ("c,2019,2020\nA,1,2\nB,3,4\n", {"c": ["A", "B"], "2019": [1, 3], "2020": [2, 4]}),
        ('x\n"one\ntwo"\n5" pipe\n', {"x": ["one\ntwo", '5" pipe']}),
        ("x,X\n1,2\n", {"x": [1], "X_2": [2]}),
        ("x,y\n", {"x": [], "y": []}),
        ("c,x\nNA,NA\nFR,2\nDE,3\n", {"c": ["NA", "FR", "DE"], "x": [None, 2, 3]}),
        ("c\nNA\nNone\nNa\nCl\n", {"c": [None, "None", "Na", "Cl"]}),
        ("zip,month\n02134,01\n10001,12\n", {"zip": ["02134", "10001"], "month": [1, 12]}),
        ("r,n\nPoor,3\nGood,10\nAverage,4\n", {"r": ["Poor", "Good", "Average"], "n": [3, 10, 4]}),
        ("g,x\na,1\nb,n.d.\nc,3\nd,4\ne,5\n", {"g": [*"abcde"], "x": ["1", "n.d.", *"345"]}),
        (
            "Site,T,,S,\n,min,max,min,max\nA,1,2,3,4\n",
            {"Site": ["A"], "T min": [1], "T max": [2], "S min": [3], "S max": [4]},
        ),
        (
            "id,wide\n5853498713190525697,15853498713190525697\n",
            {"id": [5853498713190525697], "wide": [15853498713190525697]},
        ),
    ],
)
def test_layouts_and_types(saved, content, expected):
    assert columns(saved(content)) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# x y\n1 2.5D-01\n3 4\n", {"x": [1, 3], "y": [0.25, 4]}),
        ("# Made by\n#  hand\n1 2\n3 4\n", {"column1": [1, 3], "column2": [2, 4]}),
        ("# Measured by hand\n1 2 3\n", {"column1": [1], "column2": [2], "column3": [3]}),
        (
            "Run 5 of 9\nx y\n(m) (s)\n--- ---\n1 2\n\n3 4\nThe end of it\n",
            {"x": [1, 3], "y": [2, 4]},
        ),
        ("A study\nB0 1.5 2.5\n\nData: y x\n 1 2\n 3 4\n 5 6\n", {"y": [1, 3, 5], "x": [2, 4, 6]}),
        (
            "city       pop\nNew York   8.4\nRome       2.8\n",
            {"city": ["New York", "Rome"], "pop": [8.4, 2.8]},
        ),
        ("a\t\tb\n1.5\t\t2\n100000.25\t3\n", {"a": [1.5, 100000.25], "b": [2, 3]}),
        ("a b\n1,5 2\n3,25 4\n", {"a": [1.5, 3.25], "b": [2, 4]}),
    ],
)
def test_columns_separated_by_spaces(saved, content, expected):
    assert columns(saved(content, "t.dat")) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["31/01/2024", "01/02/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/24 13:05", "2/1/24 9:00"], ["2024-01-31 13:05:00", "2024-02-01 09:00:00"]),
        (["01.02.2024", "NA"], ["2024-02-01", None]),
        (["1/1/2023", "1/1/2024"], ["2023-01-01", "2024-01-01"]),
        (["5 Jan 2024", "17 May 2024"], ["2024-01-05", "2024-05-17"]),
        (
            ["2024-01-01T00:30+02:00", "2024-01-01 05:00:00Z"],
            ["2023-12-31 22:30:00", "2024-01-01 05:00:00"],
        ),
        (["2024-01-01 25:61", "2024-01-01 10:00"], ["2024-01-01 25:61", "2024-01-01 10:00"]),
    ],
)
def test_dates(saved, cells, expected):
    assert columns(saved("x,when\n" + "".join(f"1,{cell}\n" for cell in cells)))["when"] == expected


def test_ambiguous_dates_wait_for_the_user(saved):
    path = saved("day,x\n01/02/24,1\n03/04/24,2\n")
    with pytest.raises(ToolError, match=r"day: .*'01/02/24'.* __dmy or __mdy or __ymd"):
        query(path, "SELECT max(day::DATE) FROM t")
    assert query(path, "SELECT sum(x) FROM t").data["rows"] == [[3]]
    assert columns(path, "t__dmy")["day"] == ["2024-02-01", "2024-04-03"]
    assert columns(path, "t__mdy")["day"] == ["2024-01-02", "2024-03-04"]
    named = Context(attach({"log__dmy": path}))
    assert "2024-04-03" in run_tool("inspect_data", {"name": "log__dmy"}, named).text


def test_ambiguous_numbers_wait_for_the_user(saved):
    path = saved("g;x\na;1,200\nb;45,000\n")
    with pytest.raises(ToolError, match="__decimal_point or __decimal_comma"):
        query(path)
    assert columns(path, "t__decimal_comma")["x"] == [1.2, 45]
    assert columns(path, "t__decimal_point")["x"] == [1200, 45000]


def test_stray_text_among_numbers_is_never_dropped_unasked(saved):
    path = saved("g,x\na,9\nb,(1.5)\nc,10\nd,-9999\n")
    for sql in ("SELECT avg(x) FROM t", "SELECT max(x) FROM t", "FROM t ORDER BY x LIMIT 1"):
        with pytest.raises(ToolError, match=r"'\(1.5\)'.*__numbers"):
            query(path, sql)
    assert columns(path, "t__numbers")["x"] == [9, None, 10, None]
    assert columns(path, "t__negatives")["x"] == [9, -1.5, 10, None]


def test_subtotals_are_pointed_out(saved):
    assert "'Subtotal' are kept" in query(saved("g,x\na,1\nSubtotal,1\nb,2\n")).text


def test_the_user_can_name_the_header_line(saved):
    assert columns(saved("5,7\n1,2\n"), "t__header_1") == {"5": [1], "7": [2]}
    assert columns(saved("a,b\nc,d\n"), "t__header_0")["column1"] == ["a", "c"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "it is empty"),
        ("t.csv", "a,b\n1,1,5\n7,2,5\n", "line 2 has 3 cells"),
        ("t.csv", 'a,b\n1,"open\n2,x\n', "quote on line 2 is never closed"),
        ("t.csv", bytes(range(32)) * 9, "not text"),
        ("t.dat", "a b c\n1 2 3\n4 5\n6 7 8\n9 10 11\n", "line 3 .* does not line up"),
        ("t.xlsx", b"PK\x03\x04 cut short", "not a workbook"),
        ("t.xls", "<html><table></table></html>", "HTML"),
        ("t.jsonl", '{"a": 1}\n{"a": \n', "Malformed JSON"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Cannot read t.csv.gz"),
        ("t.fits", "SIMPLE  = nothing", "not a valid FITS"),
    ],
)
def test_bad_files_get_their_cause(saved, name, content, message):
    with pytest.raises(ToolError, match=message):
        query(saved(content, name))


@pytest.mark.parametrize(
    ("late", "expected"),
    [
        ("2.6", 2.6),
        ("5853498713190525697", 5853498713190525697),
        ("n/a", None),
        ("<5", None),
        ('"2,5"', 2.5),
        ("1\r", 1),
        ("1\n# a remark", 1),
        ("oops", "oops"),
    ],
)
def test_one_cell_deep_in_a_large_file(saved, late, expected):
    rows = [f"{i},{'padding' * 8},{late if i == 9000 else i % 7}" for i in range(20_000)]
    path = saved("Title,,\ni,pad,x\n" + "\n".join(rows))
    assert path.stat().st_size > text.DIRECT_BYTES
    sql = "SELECT count(*), max(i), first(x) FILTER (i = 9000) FROM t"
    assert query(path, sql).data["rows"] == [[20_000, 19_999, expected]]


def test_a_trailing_minus_is_a_sign_unless_it_may_be_a_range(saved):
    path = saved("age;change\n0-;1,5-\n18-;2,25\n65-;3\n")
    assert columns(path) == {"age": ["0-", "18-", "65-"], "change": [-1.5, 2.25, 3]}


def test_a_spreadsheets_day_numbers_are_named_as_such(saved):
    path = saved("Date,x\n45296,1\n45299,2\n")
    assert "DATE '1899-12-30' + n::INT" in query(path).text
    sql = """SELECT min(DATE '1899-12-30' + "Date"::INT) FROM t"""
    assert query(path, sql).data["rows"] == [["2024-01-05"]]


@pytest.mark.parametrize(
    ("start", "encoding"),
    [("", "utf-8"), ("", "utf-8-sig"), ("", "utf-16"), ("", "cp1252"), ("# exported\n", "utf-8")],
)
def test_large_json_lines_in_any_encoding(saved, start, encoding):
    rows = [f'{{"i": {i}, "site": "Málaga{"." * 50}"}}\n' for i in range(20_000)]
    path = saved((start + "".join(rows)).encode(encoding), "t.jsonl")
    sql = "SELECT count(*), max(i), min(site[:6]) FROM t"
    assert query(path, sql).data["rows"] == [[20_000, 19_999, "Málaga"]]


@pytest.mark.parametrize("late", ["2.6", "2.6 # checked", "2.6\n\n# a b c", "2.6\ni pad x"])
def test_a_large_file_separated_by_spaces(saved, late):
    rows = [f"{i:6} {'padding' * 8}\t {late if i == 9000 else 0}" for i in range(20_000)]
    path = saved("# A remark\n\n\ni pad x\n\n" + "\n".join(rows), "t.dat")
    assert query(path, "SELECT count(*), min(i), sum(x) FROM t").data["rows"] == [[20_000, 0, 2.6]]
    with pytest.raises(ToolError, match="line 9006"):
        query(saved(path.read_text().replace(late, ""), "t.dat"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_large_files_lose_no_row_below_a_preamble(saved, encoding, end):
    rows = [f"{i};{'ñ' if i == 9000 else 'padding' * 8};{i},5" for i in range(20_000)]
    path = saved(end.join(["Title", "", "", "i;pad;x", "", *rows]).encode(encoding))
    found = query(path, "SELECT count(*), min(x), max(pad) FROM t")
    assert found.data["rows"] == [[20_000, 0.5, "ñ"]]


def random_table(rng, rows):
    makers = [
        lambda: rng.randrange(-500, 500),
        lambda: rng.randrange(-9000, 9000) / 16 + 0.03125,
        lambda: rng.choice(["calm sea", "a, b; c", 'the "eye"', "Ñ", "two\nlines"]),
        lambda: date.fromordinal(rng.randrange(730_000, 740_000)).isoformat(),
    ]
    chosen = [makers[0], *rng.choices(makers, k=rng.randint(1, 4))]
    return {
        f"name {i}": [None if i and row and rng.random() < 0.1 else make() for row in range(rows)]
        for i, make in enumerate(chosen)
    }


@pytest.mark.parametrize("seed", range(24))
def test_random_tables_survive_random_dialects(saved, monkeypatch, seed):
    rng = random.Random(seed)
    direct = seed % 3 == 0
    if direct:
        monkeypatch.setattr(text, "DIRECT_BYTES", 2000)
        monkeypatch.setattr(text, "_END_BYTES", 2000)
    table = random_table(rng, 600 if direct else rng.randint(2, 30))
    delimiter, missing = rng.choice(",;\t|"), rng.choice(["", "NA", "NaN"])
    mark = rng.choice(".,") if delimiter != "," else "."
    out = io.StringIO(newline="")
    out.write(rng.choice(["", "A title\n\n", "# made, by a program\n"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(out, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerow(table)
    for row in zip(*table.values(), strict=True):
        writer.writerow(missing if x is None else str(x).replace(".", mark) for x in row)
    content = out.getvalue() if direct else out.getvalue().replace("\n", rng.choice(["\n", "\r\n"]))
    assert columns(saved(content)) == table


@pytest.mark.parametrize("seed", range(8))
def test_random_aligned_tables(saved, seed):
    rng = random.Random(seed)
    table = {
        f"v{i}": [round(rng.gauss(0, 20), 2) for _ in range(12)] for i in range(rng.randint(1, 6))
    }
    width = rng.randint(8, 12)
    lines = [
        "".join(f"{x:>{width}}" for x in row) for row in [table, *zip(*table.values(), strict=True)]
    ]
    start = rng.choice(["", "#", "# 12 readings\n#", "Taken on 3 days\n\n"])
    assert columns(saved(start + "\n".join(lines), "t.txt")) == table


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([315.7, -99.99, 409.6], [315.7, None, 409.6]),
        ([0, -999, 3000, -9999], [0, None, 3000, None]),
        ([5, 12, 9999, 8], [5, 12, None, 8]),
        ([-99.9, -95, -97], None),
        ([-1500, -999, 200], None),
        ([4.99, 99.99, 19.99], None),
        ([120, 480, 999, 30], None),
        ([1.5, 2.5, 3.5, 1e6, -1e5], None),
        ([1.5, 2.5, 3.5, 1e5], None),
        ([1.5, 2.5, 3.5, 999999.99], [1.5, 2.5, 3.5, None]),
    ],
)
def test_missing_value_codes(values, kept):
    assert columns({"x": values}) == {"x": kept or values}
    assert ("missing-value code:" in query({"x": values}).text) == bool(kept)
    assert columns({"x": values}, "t__raw") == {"x": values}


def test_an_unnamed_index_beside_labels_alone(saved):
    path = saved('"","smokes","ill"\n"1","yes","no"\n"2","no","no"\n"3","no","yes"\n')
    assert columns(path)["smokes"] == ["yes", "no", "no"]


def test_codes_in_single_precision_and_in_comments(saved):
    assert columns(np.array([1.5, -99.99, np.nan], ">f4")) == {"value": [1.5, None, None]}
    path = saved("# -1 marks missing days\ndays,change\n-1,-1\n30,-4\n2,3\n")
    assert columns(path) == {"days": [None, 30, 2], "change": [-1, -4, 3]}


@pytest.mark.parametrize(
    "content", ["s,f\na,<0.5\nb,2\n", "s,l_f,f\na,<,0.5\nb,,2\n", "f,e,flim\n0.5,1,1\n2,1,0\n"]
)
def test_a_limit_is_not_a_measurement(saved, content):
    result = query(saved(content), "SELECT avg(f) FROM t")
    assert result.data["rows"] == [[2]]
    assert "limits rather than measurements: 1 row" in result.text
    assert columns(saved(content), "t__raw")["f"] == [0.5, 2]


@pytest.fixture
def book(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["These are notes"])
    first, second = book.create_sheet("Run 1"), book.create_sheet("raw")
    for row in [["A title"], [], ["site", "day", "x"], ["A", datetime(2024, 1, 2), 1.234]]:
        first.append(row)
    first.append([None, datetime(2024, 1, 3), "2.5"])
    first.append(["B", datetime(2024, 1, 4), "#N/A"])
    first.merge_cells("A4:A5")
    second.append(["y"])
    second.append([7])
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_every_sheet_of_a_workbook_is_reachable(book):
    days = ["2024-01-02", "2024-01-03", "2024-01-04"]
    assert columns(book) == {"site": ["A", "A", "B"], "day": days, "x": [1.234, 2.5, None]}
    assert "__Read_me, __Run_1, __raw_3" in query(book).text
    assert columns(book, "t__raw_3") == {"y": [7]}
    with pytest.raises(ToolError, match="__Run_1"):
        columns(book, "t__run_2")


def test_a_workbook_that_unpacks_too_far_is_refused(book, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 100_000)
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(200_000))
    with pytest.raises(ToolError, match="unpacks"):
        query(book)


RECORDS = [{"id": 5853498713190525697, "x": 1}, {"x": 2.6, "id": 2, "X": "NA"}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.jsonl", "\n".join(map(json.dumps, RECORDS))),
        ("t.jsonl", "\r\n".join(map(json.dumps, RECORDS)).encode("utf-16")),
        ("t.json", json.dumps(RECORDS, indent=1)),
        ("t.json", json.dumps({"count": 2, "results": RECORDS})),
        ("t.json", json.dumps({"id": [5853498713190525697, 2], "x": [1, 2.6], "X": [None, None]})),
    ],
)
def test_json(saved, name, content):
    expected = {"id": [5853498713190525697, 2], "x": [1, 2.6], "X_2": [None, None]}
    assert columns(saved(content, name)) == expected


def test_parquet_and_gzip_under_awkward_paths(tmp_path, saved, monkeypatch):
    import duckdb

    monkeypatch.setenv("INQUIRO_HOME", str(tmp_path / "a=1" / "it's [home]"))
    duckdb.sql("COPY (SELECT 1.5 AS x, '8' AS n) TO 'made.parquet'")
    duckdb.sql("COPY (SELECT 0 AS decoy) TO 'run1.parquet'")
    assert columns((tmp_path / "made.parquet").rename("run[1].parquet")) == {"x": [1.5], "n": [8]}
    assert columns(saved(gzip.compress(CLEAN.encode()), "t.csv.gz")) == EXPECTED


def test_objects_in_memory():
    import pandas as pd

    frame = pd.DataFrame(
        {
            "id": pd.array([5853498713190525697, None], "Int64"),
            "x": [np.nan, 1.5],
            "g": pd.Categorical(["a", None]),
            "text": ["8", "9.5"],
        },
        pd.DatetimeIndex(["2024-01-01", None], name="day"),
    )
    assert columns(frame) == {
        "day": ["2024-01-01 00:00:00", None],
        "id": [5853498713190525697, None],
        "x": [None, 1.5],
        "g": ["a", None],
        "text": [8, 9.5],
    }
    assert columns(frame["x"].reset_index(drop=True)) == {"x": [None, 1.5]}
    assert columns(np.array([[1, 2], [3, 4]])) == {"column1": [1, 3], "column2": [2, 4]}
    assert columns(np.ma.array([1, 2], mask=[True, False])) == {"value": [None, 2]}
    assert columns([{"a": 1}, {"a": None, "b": True}]) == {"a": [1, None], "b": [None, True]}
    with pytest.raises(ToolError, match="differ in length"):
        columns({"a": [1], "b": [1, 2]})
    with pytest.raises(ToolError, match="3 dimensions"):
        columns(np.zeros((2, 2, 2)))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("t.ecsv", "ascii.ecsv"),
        ("t.fits", "fits"),
        ("t.xml", "votable"),
        ("t.tbl", "ascii.ipac"),
        ("t.txt", "ascii.mrt"),
    ],
)
def test_astronomical_formats(tmp_path, name, kind):
    from astropy.table import MaskedColumn, Table

    flux = MaskedColumn([1.5, 2.5, 3.5], mask=[False, True, False], unit="Jy")
    table = Table({"id": [5853498713190525697, 2, 3], "star": ["a", "b", "c"], "flux": flux})
    table.write(tmp_path / name, format=kind)
    assert columns(tmp_path / name) == {
        "id": [5853498713190525697, 2, 3],
        "star": ["a", "b", "c"],
        "flux": [1.5, None, 3.5],
    }
    assert query(tmp_path / name).data["units"] == {"flux": "Jy"}


def test_a_votable_cannot_pull_in_another_file(saved):
    other = saved(bytes(8), "other.bin")
    stream = f'<DATA><BINARY><STREAM href="{other.as_uri()}"/></BINARY></DATA>'
    table = f'<TABLE><FIELD name="x" datatype="double"/>{stream}</TABLE>'
    with pytest.raises(ToolError, match="another file"):
        query(saved(f"<VOTABLE><RESOURCE>{table}</RESOURCE></VOTABLE>", "t.vot"))


@pytest.mark.shared
@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("tables/penguins.csv", (344, 8)),
        ("tables/co2_mm_mlo_2018.txt", (719, 7)),
        ("astro/kepler_koi.tbl", (24, 153)),
        ("astro/kepler_hatp7_lc.fits", (14_280, 20)),
        ("nist/anova/SiRstv.dat", (25, 2)),
        ("nist/anova/SmLs07.dat", (189, 2)),
        ("nist/regression/Longley.dat", (16, 7)),
        ("nist/regression/Norris.dat", (36, 2)),
    ],
)
def test_real_files_are_described_briefly(file, shape):
    result = run_tool("inspect_data", {"name": "t"}, Context(attach({"t": SHARED / "data" / file})))
    assert (result.data["row_count"], result.data["column_count"]) == shape
    assert len(result.text) < 5000


@pytest.mark.shared
def test_real_means():
    sql = "SELECT avg(body_mass_g), count(body_mass_g) FROM t GROUP BY species ORDER BY species"
    adelie, _, gentoo = query(SHARED / "data/tables/penguins.csv", sql).data["rows"]
    assert [*adelie, *gentoo] == pytest.approx([3700.662, 151, 5076.016, 123], abs=5e-4)
    sql = "SELECT avg(column4), count(column4) FROM t WHERE column1 = 1964"
    result = query(SHARED / "data/tables/co2_mm_mlo_2018.txt", sql)
    assert result.data["rows"][0] == pytest.approx([319.204, 9], abs=5e-4)
    assert "-99.99 (7 rows" in result.text


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "mean", "sd", "digits"),
    [("Michelso", 299.8524, 0.0790105478190518, 9), ("NumAcc4", 10000000.2, 0.1, 8)],
)
def test_certified_summaries(name, mean, sd, digits):
    context = Context(attach(SHARED / f"data/nist/univariate/{name}.dat"))
    (column,) = run_tool("inspect_data", {"name": name}, context).data["columns"]
    assert [column["mean"], column["sd"]] == pytest.approx([mean, sd], rel=10**-digits)
