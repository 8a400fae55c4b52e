"""A file's run: resuming, storing, themes, the workbook and the report."""

import errno
import json
import zipfile
from collections import Counter
from datetime import date

import pytest
from python_calamine import CalamineWorkbook

from fakes import ScriptedModel, failure, kill_when_stuck, sensible
from hintsight import Analyzer, InputError, correct
from hintsight.bulk.run import Job, analyze_table
from hintsight.bulk.splits import choose_splits
from hintsight.bulk.themes import ThemeBook
from hintsight.tables import read_table
from test_formats import workbook


@pytest.fixture
def run(cli, server, tmp_path, monkeypatch):
    monkeypatch.setenv("HINTSIGHT_API_ATTEMPTS", "1")
    monkeypatch.setenv("HINTSIGHT_PRICES", '{"m": [1000, 1000]}')

    def analyze(count, *options):
        (tmp_path / "in.csv").write_text("text,target\n" + "".join(f"A bad lid {i % 40},lid\n" for i in range(count)))
        asked = len(server.bodies)
        outcome = cli("analyze", tmp_path / "in.csv", "-o", tmp_path / "out.jsonl", "--model", server.model, *options)
        return outcome, len(server.bodies) - asked

    return analyze


def methods(folder):
    return Counter(
        json.loads(line)["findings"][0]["method"] for line in (folder / "out.jsonl").read_text().splitlines()
    )


def test_only_new_rows_are_paid_for_and_the_cost_is_told_first(run, cli):
    first, asked = run(10, "--no-fallback")
    assert asked == 10 and first.err.index("Expect about") < first.err.index("Analysing") and "US$" in first.err
    longer, asked = run(50, "--no-fallback")
    assert asked == 30 and "30 to analyse" in longer.err and "50 negative" in longer.err
    assert "40 reviews" in cli("store").out
    assert "0 reviews" in cli("store", "--clear").out and run(5, "--no-fallback")[1] == 5


def test_clearing_leaves_no_review_on_the_disk(run, cli, home):
    run(10, "--no-fallback")
    cli("store", "--clear")
    assert not any(b"bad lid" in file.read_bytes() for file in home.iterdir())


def test_another_method_prompt_or_example_is_never_served_a_stale_answer(run, tmp_path, monkeypatch):
    run(2, "--no-fallback")
    run(2, "--no-fallback", "--method", "thor")
    assert methods(tmp_path) == {"thor": 2}
    for label, by_examples in (("negative", 0), ("positive", 1)):
        correct("mine", "A bad lid 0", "lid", label)
        run(1, "--no-fallback", "--examples", "mine")
        assert methods(tmp_path)["examples"] == by_examples
    assert "to analyse" in run(2, "--no-fallback")[0].err
    monkeypatch.setattr("hintsight_prompts.__file__", str(tmp_path / "other" / "__init__.py"))
    assert "to analyse" not in run(2, "--no-fallback")[0].err


def test_rows_past_the_cap_or_an_outage_fall_back_and_are_asked_again(run, server, tmp_path, aep, monkeypatch):
    monkeypatch.setattr("hintsight.orchestrator.team.load_aep", lambda *_: aep)
    server.script = lambda _: failure(503)
    assert "4 answered by a fallback" in run(4)[0].err and methods(tmp_path) == {"aep": 4}
    server.script = sensible
    capped, asked = run(4, "--max-cost", "0.8")
    assert 0 < asked < 4 and methods(tmp_path) == {"direct": asked, "aep": 4 - asked} and "spending cap" in capped.err
    assert (run(4)[1], methods(tmp_path)) == (4 - asked, {"direct": 4})


def test_a_killed_run_resumes_and_leaves_no_half_output(run, server, tmp_path, monkeypatch):
    monkeypatch.setenv("HINTSIGHT_API_CONCURRENCY", "1")
    (tmp_path / "in.csv").write_text("text,target\n" + "".join(f"A bad lid {i},lid\n" for i in range(40)))
    command = ["analyze", tmp_path / "in.csv", "-o", tmp_path / "out.jsonl", "--model", server.model, "--no-fallback"]
    kill_when_stuck(server, 39, *command)
    assert {file.name for file in tmp_path.iterdir()} == {"in.csv", "home"}
    outcome, asked = run(40, "--no-fallback")
    assert asked == 2 and "to analyse" in outcome.err and methods(tmp_path) == {"direct": 40}


