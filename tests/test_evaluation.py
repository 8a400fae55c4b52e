import json
from collections import Counter

import pytest

from fakes import SMALL_T5, completion, kill_when_stuck
from hintsight_eval.suite import Selection, load_exams

ROWS = """text,target,label,implicit
A good lid.,lid,Positive,no
A bad <b>cup</b>.,cup,NEGATIVE,no
The jug leaks.,jug,negative,yes
I own a pot.,pot,neutral,yes
"""


@pytest.fixture
def labelled(tmp_path):
    (tmp_path / "labelled.csv").write_text(ROWS)
    return tmp_path / "labelled.csv"


def test_methods_and_votes_are_crossed_scored_and_compared(cli, server, labelled):
    grid = "--method", "thor", "--method", "direct", "--votes", "1", "--votes", "3"
    summary = cli("eval", labelled, "--model", server.model, *grid, "--json").json
    assert [(run["method"], run["votes"]) for run in summary["runs"]] == [("thor", 1), ("thor", 3), ("direct", 1)]
    slices = summary["runs"][0]["slices"]
    scored = {name: (slices[name]["n"], slices[name]["accuracy"]) for name in ("all", "explicit", "implicit")}
    assert scored == {"all": (4, 0.75), "explicit": (2, 1), "implicit": (2, 0.5)}
    assert [pair["slices"]["all"]["difference"] for pair in summary["comparisons"]] == [0, 0, 0]
    points = summary["escalation"][0]["points"]
    assert (points[0]["share"], points[-1]["share"], points[-1]["macro_f1"]) == (0, 1, slices["all"]["macro_f1"])


def test_a_failed_answer_counts_as_wrong_and_is_reported(cli, server, labelled):
    server.queued = [completion("Who knows?")]
    outcome = cli("eval", labelled, "--model", server.model, "--method", "direct", "--json", "--no-fallback")
    (run,) = outcome.json["runs"]
    assert (run["failed"], run["slices"]["all"]["n"], run["slices"]["all"]["accuracy"]) == (1, 4, 0.5)
    assert "1 rows failed" in outcome.err


def test_rows_that_a_fallback_answered_are_counted_and_explained(cli, server, labelled):
    server.queued = [completion(None, refusal="No.")]
    outcome = cli("eval", labelled, "--model", server.model, "--method", "direct", "--json")
    (run,) = outcome.json["runs"]
    assert (run["failed"], list(run["fallbacks"].values())) == (0, [1])
    assert "1 answered by a fallback" in outcome.err and "refused" in outcome.err


def test_a_two_class_set_offers_and_averages_two_labels(cli, server, labelled):
    labelled.write_text("".join(ROWS.splitlines(keepends=True)[:3]))
    (run,) = cli("eval", labelled, "--model", server.model, "--method", "direct", "--json").json["runs"]
    assert (run["labels"], run["slices"]["all"]["macro_f1"]) == (["positive", "negative"], 1)
    assert "neutral" not in server.bodies[0]["messages"][-1]["content"]


def test_a_log_holds_the_trace_and_is_rescored_offline(cli, server, labelled):
    summary = cli("eval", labelled, "--model", server.model, "--seed", "4", "--json").json
    log, asked = summary["runs"][0]["log"], len(server.bodies)
    assert (cli("rescore", log, "--json").json, len(server.bodies)) == (summary, asked)
    with open(log) as file:  # noqa: PTH123
        header, first, *_ = map(json.loads, file)
    assert (header["format"], header["seed"], header["model_revision"]) == (1, 4, "m")
    assert header["data_hash"] and header["prompts_revision"].startswith("chat-v1")
    assert [len(hop["ballots"]) for hop in first["finding"]["hops"]] == [5, 5, 5]


def test_a_killed_run_resumes_without_asking_for_a_vote_twice(cli, server, tmp_path, home, monkeypatch):
    monkeypatch.setenv("HINTSIGHT_API_CONCURRENCY", "1")
    (tmp_path / "many.csv").write_text(
        "text,target,label\n" + "".join(f"Good lid {i},lid,positive\n" for i in range(9))
    )
    command = ["eval", str(tmp_path / "many.csv"), "--model", server.model, "--votes", "2", "--json"]
    kill_when_stuck(server, 40, *command)
    (log,) = home.glob("runs/unfinished/*.jsonl")
    assert "unfinished (5 of 9 rows)" in cli("rescore", log).err
    log.write_bytes(log.read_bytes() + b'{"index": 5, "te')

    outcome = cli(*command)
    assert "Resuming after 5 of 9" in outcome.err and outcome.json["runs"][0]["slices"]["all"]["n"] == 9
    answered = Counter(json.dumps(body) for number, body in enumerate(server.bodies, 1) if number != 40)
    assert (len(answered), max(answered.values())) == (9 * 6, 1)


