"""`hintsight eval` and `hintsight rescore`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hintsight_ui.cli import options

if TYPE_CHECKING:
    from hintsight import Analyzer
    from hintsight_eval.runlog import Run

_SUITE = "starter, semeval14, mams, twitter, service, a named data set, a suite's .toml, or a labelled file."


def evaluate(
    suite: Annotated[str, Argument(help=_SUITE)] = "starter",
    model: options.Models = None,
    method: options.Methods = None,
    votes: options.VoteCounts = None,
    predictions: Annotated[list[Path] | None, Option(help="Another tool's answers to score. May repeat.")] = None,
    data_dir: options.DataDir = None,
    split: Annotated[str, Option(help="test, dev or train. Choose settings on dev.")] = "test",
    limit: Annotated[int | None, Option(min=1, help="Ask a fixed random sample of each data set.")] = None,
    distract: Annotated[bool, Option("--distract", help="Add a sentence about another target to each row.")] = False,
    as_json: options.Json = False,
    report: options.Report = None,
    log_dir: Annotated[Path | None, Option(help="Where run logs go.  [default: runs in HINTSIGHT_HOME]")] = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    no_fallback: options.NoFallback = False,
) -> None:
    """Score models and methods (thor, unless named) on labelled data. The same command resumes a stopped run."""
    from hintsight.settings import load_settings
    from hintsight.store import AnswerStore
    from hintsight_eval.predictions import import_predictions
    from hintsight_eval.runner import run_exam
    from hintsight_eval.suite import Selection, load_exams

    _check_report(report, [Path(suite), *(predictions or [])])
    grid = (model or ([] if predictions else ["local"]), method or ["thor"], votes or [5])
    for analyzer in cross(*grid):
        if analyzer.remote:
            analyzer.load()  # a missing key should not surface after an hour of other runs
    exams = load_exams(suite, Selection(data_dir, split, limit, distract))
    folder = log_dir or load_settings().home / "runs"
    runs = []
    for exam in exams:
        imported = [import_predictions(exam, path, folder) for path in predictions or []]
        waiting = cross(*grid, device=device, seed=seed, labels=exam.labels, store=AnswerStore())
        while waiting:  # each is let go in turn, so that one model is in memory at a time
            runs.append(run_exam(exam, waiting.pop(0), seed, folder))
        runs += imported
    _show(runs, as_json, report)


def rescore(
    logs: Annotated[list[Path], Argument(help="Run logs that eval wrote.")],
    as_json: options.Json = False,
    report: options.Report = None,
) -> None:
    """Score and compare finished runs again, with no model and no network."""
    from hintsight_eval.runlog import read_finished_run

    _check_report(report, logs)
    _show([read_finished_run(log) for log in logs], as_json, report)


def cross(models: Sequence[str], methods: Sequence[str], votes: Sequence[int], **shared: Any) -> list["Analyzer"]:
    """Every combination, once: a method that does not vote is the same at any number of votes."""
    from hintsight import Analyzer

    crossed = [Analyzer(model, method, count, **shared) for model in models for method in methods for count in votes]
    return list({(analyzer.model_name, analyzer.method, analyzer.votes): analyzer for analyzer in crossed}.values())


def _check_report(report: Path | None, inputs: Sequence[Path]) -> None:
    from hintsight.files import check_destination

    if report:
        check_destination(report, inputs)


def _show(runs: Sequence["Run"], as_json: bool, report: Path | None) -> None:
    from hintsight.progress import notify
    from hintsight_eval.grids import grids
    from hintsight_eval.summary import summarise
    from hintsight_ui.cli.terminal import print_grids, print_json

    summary = summarise(runs)
    if as_json:
        print_json(summary)
    else:
        print_grids(grids(summary))
    for run in summary["runs"]:
        notify(f"Log: {run['log']}")
        if run["failed"]:
            notify(f"{run['name']}: {run['failed']:,} rows failed, and count as wrong. The first: {run['failure']}")
    if report:
        from hintsight_eval.report import write_report

        write_report(report, runs, summary)
        notify(f"Report: {report}")
