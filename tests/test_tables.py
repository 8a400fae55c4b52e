import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hintsight import InputError
from hintsight.tables import read_table
from hintsight.tables.delimited import read_delimited

REVIEWS = ['Café was "fine", I guess; €4.', "NA", "Two\nlines"]


def saved(rows, separator=","):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows)
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def run(content, name="reviews.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_table(tmp_path / name, **options)

    return run


def texts(table):
    return [table.text(record) for record in table.records]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("above", ["", "Customer reviews\r\n\r\n", "Reviews{0}\r\n{0}\r\n", "sep={0}\r\n"])
def test_a_file_as_people_save_it(read, encoding, separator, above):
    rows = [["ID", " Review "], ["007", REVIEWS[0]], [], ["008", REVIEWS[1]], ["", ""], ["009", REVIEWS[2]]]
    table = read(above.format(separator) + saved(rows, separator), encoding=encoding)
    assert texts(table) == REVIEWS
    assert next(iter(table.records)).cells["ID"] == "007"


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_any_cell_comes_back_as_it_was_written(cells, separator):
    source = saved([["id", "text"], *enumerate(cells)], separator)
    records = read_delimited(lambda: io.StringIO(source, newline=""), None)
    assert [record.cells["text"] for record in records] == cells


def test_one_column_keeps_its_commas_quotes_and_blank_rows(read):
    reviews = ["Good, mostly", "", '"Best" ever, they said', "Bad, really"]
    assert texts(read("\n".join(["review", *reviews]) + "\n\n")) == reviews


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("feedback,verified_reviews\n1,Love it\n", "verified_reviews"),
        ("review_id,reviewText,reply\nab,Bad,We are so sorry to hear that you had trouble\n", "reviewText"),
        ("who,what\nAl,The soup was cold and late\n", "what"),
    ],
)
def test_the_review_column_is_found_unaided(read, content, column):
    assert read(content).roles["text"] == column


@pytest.mark.parametrize(
    ("row", "roles"),
    [
        ("Good lid,lid,5.0", {"text", "target", "start"}),
        ("Good lid,lid,2024-01-05", {"text", "target"}),
        ("Good lid,lid,20240105", {"text", "target"}),
        ("Good lid,$5000,5", {"text"}),
    ],
)
def test_target_and_start_are_taken_only_when_their_values_fit(read, row, roles):
    assert set(read(f"TEXT,Target,Start\n{row}\n").roles) == roles


@pytest.mark.parametrize(
    "content",
    [
        ",text,type\n0,Lid leaks.,complaint\n1,Love it.,feedback\n",
        ",text\n0,Lid leaks.\n1,Love it.\n",
        "id,source,description\n1,review,Lid leaks.\n2,comment,Love it.\n",
        "Report:,Customer Feedback\nid,text\n1,Lid leaks.\n2,Love it.\n",
        "Exported,2024-01-05\nid,Review\n1,Lid leaks.\n2,Love it.\n",
        "Customer reviews\ntext\nLid leaks.\nLove it.\n",
        "id,text\n1,Lid leaks.,\n2,Love it.,\n",
        "text,2023,2024\nLid leaks.,1,2\nLove it.,3,4\n",
    ],
)
def test_neither_a_title_nor_a_row_is_taken_for_the_header(read, content):
    assert texts(read(content)) == ["Lid leaks.", "Love it."]


def test_a_review_that_looks_like_a_header_stays_a_review(read):
    assert texts(read("review\nGreat\ntext\nComments\n")) == ["Great", "text", "Comments"]


def test_quotes_in_an_unquoted_tsv_join_no_rows(read):
    reviews = ['"Best ever', "Lid leaks", 'Only 13"']
    assert texts(read("id\ttext\n" + "".join(f"1\t{review}\n" for review in reviews), "r.tsv")) == reviews


def test_json_lines_keep_their_values_and_may_list_targets(read):
    table = read('{"text": "a\u2028b", "target": ["a", "b"], "n": 7}\r\n\r\n{"text": NaN}\n{"text": "c"}', "r.JSONL")
    assert texts(table) == ["a\u2028b", "", "c"]
    assert (table.targets(next(iter(table.records))), next(iter(table.records)).cells["n"]) == (["a", "b"], 7)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "r.csv", "empty"),
        ("id,text\n", "r.csv", "no rows"),
        ("id,text\n1,Good\n2,Bad, really\n", "r.csv", "Line 3 has 3 cells"),
        ("text,target\nGood,lid\nNice, but broke,\n", "r.csv", "Line 3 has 3 cells"),
        ('id\ttext\n1\t"Two\nlines"\n2\t"Fine" it is not\n', "r.tsv", "line 4 has a stray"),
        ('id,text\n1,"Good\n2,Bad\n', "r.csv", "line 2 has a stray or unclosed quote"),
        ("pros,cons\nvery light indeed,far too loud\n", "r.csv", "--text-column with one of: 'pros', 'cons'"),
        ("The soup was cold.\nThe bread was warm.\n", "r.csv", "no header row"),
        ("1,The soup was cold.\n2,The bread was warm.\n", "r.csv", "no header row"),
        ('{"text": "a"}\n{"text": \n', "r.jsonl", "Line 2 is not a JSON object"),
        ("text\na\n", "r.docx", "Save it as .csv"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)
