"""Workbooks, JSON, Parquet and plain text, as people save them."""

import json
import zipfile
from datetime import date, datetime

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from hintsight import InputError
from hintsight.spool import Spool
from hintsight.tables import read_table

REVIEWS = ['Café was "fine", I guess.', "NA", "Two\nlines of it"]
ROWS = [{"id": f"00{i}", "review": text} for i, text in enumerate(REVIEWS)]


def texts(path, **options):
    table = read_table(path, **options)
    return [table.text(record) for record in table.records]


def workbook(path, corner=(0, 0), **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(corner[0] + line, corner[1], row)
    return path


@pytest.mark.parametrize("corner", [(0, 0), (3, 2)])
@pytest.mark.parametrize("above", [[], [["Customer reviews"], []], [["Exported:", "May"], ["Reviews"]]])
def test_a_workbook_keeps_its_values_wherever_the_table_sits(tmp_path, corner, above):
    rows = [["ID", " Review", "Stars", "Day"], *(["007", text, 4, date(2026, 5, 1)] for text in REVIEWS)]
    rows.insert(2, [])
    path = workbook(tmp_path / "a.xlsx", corner, Summary=[["Stars", "Count"], [4, 3]], Data=[*above, *rows], Empty=[])
    first = next(iter((table := read_table(path)).records))
    assert texts(path) == REVIEWS and "sheet 'Data'" in table.describe()
    assert (first.line, first.cells) == (
        corner[0] + len(above) + 2,
        {"ID": "007", "Review": REVIEWS[0], "Stars": 4, "Day": date(2026, 5, 1)},
    )


def test_an_opendocument_sheet_is_read_like_a_workbook(tmp_path):
    def row(text):
        lines = "".join(f"<text:p>{line}</text:p>" for line in text.split("\n"))
        cell = f'<table:table-cell office:value-type="string">{lines}</table:table-cell>'
        return f"<table:table-row>{cell}</table:table-row>"

    sheet = f'<table:table table:name="Data">{"".join(map(row, ["Review", *REVIEWS]))}</table:table>'
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    assert texts(path) == REVIEWS


def test_neither_notes_nor_a_title_block_nor_a_category_is_taken_for_the_reviews(tmp_path):
    rows = [["Product", "Acme Phone"], ["Exported by", "the shop"], [], ["Feedback", "Opinion"]]
    rows += [["Negative", f"The lid split on day {i}."] for i in range(30)]
    path = workbook(tmp_path / "a.xlsx", Export=rows, Notes=[["Day", "Comment"], [1, "Ask again"]], Blank=[[" "]])
    with pytest.raises(InputError, match="'Export', 'Notes'"):
        read_table(path)
    assert texts(path, sheet="Export") == [row[1] for row in rows[4:]]
    rows[3][0] = "Mood"
    assert texts(workbook(tmp_path / "b.xlsx", Export=rows)) == [row[1] for row in rows[4:]]


def test_two_sheets_of_reviews_are_listed_until_one_is_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", May=[["review"], ["Good one"]], June=[["Comment"], ["Bad one"]])
    with pytest.raises(InputError, match="--sheet with one of: 'May', 'June'"):
        read_table(path)
    assert texts(path, sheet="june") == ["Bad one"]
    with pytest.raises(InputError, match="no sheet 'July'"):
        read_table(path, sheet="July")


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        REVIEWS,
        {"count": 3, "tags": ["a"], "results": ROWS},
        {"data": {"reviews": ROWS}},
        {"reviews": REVIEWS, "shop": "ours"},
        {"status": "All went well", "data": {"reviews": ROWS}},
        {"product": "Acme Phone X", "items": REVIEWS},
        {"reviews": REVIEWS, "authors": [{"name": "A. N. Other"}]},
        {"text": REVIEWS, "user": [{"name": "A. N. Other"}] * 3},
        {"id": ["a", "b", "c"], "review": REVIEWS},
        {"id": {"0": 1, "1": 2, "2": 3}, "review": dict(enumerate(REVIEWS))},
        {"columns": ["id", "review"], "data": [list(row.values()) for row in ROWS]},
        {f"key{row['id']}": row for row in ROWS},
    ],
)
def test_the_shapes_of_json(tmp_path, content):
    (tmp_path / "a.json").write_text(json.dumps(content, indent=1), encoding="utf-8-sig")
    assert texts(tmp_path / "a.json") == REVIEWS


def test_json_lines_may_be_named_json(tmp_path):
    (tmp_path / "a.json").write_text("\n".join(map(json.dumps, ROWS)))
    assert texts(tmp_path / "a.json") == REVIEWS


def test_parquet_keeps_its_types(tmp_path):
    rows = [row | {"when": datetime(2026, 5, 1, 9), "score": float("nan")} for row in ROWS]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert [record.cells for record in read_table(tmp_path / "a.parquet").records] == [
        own | {"score": None} for own in rows
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('Good, mostly\r\n"Bad" one\r\n\r\n', ["Good, mostly", '"Bad" one']),
        ("Good.\nReally.\n\nBad.\n\nSo so.", ["Good.\nReally.", "Bad.", "So so."]),
        (
            "Customer reviews\n\nGood for\nthe money.\n\nBad in\nthe rain.",
            ["Good for\nthe money.", "Bad in\nthe rain."],
        ),
        ("Good.\nBad.\n\nFine.\nPoor.\n", ["Good.", "Bad.", "Fine.", "Poor."]),
        ("\tGood\n\tBad\n", ["\tGood", "\tBad"]),
        ("id,opinion,stars\n1,Good one,5\n", ["Good one"]),
        ("Reviews\nGood, mostly\nBad, really\n", ["Good, mostly", "Bad, really"]),
        ("id\tcomment\n1\tGood one\n", ["Good one"]),
        ("Nice layout,content,price\nBad\n", ["Nice layout,content,price", "Bad"]),
    ],
)
def test_plain_text(tmp_path, content, expected):
    (tmp_path / "a.txt").write_bytes(content.encode("utf-16"))
    assert texts(tmp_path / "a.txt") == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", "text\nGood", "not a readable workbook"),
        ("a.parquet", "text\nGood", "not readable Parquet"),
        ("a.json", '[{"text": "Good"},\n{"text": ', "line 2"),
        ("a.json", '{"may": [{"text": "a"}], "june": [{"text": "b"}]}', "several lists"),
        ("a.json", "[1, 2]", "not a JSON list of reviews"),
        ("a.json", '[{"product": "Acme Phone X", "review": {"text": "Good"}}]', "nested inside 'review'"),
        ("a.json", '{"columns": ["a"], "data": 5, "rows": [1]}', "several lists"),
        (
            "a.csv",
            "Positive_Review,Comments\nGood one,Call back\nFine one,\nNice one,\n",
            "'Comments', 'Positive_Review'",
        ),
        ("a.txt", " \n", "empty"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


@given(st.lists(st.dictionaries(st.text(), st.text() | st.integers() | st.dates() | st.datetimes() | st.times())))
def test_a_spool_gives_back_what_it_was_given(rows):
    spool = Spool([(row,) for row in rows], dict)
    assert list(spool) == list(spool) == rows and len(spool) == len(rows)