def test_another_tools_predictions_are_scored_and_reported(cli, server, labelled, tmp_path):
    other = tmp_path / "other $x$.csv"
    other.write_text("text,target,prediction\nthe jug leaks .,jug,Negative\nA good lid.,lid,Positive\n")
    options = "--predictions", other, "--model", server.model, "--report", tmp_path / "report.html"
    ours, theirs = cli("eval", labelled, *options, "--json").json["runs"]
    assert (theirs["slices"]["all"]["accuracy"], theirs["failed"], theirs["data_hash"]) == (0.5, 2, ours["data_hash"])
    report = (tmp_path / "report.html").read_text()
    assert report.count('src="data:image/svg+xml') == 4 and 'src="http' not in report
    assert "disagree on 3 rows" in report and "A bad &lt;b&gt;cup" in report


def test_predictions_are_matched_to_the_right_mention_and_never_taken_from_gold(cli, tmp_path):
    gold, other = tmp_path / "gold.csv", tmp_path / "other.csv"
    gold.write_text("text,target,start,label\nTea good; tea bad,tea,0,positive\nTea good; tea bad,tea,10,negative\n")

    def accuracy(*options):
        return cli("eval", gold, "--predictions", other, "--json", *options).json["runs"][0]["slices"]["all"][
            "accuracy"
        ]

    other.write_text("text,target,start,prediction\nTea good; tea bad,tea,10,negative\n")
    assert accuracy() == 0.5
    other.write_text("text,target,prediction\nTea good; tea bad,tea,positive\nTea good; tea bad,tea,negative\n")
    assert accuracy() == accuracy("--limit", "1") == 1
    assert "no column named prediction" in cli("eval", gold, "--predictions", gold).err


def test_the_shipped_suite_runs_with_no_download(cli):
    outcome = cli("eval", "--limit", "12", "--method", "direct")
    assert outcome.code == 0
    assert all(word in outcome.out for word in ("starter (12 of 120 rows)", "local direct", "implicit", "always"))


def test_a_distraction_keeps_the_target_and_its_label():
    (plain,), (distracted,) = (load_exams("starter", Selection(distract=flag)) for flag in (False, True))
    for before, after in zip(plain.rows, distracted.rows, strict=True):
        assert before.label == after.label and before.text in after.text
        assert before.start is None or (after.text[after.start :].startswith(before.text[before.start :]))
    assert plain.data_hash != distracted.data_hash


def test_published_figures_stand_beside_the_whole_test_set_only(cli, shared, tmp_path):
    (tmp_path / "none.csv").write_text("text,target,prediction\nNo such row,row,positive\n")
    command = "eval", "semeval14", "--data-dir", shared / "data", "--predictions", tmp_path / "none.csv"
    assert "72.3 accuracy" in cli(*command).out
    assert "Fei et al." not in cli(*command, "--limit", "10").out


def test_bench_relates_each_contender_to_the_baseline(cli):
    options = "--model", SMALL_T5, "--baseline", SMALL_T5, "--method", "thor", "--limit", "2", "--json"
    baseline, stock, ours = cli("bench", *options).json["results"]
    assert "CTranslate2" in stock["contender"] and "Hintsight" in ours["contender"]
    assert ours["speed_ratio"] == pytest.approx(ours["targets_per_second"] / baseline["targets_per_second"])
    assert ours["memory_ratio"] == pytest.approx(ours["peak_mb"] / baseline["peak_mb"])


def test_bench_loads_a_real_server(cli, server):
    options = "--model", server.model, "--method", "direct", "--limit", "8", "--json"
    (result,) = cli("bench", "--clients", "4", "--seconds", "1", *options).json["results"]
    assert list(result["outcomes"]) == ["answered"] and len(result["memory_mb"]) == 4


def test_runs_on_a_file_that_was_edited_between_them_get_a_table_each(cli, server, labelled):
    logs = []
    for rows in (ROWS, ROWS.replace("neutral", "positive")):
        labelled.write_text(rows)
        logs += [cli("eval", labelled, "--model", server.model, "--method", "direct", "--json").json["runs"][0]["log"]]
    assert cli("rescore", *logs).out.count("always ") == 2


def test_an_error_names_no_option_that_eval_lacks(cli, labelled):
    labelled.write_text("pros,cons,label\nvery light indeed,far too loud,neutral\n")
    assert cli("eval", labelled).err.endswith("holds the reviews. In the header, name the column of reviews: text.\n")
