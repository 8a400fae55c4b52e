"""`hintsight eval` and `hintsight rescore`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from hintsight_ui.cli import options

if TYPE_CHECKING:
    from hintsight import Analyzer
    from hintsight_eval.runlog import Run
    from hintsight_eval.suite import Selection, Suite

_SUITE = (
    "starter, semeval14, mams, twitter, service, languages, aep-domains, discovery, few-shot, a named data set, "
    "a suite's .toml, or a labelled file."
)
_NOT_TAKEN = {
    "judging": (),
    "aep-domains": ("--predictions", "--model", "--method"),
    "discovery": ("--predictions", "--report"),
    "few-shot": ("--predictions", "--report", "--method"),
}


def evaluate(
    context: Context,
    suite: Annotated[str, Argument(help=_SUITE)] = "starter",
    model: options.Models = None,
    method: options.Methods = None,
    votes: options.VoteCounts = None,
    part: Annotated[list[str] | None, Option(help="Run only this part of the suite. May repeat.")] = None,
    predictions: Annotated[list[Path] | None, Option(help="Another tool's answers to score. May repeat.")] = None,
    data_dir: options.DataDir = None,
    split: Annotated[str, Option(help="test, dev or train. Choose settings on dev.")] = "test",
    limit: Annotated[int | None, Option(min=1, help="Ask a fixed random sample of each data set.")] = None,
    distract: Annotated[bool, Option("--distract", help="Add a sentence about another target to each row.")] = False,
    episodes: Annotated[int, Option(min=1, help="For few-shot.")] = 20,
    as_json: options.Json = False,
    report: options.Report = None,
    log_dir: Annotated[Path | None, Option(help="Where run logs go.  [default: runs in HINTSIGHT_HOME]")] = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    examples: options.Examples = None,
    escalate_to: options.EscalateTo = None,
    max_cost: options.MaxCost = None,
    no_fallback: options.NoFallback = False,
) -> None:
    """Score models and methods (thor, unless named) on labelled data. The same command resumes a stopped run."""
    from hintsight import InputError
    from hintsight.models.guards import Budget
    from hintsight.settings import load_settings
    from hintsight.store import AnswerStore
    from hintsight_eval.suite import Selection, load_suite

    _check_report(report, [Path(suite), *(predictions or [])])
    chosen, selection = load_suite(suite), Selection(data_dir, split, limit, distract, part or ())
    shared = {
        name: own for name, own in options.for_analyzer(context).items() if name not in ("model", "method", "votes")
    }
    default = {"discovery": "auto", "few-shot": "tagger"}.get(chosen.protocol, "thor")
    counts: Sequence[int | None] = votes or [None]
    grid = (model or ([] if predictions else ["local"]), method or [default], counts)
    shared["max_cost"] = None if max_cost is None else Budget(max_cost)  # one cap for all the runs
    make = partial(cross, *grid, **shared, store=AnswerStore())
    home = load_settings().home
    logs, protocol = log_dir or home / "runs", chosen.protocol
    given = {"--predictions": predictions, "--report": report, "--model": model, "--method": method}
    if unused := [name for name in _NOT_TAKEN[protocol] if given[name]]:
        raise InputError(f"The protocol {protocol} does not take {unused[0]}. Leave it out.")
    if protocol == "judging":
        from hintsight_eval.judging import run_suite

        _show(run_suite(suite, selection, make, predictions or [], seed, logs), as_json, report)
    elif protocol == "aep-domains":
        from hintsight_eval.folds import run_folds

        _show(run_folds(chosen, selection, home / "folds", logs, device, seed), as_json, report)
    else:
        _score_spans(chosen, selection, make(), episodes, device, as_json)


def _score_spans(
    suite: Suite, selection: Selection, analyzers: list[Analyzer], episodes: int, device: str, as_json: bool
) -> None:
    from hintsight.progress import notify
    from hintsight_eval.discovery import discovery_grid, run_discovery
    from hintsight_eval.suite import load_texts
    from hintsight_ui.cli.terminal import print_grids, print_json

    parts = [(part.name, load_texts(part, selection)) for part in suite.chosen(selection.parts)]
    if suite.protocol == "discovery":
        runs = [run_discovery(name, texts, analyzer) for name, texts in parts for analyzer in analyzers]
        grids = [discovery_grid(runs)]
    else:
        from hintsight_eval.episodes import CAVEAT, episode_grids, run_episodes

        asked = [(*part, own.team.encoder(), episodes, device, own.seed) for part in parts for own in analyzers]
        runs = [run for arguments in asked for run in run_episodes(*arguments)]
        grids = episode_grids(runs)
        notify(CAVEAT)
    if as_json:
        print_json({"runs": runs})
    else:
        print_grids(grids)


def rescore(
    logs: Annotated[list[Path], Argument(help="Run logs that eval wrote.")],
    as_json: options.Json = False,
    report: options.Report = None,
) -> None:
    """Score and compare finished runs again, with no model and no network."""
    from hintsight_eval.runlog import read_finished_run

    _check_report(report, logs)
    _show([read_finished_run(log) for log in logs], as_json, report)


def cross(models: Sequence[str], methods: Sequence[str], votes: Sequence[int | None], **shared: Any) -> list[Analyzer]:
    """Every combination, once: a method that does not vote is the same at any number of votes."""
    from hintsight import Analyzer

    senior = shared.pop("escalate_to", None)
    crossed = [
        Analyzer(
            model, method, count, escalate_to=senior if method == "auto" or "auto" not in methods else None, **shared
        )
        for model in models
        for method in methods
        for count in votes
    ]
    return list({(analyzer.model_name, analyzer.method, analyzer.votes): analyzer for analyzer in crossed}.values())


def _check_report(report: Path | None, inputs: Sequence[Path]) -> None:
    from hintsight.files import check_destination

    if report:
        check_destination(report, inputs)


def _show(runs: Sequence[Run], as_json: bool, report: Path | None) -> None:
    from hintsight.progress import notify
    from hintsight_eval.grids import grids
    from hintsight_eval.summary import summarise
    from hintsight_ui import wording
    from hintsight_ui.cli.terminal import print_grids, print_json

    summary = summarise(runs)
    if as_json:
        print_json(summary)
    else:
        print_grids(grids(summary))
    for run in summary["runs"]:
        notify(f"Log: {run['log']}")
        for line in wording.mishaps(run):
            notify(line)
    if report:
        from hintsight_eval.report import write_report

        write_report(report, runs, summary)
        notify(f"Report: {report}")
