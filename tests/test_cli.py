import csv
import io
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from fakes import completion, failure
from hintsight.findings import Finding


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_help_imports_no_heavy_library():
    script = "import sys, hintsight_ui.cli; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "gradio", "openai", "langchain_core", "pydantic"} & set(modules)


def test_ask_prints_every_key_as_json(cli, server):
    outcome = cli("ask", "A bad lid.", "--target", "lid", "--model", server.model, "--json")
    (finding,) = outcome.json["findings"]
    assert set(finding) == set(Finding.model_fields)
    assert (outcome.code, finding["polarity"], finding["start"], finding["fallback"]) == (0, "negative", 6, None)


def test_ask_prints_votes_and_keeps_text_as_text(cli, server):
    outcome = cli("ask", "A [red]bad[/red] \x1b[2J lid :smile:", "--target", "lid", "--model", server.model)
    assert "lid: negative (90% sure, implied)" in outcome.out
    assert "5 of 5: quality" in outcome.out
    assert "[red]bad[/red]" in outcome.out and ":smile:" in outcome.out and "\x1b" not in outcome.out


def test_a_failed_answer_exits_with_one(cli, server):
    server.script = lambda _: failure(401)
    outcome = cli("ask", "Fine.", "--model", server.model, "--json", "--no-fallback")
    assert (outcome.code, outcome.json["findings"][0]["status"]) == (1, "failed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", " "], "empty"),
        (["ask", "x" * 100_001], "100,000"),
        (["ask", "Fine.", "--model", "gpt"], "Unknown model 'gpt'"),
        (["ask", "Fine.", "--model", "compatible:m"], "compatible:NAME@URL"),
        (["ask", "Fine.", "--model", "openai"], "OPENAI_API_KEY"),
        (["ask", "Fine.", "--method", "magic"], "Unknown method"),
        (["ask", "Fine.", "--votes", "33"], "32 votes"),
        (["ask", "Fine.", "--device", "tpu"], "Unknown device"),
        (["ask", "Fine.", "--model", "openai", "--method", "aep"], "its own models"),
        (["ask", "Fine.", "--method", "nnshot"], "--examples"),
        (["ask", "Fine.", "--examples", "mine"], "no example set 'mine'"),
        (["ask", "Fine.", "--escalate-to", "openai"], "--method auto"),
        (["ask", "Fine.", "--model", "compatible:m@http://127.0.0.1:1/v1", "--max-cost", "1"], "HINTSIGHT_PRICES"),
        (["teach", "--name", "mine", "--text", "Fine.", "--label", "happy"], "'happy' is unknown"),
        (["eval", "aep-domains", "--part", "cars"], "no part 'cars'"),
        (["analyze", "missing.csv", "-o", "out.jsonl"], "Cannot read missing.csv"),
        (["eval", "nothing"], "semeval14"),
        (["--host", "0.0.0.0"], "needs a token"),
    ],
    ids=range(18),
)
def test_a_mistake_gets_one_clear_line(cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.code and not outcome.out
    assert message in outcome.err and outcome.err.count("\n") == 1


@pytest.fixture
def reviews(tmp_path):
    path = tmp_path / "reviews.csv"
    path.write_text(f"status,text,target\n-1,A bad lid.,lid\n2,,\n3,{'x' * 100_001},\n4,=1+1 good,\n")
    return path


def test_every_row_comes_out_in_order(cli, server, reviews, tmp_path):
    outcome = cli("analyze", reviews, "-o", tmp_path / "out.jsonl", "--model", server.model, "--whole-review")
    rows = lines(tmp_path / "out.jsonl")
    assert [row["columns"]["status"] for row in rows] == ["-1", "2", "3", "4"]
    assert [[finding["polarity"] for finding in row["findings"]] for row in rows] == [
        ["negative"],
        [],
        [],
        ["positive"],
    ]
    assert "empty" in rows[1]["skipped"] and "100,000" in rows[2]["skipped"]
    assert "text from 'text', target from 'target'" in outcome.err and "2/2" in outcome.err


def test_csv_output_keeps_the_users_columns_and_runs_no_formula(cli, server, reviews, tmp_path):
    cli("analyze", reviews, "-o", tmp_path / "out.csv", "--model", server.model, "--topics", "price")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["status"], row["hintsight_target"]) for row in rows[:3]] == [("-1", "lid"), ("-1", "price"), ("2", "")]
    assert rows[2]["hintsight_status"] == "skipped"
    assert rows[-1]["text"] == rows[-1]["evidence"] == "'=1+1 good"


def test_the_input_is_never_overwritten(cli, server, reviews):
    before = reviews.read_bytes()
    assert "is an input" in cli("analyze", reviews, "-o", reviews, "--model", server.model).err
    assert (reviews.read_bytes(), server.bodies) == (before, [])


def test_failed_rows_are_written_reported_and_alone_asked_again(cli, server, reviews, tmp_path):
    command = "analyze", reviews, "-o", tmp_path / "out.jsonl", "--model", server.model, "--no-fallback"
    command += ("--whole-review",)
    server.queued = [completion("neg", "length")]
    assert cli(*command).code == 1
    assert len(lines(tmp_path / "out.jsonl")) == 4
    assert (cli(*command).code, len(server.bodies)) == (0, 3)


def test_a_real_export_goes_in_and_comes_out_whole(cli, shared, tmp_path):
    outcome = cli("analyze", shared / "data/raw_reviews/amazon_alexa.tsv", "-o", tmp_path / "out.jsonl")
    rows = lines(tmp_path / "out.jsonl")
    assert (outcome.code, len(rows), sum(bool(row["skipped"]) for row in rows)) == (0, 400, 7)
    findings = [finding for row in rows for finding in row["findings"]]
    assert Counter(finding["status"] for finding in findings).keys() == {"judged"}
    assert all(finding["evidence"]["text"] for finding in findings)
    assert {"sound quality", "speaker", "price"} <= {finding["target"] for finding in findings}


def test_the_version_is_the_latest_in_the_changelog(cli):
    latest = re.search(r"^## (\S+)", (Path(__file__).parents[1] / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert cli("--version")[:2] == (0, f"hintsight {latest}\n")


def test_piped_text_is_utf8_whatever_the_systems_code_page(cli, server, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("It isn’t good 😡".encode("utf-8-sig")), "cp1252"))
    options = "--model", server.model, "--method", "direct", "--whole-review", "--no-fallback", "--json"
    assert cli("ask", "-", *options).json["text"] == "It isn’t good 😡"
