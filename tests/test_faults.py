"""Kills, races, full disks, damaged files, and every limit at its edge."""

import os
import shutil
import sys

import pytest

from fakes import SMALL_T5, eventually, python
from hintsight import Analyzer, HintsightError, LimitError, ModelError, limits
from hintsight.corpora.rows import Row
from hintsight.corpora.taught import teach
from hintsight.files import replacing
from hintsight.store import AnswerStore
from hintsight.store.examples import ExampleStore

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and resource limits")

LOAD = f"import hintsight; hintsight.Analyzer({SMALL_T5!r}, device='cpu').load()"


def test_a_conversion_that_is_killed_or_fills_the_disk_leaves_nothing_in_the_way(empty_cache):
    full = python(f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)); {LOAD}")
    assert "Free some space there" in full.communicate()[1]
    assert not list(empty_cache.glob("models/*/*"))
    with python(LOAD) as process:
        eventually(lambda: list(empty_cache.glob("models/*.partial/*.bin")))
        process.kill()
    assert Analyzer(SMALL_T5, "direct").analyze("Superb!").findings[0].polarity == "positive"
    assert not list(empty_cache.glob("models/*.partial"))


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_model_is_named(tiny, tmp_path, empty_cache, name):
    os.truncate(shutil.copytree(tiny[0], tmp_path / "model") / name, 100)
    with pytest.raises(ModelError, match=r"Cannot read .*model.* If it is damaged"):
        Analyzer(f"hf:{tmp_path / 'model'}").load()


def test_a_kill_in_the_middle_of_a_checkpoint_or_output_keeps_the_last_one(tmp_path):
    (path := tmp_path / "checkpoint [1].safetensors").write_text("the last one")
    script = """
        import os, pathlib, sys
        from hintsight.files import replacing
        with replacing(pathlib.Path(sys.argv[1])) as scratch:
            scratch.write_text("half")
            os.kill(os.getpid(), 9)
    """
    python(script, path).communicate()
    assert path.read_text() == "the last one" and len(list(tmp_path.iterdir())) == 2
    with replacing(path) as scratch:
        scratch.write_text("the next one")
    assert list(tmp_path.iterdir()) == [path]


def test_a_kill_in_the_middle_of_a_store_write_loses_only_that_write():
    script = """
        import os
        from hintsight.store import AnswerStore
        store = AnswerStore()
        store.put("kept", 1)
        with store.transaction() as db:
            db.executemany("INSERT INTO answers VALUES (?, ?)", ((n, "a" * 5000) for n in range(2000)))
            os.kill(os.getpid(), 9)
    """
    python(script).communicate()
    assert (AnswerStore().get("kept"), AnswerStore().count()) == (1, 1)


def test_processes_make_and_fill_the_same_stores_at_once(tmp_path):
    script = """
        import pathlib, sys
        from hintsight.store import AnswerStore
        for folder in sys.stdin:
            store = AnswerStore(pathlib.Path(folder.strip()) / "store.sqlite")
            for number in range(10):
                store.put([sys.argv[1], number], number)
            print(flush=True)
    """
    with python(script, "a", stdin=-1) as first, python(script, "b", stdin=-1) as second:
        for folder in (tmp_path / str(number) for number in range(40)):
            for process in (first, second):
                print(folder, file=process.stdin, flush=True)
            assert [own.stdout.readline() or own.stderr.read() for own in (first, second)] == ["\n", "\n"]
            assert AnswerStore(folder / "store.sqlite").count() == 20


def test_a_full_or_damaged_store_is_named_and_nothing_is_lost(tmp_path):
    (store := AnswerStore()).put("kept", 1)
    with store.transaction() as db:
        db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(HintsightError, match="disk is full"):
        store.put("large", "a" * 100_000)
    assert (store.get("kept"), store.count()) == (1, 1)
    (damaged := tmp_path / "damaged.sqlite").write_text("Not a database. " * 100)
    with pytest.raises(HintsightError, match="move it away"):
        AnswerStore(damaged).count()
    assert damaged.read_text() == "Not a database. " * 100


def test_every_limit_is_met_under_a_cap_on_memory():
    script = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_DATA, (1_200_000_000, 1_200_000_000))
        from hintsight import Analyzer, limits
        quick = Analyzer({SMALL_T5!r}, "direct", fallback=False, discover=False, device="cpu")
        results = [
            quick.analyze(("It was fine. " * 7000 + "The lid broke. ").rjust(limits.REVIEW_CHARACTERS, "x"), ["lid"]),
            quick.analyze("It is the best " + "😀😡🥲" * 450),
            quick.analyze("The lid broke.", [f"thing {{number}}" for number in range(limits.TARGETS)]),
            quick.analyze("The lid broke.", ["😀😡" * (limits.TARGET_CHARACTERS // 2)]),
            Analyzer(quick.load(), votes=limits.VOTES, fallback=False).analyze("The lid broke.", ["lid"]),
        ]
        print([sum(own.status != "failed" for own in result.findings) for result in results])
    """
    out, err = python(script, env=os.environ | {"LOKY_MAX_CPU_COUNT": "2", "OPENBLAS_NUM_THREADS": "2"}).communicate()
    assert out.strip() == "[1, 1, 50, 1, 1]", err


def test_one_past_each_limit_is_refused_and_nothing_is_kept():
    analyzer, rows = (
        Analyzer("hf:no/such-model"),
        [Row(f"Fine {n}", None, None, "neutral") for n in range(limits.EXAMPLES + 1)],
    )
    assert teach("full", rows[:-1]) == limits.EXAMPLES
    for past in (
        lambda: analyzer.analyze("a" * (limits.REVIEW_CHARACTERS + 1)),
        lambda: analyzer.analyze("Fine.", ["lid"] * (limits.TARGETS + 1)),
        lambda: analyzer.analyze("Fine.", ["a" * (limits.TARGET_CHARACTERS + 1)]),
        lambda: Analyzer(votes=limits.VOTES + 1),
        lambda: teach("full", rows[-1:]),
    ):
        with pytest.raises(LimitError):
            past()
    assert ExampleStore().sets() == {"full": limits.EXAMPLES}
