"""`hintsight analyze`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hintsight_ui.cli import options


def analyze(
    file: Annotated[Path, Argument(help="Reviews as .csv, .tsv or .jsonl.")],
    output: Annotated[Path, Option("--output", "-o", help="Where to write: .jsonl, .csv or .tsv.")],
    text_column: Annotated[str | None, Option(help="The column of reviews. Found unaided when that is clear.")] = None,
    target_column: Annotated[str | None, Option(help="The column of targets, if it is not named target.")] = None,
    topics: Annotated[list[str] | None, Option(help="Targets to judge in every review: price,delivery.")] = None,
    encoding: Annotated[str | None, Option(help="For files that are not UTF-8, UTF-16 or Windows-1252.")] = None,
    model: options.Model = "local",
    method: options.Method = "auto",
    votes: options.Votes = 5,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    no_fallback: options.NoFallback = False,
) -> None:
    """Judge every review in a file."""
    from hintsight import Analyzer, ModelError
    from hintsight.bulk.run import analyze_table
    from hintsight.progress import notify
    from hintsight.store import AnswerStore
    from hintsight.tables import read_table
    from hintsight_ui import wording

    analyzer = Analyzer(model, method, votes, device=device, seed=seed, store=AnswerStore())
    table = read_table(file, text_column, target_column, encoding)
    notify(table.describe())
    summary = analyze_table(analyzer, table, output, wording.split_list(",".join(topics or [])))
    notify(f"Wrote {output}: " + ", ".join(f"{count:,} {name}" for name, count in summary.counts.most_common()) + ".")
    if analyzer.remote:
        notify(wording.spending(summary.usage))
    if summary.failure:
        raise ModelError(f"{summary.counts['failed']:,} findings failed. The first: {summary.failure}")
