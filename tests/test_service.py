"""The queue, priority, jobs and uploads behind the page."""

import os
import threading
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fakes import ScriptedModel, eventually
from hintsight import Analyzer, InputError, LimitError, limits
from hintsight.progress import Watcher, before_model
from hintsight.reviews import check_review
from hintsight_ui.service.batcher import Batcher
from hintsight_ui.service.uploads import keep_upload


class HeldModel(ScriptedModel):
    def __init__(self):
        super().__init__()
        self.released, self.batches = threading.Event(), []

    def classify(self, queries):
        if queries:
            self.batches.append(len(queries))
            self.released.wait(60)
        if any("poison" in query.prompt for query in queries):
            raise RuntimeError("scripted")
        return super().classify(queries)


def queue():
    batcher, model = Batcher(Watcher()), HeldModel()
    analyzer = Analyzer(model, "direct", fallback=False)
    return model, lambda *texts: batcher.submit(analyzer, [check_review(text, ["lid"]) for text in texts])


def test_requests_share_a_batch_and_a_long_one_does_not_hold_up_a_short_one():
    model, submit = queue()
    first = submit("A good lid")
    eventually(lambda: model.batches)
    texts, ended = [f"A bad lid {number}" for number in range(300)], []
    long, short = submit(*texts), submit("A lid")
    for answer in (long, short):
        answer.add_done_callback(ended.append)
    model.released.set()
    assert [own.text for own in long.result(60)] == texts
    assert [own.result()[0].findings[0].polarity for own in (first, short)] == ["positive", "neutral"]
    assert ended[0] is short and model.batches[1] > 10


def test_a_failed_batch_fails_only_its_own_callers():
    model, submit = queue()
    model.released.set()
    with pytest.raises(RuntimeError):
        submit("A poison lid").result(60)
    assert submit("A good lid").result(60)[0].findings[0].polarity == "positive"


def test_a_job_waits_for_the_chat(make_host, monkeypatch):
    monkeypatch.setattr("hintsight_ui.service.priority._LONGEST_WAIT", 120)
    host, order = make_host(), []

    def work():
        order.append("job asks")
        before_model()
        order.append("job runs")

    with host.priority.first():
        host.start(host.owner, "files", work, [])
        eventually(lambda: order)
        with pytest.raises(InputError, match="still running"):
            host.start(host.owner, "files", work, [])
        order.append("chat ends")
    eventually(lambda: not host.owner.jobs["files"].running)
    assert order == ["job asks", "chat ends", "job runs"]


def test_uploads_are_limited_also_when_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 50_000)
    (tmp_path / "big.csv").write_text("a" * 50_001)
    pq.write_table(pa.table({"text": ["a" * 100] * 1000}), tmp_path / "big.parquet")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", "a" * 60_000)
    with zipfile.ZipFile(tmp_path / "understated.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", "a" * 60_000)
        archive.filelist[0].file_size = 10
    for path in sorted(tmp_path.glob("*.*")):
        with pytest.raises(LimitError, match="50,000 bytes"):
            keep_upload(path, tmp_path / "uploads")
        assert not path.exists()
    (tmp_path / "edge.csv").write_text("a" * 50_000)
    assert keep_upload(tmp_path / "edge.csv", tmp_path / "uploads").path.stat().st_size == 50_000


def test_uploads_expire_and_only_the_last_ten_are_kept(make_host, tmp_path):
    host = make_host()
    visitor, kept = host.visitor("someone"), []
    for number in range(12):
        (received := tmp_path / "reviews.csv").write_text(f"text\n{number}")
        kept.append(visitor.keep(received))
    assert len(list(visitor.home.glob("uploads/*"))) == 10
    for key in (kept[-1].key, f"../visitors/someone/uploads/{kept[-1].key}"):
        with pytest.raises(InputError, match="expired"):
            host.owner.upload(key)
    os.utime(kept[-1].folder, (0, 0))
    host.expire()
    assert visitor.upload(kept[-2].key).path.exists()
    with pytest.raises(InputError, match="expired"):
        _ = kept[-1].path