def test_a_full_disk_keeps_the_old_output_and_the_answers(run, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run(2, "--no-fallback")
    with monkeypatch.context() as patch:
        patch.setattr("hintsight.bulk.writers._json_line", full)
        assert "free space" in run(6, "--no-fallback")[0].err
    assert methods(tmp_path) == {"direct": 2} and {own.name for own in tmp_path.iterdir()} == {
        "in.csv",
        "out.jsonl",
        "home",
    }
    assert (run(6, "--no-fallback")[1], methods(tmp_path)) == (0, {"direct": 6})


MARKUP = '<img src="x"><script>bad()</script> battery'
LONG = "good battery " + "😀" * 20_000
EXPORT = [
    ["id", "review", "target", "day", "shop", "theme"],
    ["007", "bad battery", "battery", date(2026, 1, 5), "<i>north</i>", 1.5],
    [10**14, "bad battery life, bad battery life", "battery life", date(2026, 1, 9), "south", True],
    ["x", "<r>good battery</r>", "battery", date(2026, 2, 1), "south", ""],
    ["y", MARKUP, "battery", date(2026, 2, 2), "south", ""],
    ["z", "bad waiter", "waiter", date(2026, 2, 3), "south", ""],
    ["blank", "", "", date(2026, 2, 4), "south", ""],
]


def test_a_workbook_becomes_a_workbook_of_findings_and_themes_and_a_report(tmp_path):
    table = read_table(workbook(tmp_path / "in.xlsx", Data=EXPORT))
    job = Job(table, tmp_path / "out.xlsx", report=tmp_path / "report.html", split_by=["Day", "shop"])
    analyze_table(Analyzer(ScriptedModel(), "direct", fallback=False), job)
    book = CalamineWorkbook.from_path(job.output)
    (header, *rows), (_, *themes) = (
        book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in ("Findings", "Themes")
    )
    assert [header[:6], *(row[:6] for row in rows)] == EXPORT and header[-1] == "hintsight_theme"
    assert [row[-1] for row in rows] == ["battery"] * 4 + ["waiter", ""] and rows[-1][
        header.index("status")
    ] == "skipped"
    assert [row[:3] for row in themes] == [["battery", 3, 0.6], ["waiter", 1, 0.2]]
    assert themes[0][3:5] == pytest.approx([0.2307, 0.8824], abs=1e-4)
    report = job.report.read_text()
    assert (
        "2026-02" in report
        and "&lt;i&gt;north" in report
        and "&lt;script&gt;bad()&lt;/script&gt; <mark>battery" in report
    )
    assert not any(text in report for text in ("<script", "<img", "<i>", "http:", "https:"))


def test_no_cell_is_a_formula_and_a_long_one_is_marked_as_cut(tmp_path):
    rows = [{"text": "=1+1 good", "id": 10**18 + 1, "=A1": "{=B1}"}, {"text": LONG}, {"text": "bad\x00\ud83d"}]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    job = Job(read_table(tmp_path / "in.json"), tmp_path / "out.xlsx", ["battery"])
    analyze_table(Analyzer(ScriptedModel(), "direct", fallback=False), job)
    with zipfile.ZipFile(job.output) as parts:
        assert not any(b"<f" in parts.read(name) for name in parts.namelist() if "worksheets/" in name)
    _, first, long, _ = (
        CalamineWorkbook.from_path(job.output).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert first[:3] == ["=1+1 good", str(10**18 + 1), "{=B1}"]
    assert long[0].endswith("[cut at Excel's cell limit]") and len(long[0].encode("utf-16-le")) <= 2 * 32_767


def test_themes_group_by_meaning_and_a_renamed_file_is_followed(tmp_path):
    book = ThemeBook()
    book.learn(Counter({"battery": 9, "price": 8, "battery life": 5, "charge": 2, "cost": 2, "waiter": 1}))
    assert [book.theme_of(term) for term in ("battery life", "charge", "cost", "waiter")] == [
        "battery",
        "battery",
        "price",
        "waiter",
    ]
    book.write(path := tmp_path / "themes.toml")
    path.write_text(path.read_text().replace("battery = ", '"Power & Co" = '))
    (again := ThemeBook.read(path)).learn(Counter(["batteries", "screen"]))
    assert [again.theme_of(term) for term in ("charge", "batteries", "screen")] == [
        "Power & Co",
        "Power & Co",
        "screen",
    ]
    path.write_text(path.read_text() + '\nmoney = ["Cost"]')
    with pytest.raises(InputError, match="'cost' is under both"):
        ThemeBook.read(path)


def months(folder, dates, day_first=None):
    (folder / "in.tsv").write_text("text\tdate\n" + "".join(f"Fine by me\t{own}\n" for own in dates))
    table = read_table(folder / "in.tsv")
    (split,) = choose_splits(table, ["date"], day_first)
    return [split.group_of(record) for record in table.records]


@pytest.mark.parametrize(
    "dates",
    [
        ["2026-03-02", "2026-04-13T10:00:00Z"],
        ["02/03/2026", "13/04/2026"],
        ["3/2/26 9:05 PM", "4/13/26 9:05 PM"],
        ["2.3.2026", "13.4.2026"],
        ["2-Mar-26", "April 13, 2026"],
        ["20260302", "Apr 2026"],
        ["46083", "1776000000"],
    ],
)
def test_dates_are_split_by_month_however_they_are_spelt(tmp_path, dates):
    assert months(tmp_path, [*dates, ""]) == ["2026-03", "2026-04", "(blank)"]


def test_an_unclear_order_of_day_and_month_is_asked_about(tmp_path):
    with pytest.raises(InputError, match=r"line 2.*'02/03/2026'.*--day-first"):
        months(tmp_path, ["02/03/2026", "04/05/2026"])
    assert months(tmp_path, ["02/03/2026"], day_first=False) == ["2026-02"]


def test_prices_and_versions_are_not_dates(tmp_path):
    assert months(tmp_path, ["1224.1", "5.1.20", "2026.5"]) == ["1224.1", "5.1.20", "2026.5"]
