"""`hintsight analyze`."""

import re
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, confirm

from hintsight_ui.cli import options

if TYPE_CHECKING:
    from hintsight.bulk.estimate import Estimate

_DOLLARS_WORTH_ASKING = 1


def analyze(
    context: Context,
    file: Annotated[Path, Argument(help="Reviews as .xlsx, .csv, .tsv, .json, .jsonl, .parquet or .txt.")],
    output: Annotated[Path, Option("--output", "-o", help="Where to write: .xlsx, .csv, .tsv or .jsonl.")],
    report: Annotated[Path | None, Option(help="Also write a one-file HTML report of what to fix first.")] = None,
    text_column: Annotated[str | None, Option(help="The column of reviews. Found unaided when that is clear.")] = None,
    target_column: Annotated[str | None, Option(help="The column of targets, if it is not named target.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet. Found unaided when that is clear.")] = None,
    encoding: Annotated[str | None, Option(help="For files that are not UTF-8, UTF-16 or Windows-1252.")] = None,
    topics: Annotated[list[str] | None, Option(help="Targets to judge in every review: price,delivery.")] = None,
    themes: Annotated[Path | None, Option(help="A .toml of themes: written if new, and followed if not.")] = None,
    split_by: Annotated[list[str] | None, Option(help="A column to split the report by. May repeat.")] = None,
    day_first: Annotated[bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")] = None,
    ray: Annotated[str | None, Option(metavar="[ADDRESS]", help="Run on Ray: here, or on that cluster.")] = None,
    model: options.Model = "local",
    method: options.Method = "auto",
    votes: options.Votes = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    examples: options.Examples = None,
    escalate_to: options.EscalateTo = None,
    max_cost: options.MaxCost = None,
    no_fallback: options.NoFallback = False,
    whole_review: options.WholeReview = False,
) -> None:
    """Judge every review in a file. The same command resumes a stopped run, and asks only about new rows."""
    from hintsight import Analyzer, ModelError
    from hintsight.bulk.cluster import on_ray
    from hintsight.bulk.engine import on_this_machine
    from hintsight.bulk.run import Job, analyze_table
    from hintsight.progress import notify
    from hintsight.store import AnswerStore
    from hintsight.tables import read_table
    from hintsight_ui import wording

    analyzer = Analyzer(**options.for_analyzer(context), store=AnswerStore())
    table = read_table(file, text_column, target_column, encoding, sheet)
    notify(table.describe())
    named = wording.split_list(",".join(topics or []))
    engine = partial(on_ray, ray) if ray else on_this_machine
    job = Job(table, output, named, report, themes, split_by or (), day_first, engine, partial(_approve, max_cost))
    summary = analyze_table(analyzer, job)
    notify(f"Wrote {output}: " + ", ".join(f"{count:,} {name}" for name, count in summary.counts.most_common()) + ".")
    for line in (*wording.fallbacks(summary.fallbacks), *([f"Report: {report}"] if report else [])):
        notify(line)
    if analyzer.remote:
        notify(wording.spending(summary.usage))
    if summary.failure:
        raise ModelError(f"{summary.counts['failed']:,} findings failed. The first: {summary.failure}")


def with_ray_address(arguments: list[str]) -> list[str]:
    """Typer has no option whose value may be left out, so a bare --ray gets its default here."""
    bare = [
        word == "--ray" and not re.fullmatch(r"auto|local|\S+:\d+", after)
        for word, after in zip(arguments, [*arguments[1:], ""], strict=True)
    ]
    return ["--ray=local" if is_bare else word for word, is_bare in zip(arguments, bare, strict=True)]


def _approve(cap: float | None, expected: Estimate) -> None:
    if cap is None and (expected.cost or 0) >= _DOLLARS_WORTH_ASKING and sys.stdin.isatty() and sys.stderr.isatty():
        confirm("Go on?", abort=True, err=True)
