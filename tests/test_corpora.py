import hashlib
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from fakes import LoopbackServer
from hintsight import InputError
from hintsight.corpora.catalog import DataSet, catalog, load_split, sentences_in_test_sets
from hintsight.corpora.formats import READERS
from hintsight.corpora.own import read_labelled
from hintsight.findings import ABSENT, POLARITIES
from hintsight.text.normalise import fingerprint
from hintsight.training.mix import public_mix, worked_examples

SAMPLES = {
    "semeval": """<sentences><sentence><text>The tea urn leaks</text><aspectTerms>
        <aspectTerm term="tea urn" polarity="negative" from="4" to="11"/>
        <aspectTerm term="tea" polarity="conflict" from="4" to="7"/></aspectTerms></sentence></sentences>""",
    "tagged": "The tea urn leaks####The=O tea=T-NEG urn=T-NEG leaks=O\n",
    "sentihood": '[{"text": "The tea urn leaks", "opinions": [{"target_entity": "tea urn", "sentiment": "Negative"}]}]',
    "acos": "The tea urn leaks\t1,3 URN#QUALITY 0 -1,-1\n",
    "aste": "The tea urn leaks#### #### ####[([1, 2], [3], 'NEG')]\n",
    "twitter": "The $T$ leaks\ntea urn\n-1\n",
}


@pytest.mark.parametrize("name", READERS)
def test_each_format_gives_the_same_row(name):
    (row,) = READERS[name](SAMPLES[name])
    assert (row.text, row.target, row.start, row.label) == ("The tea urn leaks", "tea urn", 4, "negative")


@pytest.fixture
def source(tmp_path, monkeypatch):
    (tmp_path / "pinned").mkdir()
    with LoopbackServer(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        monkeypatch.setenv("HINTSIGHT_DATA_URL", server.origin)
        monkeypatch.setenv("HINTSIGHT_CACHE", str(tmp_path / "cache"))
        yield tmp_path / "pinned" / "test.raw"


def test_a_download_is_checked_by_hash_and_happens_once(source, tmp_path):
    content = SAMPLES["twitter"].encode()
    files = {"test": ("test.raw", hashlib.sha256(content).hexdigest())}
    data_set = DataSet(format="twitter", folder="urns", source="pinned", files=files)
    with pytest.raises(InputError, match="Could not download"):
        data_set.read_file("test", None)
    source.write_bytes(content + b"tampered")
    with pytest.raises(InputError, match="pinned hash"):
        data_set.read_file("test", None)
    assert not (tmp_path / "cache").exists()
    source.write_bytes(content)
    rows = data_set.read_file("test", None)
    source.unlink()
    assert data_set.read_file("test", None) == rows == SAMPLES["twitter"]


def test_a_users_labels_may_be_in_any_case(tmp_path):
    (tmp_path / "own.csv").write_text(
        "Text;Target;Label;Implicit\nTea, tea;tea; POSITIVE ;Yes\nTea;cost;Not mentioned;\n"
    )
    assert [(row.label, row.implicit) for row in read_labelled(tmp_path / "own.csv")] == [
        ("positive", True),
        (ABSENT, None),
    ]


@pytest.mark.parametrize(
    ("row", "message"), [("Tea,tea,0,great", "'great' is unknown"), ("Tea,tea,1,neg", "starts at 0")]
)
def test_a_bad_labelled_row_is_named_by_its_line(tmp_path, row, message):
    (tmp_path / "own.csv").write_text(f"text,target,start,label\nTea,tea,0,positive\n{row}\n")
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read_labelled(tmp_path / "own.csv")


def test_worked_examples_are_many_varied_and_exact():
    rows = worked_examples()
    assert len({(row.text, row.target, row.start) for row in rows}) >= 3000
    assert {row.label for row in rows} == {*POLARITIES, ABSENT}
    for row in rows:
        assert row.start is None or row.text[row.start :].lower().startswith(row.target.lower())
        assert row.label == ABSENT or (row.aspect and row.opinion and row.evidence in row.text)


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("semeval14-restaurant", (2164, 805, 633), (728, 196, 196)),
        ("semeval14-laptop", (987, 866, 460), (341, 128, 169)),
        ("mams", (3380, 2764, 5042), (400, 329, 607)),
        ("twitter", (1561, 1560, 3127), (173, 173, 346)),
        ("service", (1034, 698, 112), (506, 320, 61)),
        ("device", (908, 503, 0), (481, 216, 0)),
        ("sentihood", (1641, 560, 0), (823, 290, 0)),
        ("tagged-restaurant", 4314, 2289),
        ("tagged-laptop", 2303, 634),
        ("acos-restaurant", 2484, 916),
        ("acos-laptop", 4172, 1161),
        ("aste-14res", 2338, 994),
        ("aste-14lap", 1460, 543),
        ("aste-15res", 1013, 485),
        ("aste-16res", 1394, 514),
        ("polish-hotels", 715, 227),
        ("polish-products", 503, 184),
    ],
)
def test_counts_match_the_published_ones(shared, name, train, test):
    for split, expected in (("train", train), ("test", test)):
        rows = list(READERS[catalog()[name].format](catalog()[name].read_file(split, shared / "data")))
        counts = Counter(row.label for row in rows)
        assert expected in (len(rows), tuple(counts[label] for label in POLARITIES))
        assert all(row.text[row.start :].startswith(row.target) for row in rows if row.start is not None)


def test_training_sees_no_test_or_dev_sentence(shared):
    mix = public_mix(shared / "data")
    trained = {fingerprint(row.text) for rows, _ in mix.sources.values() for row in rows}
    dev = [*mix.dev, *load_split("service", "dev", shared / "data")]
    assert not trained & (sentences_in_test_sets(shared / "data") | {fingerprint(row.text) for row in dev})
