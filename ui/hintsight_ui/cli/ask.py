"""`hintsight ask`."""

import io
import sys
from typing import Annotated

from typer import Argument, Context, Exit, Option

from hintsight_ui.cli import options


def ask(
    context: Context,
    text: Annotated[str, Argument(help="The review, or - to read it from standard input.")],
    target: Annotated[list[str] | None, Option(help="What to judge. May repeat. Without it they are found.")] = None,
    start: Annotated[list[int] | None, Option(help="Where each --target starts, to pick one occurrence.")] = None,
    as_json: options.Json = False,
    model: options.Model = "local",
    method: options.Method = "thor",
    votes: options.Votes = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    examples: options.Examples = None,
    escalate_to: options.EscalateTo = None,
    max_cost: options.MaxCost = None,
    no_fallback: options.NoFallback = False,
    whole_review: options.WholeReview = False,
) -> None:
    """Judge one review."""
    from hintsight import Analyzer, InputError, limits
    from hintsight.findings import Usage
    from hintsight.progress import notify
    from hintsight_ui import wording
    from hintsight_ui.cli.terminal import print_json, print_result

    names = target or []
    if start and len(start) != len(names):
        raise InputError("Give one --start for each --target, or none.")
    targets = [{"target": name, "start": start[i] if start else None} for i, name in enumerate(names)]
    analyzer = Analyzer(**options.for_analyzer(context))
    if text == "-" and isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig")  # Windows would take its own code page, and garble it unseen
    try:
        review = sys.stdin.read(limits.REVIEW_CHARACTERS + 1) if text == "-" else text
    except UnicodeDecodeError as error:
        raise InputError(f"Standard input is not {error.encoding} text. Save the review in that encoding.") from None
    result = analyzer.analyze(review, targets)
    if as_json:
        print_json(result.model_dump())
    else:
        print_result(result)
        if analyzer.remote:
            notify(wording.spending(sum((finding.usage for finding in result.findings), Usage())))
    if any(finding.status == "failed" for finding in result.findings):
        raise Exit(1)
