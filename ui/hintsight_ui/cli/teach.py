"""`hintsight teach` and `hintsight examples`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hintsight_ui.cli import options

examples_app = Typer(help="List, remove and export taught examples.", no_args_is_help=True, rich_markup_mode=None)

_Name = Annotated[str, Argument(metavar="SET")]


def teach(
    name: Annotated[str, Option(metavar="SET", help="The set to add to. Use it with --examples SET.")],
    file: Annotated[Path | None, Argument(help="Labelled rows: text, target and label.")] = None,
    text: Annotated[str | None, Option(help="Instead of a file, one review to correct.")] = None,
    target: Annotated[str | None, Option(help="Its target. Without it: the whole review.")] = None,
    start: Annotated[int | None, Option(help="Where the target starts, to pick one occurrence.")] = None,
    label: Annotated[str | None, Option(help="positive, negative, neutral or not_mentioned.")] = None,
    check: Annotated[bool, Option(help="After a file, measure what the set gains.")] = True,
    device: options.Device = "auto",
) -> None:
    """Add labelled examples to a set. They apply at once, with no training."""
    from hintsight import InputError
    from hintsight.corpora.own import labelled_row, read_labelled
    from hintsight.corpora.taught import teach as add_examples
    from hintsight.progress import notify

    if bool(file) == bool(text) or (file and (target or label)) or (text and not label):
        raise InputError("Give a labelled file, or one correction as --text, --target and --label.")
    targets = [{"target": target, "start": start}] if target else []
    rows = read_labelled(file) if file else [labelled_row(text or "", targets, label)]
    notify(f"Taught {len(rows):,}. The set {name!r} now has {add_examples(name, rows):,} examples.")
    if file and check:
        from hintsight import Analyzer
        from hintsight_eval.gain import measure_gain

        gain = measure_gain(Analyzer(method="direct", examples=name, device=device))
        notify(str(gain or "The set has too few reviews to measure what it gains."))


@examples_app.command("list")
def list_examples(name: Annotated[str | None, Argument(metavar="[SET]")] = None) -> None:
    """The sets, or one set's examples with their numbers."""
    from hintsight.store.examples import ExampleStore
    from hintsight_ui.cli.terminal import print_grids

    store = ExampleStore()
    if name:
        rows = [[str(own.id), own.label, own.target or "", own.text[:200]] for own in store.examples(name)]
        print_grids([(name, ["Number", "Label", "Target", "Review"], rows)])
    else:
        print_grids([("Example sets", ["Set", "Examples"], [[own, f"{size:,}"] for own, size in store.sets().items()])])


@examples_app.command()
def remove(
    name: _Name,
    numbers: Annotated[list[int] | None, Argument(help="The examples to remove, as list shows them.")] = None,
    whole: Annotated[bool, Option("--all", help="Remove the whole set.")] = False,
) -> None:
    """Remove examples, or a whole set."""
    from hintsight import InputError
    from hintsight.progress import notify
    from hintsight.store.examples import ExampleStore

    if bool(numbers) == whole:
        raise InputError("Give the examples' numbers, or --all for the whole set.")
    notify(f"Removed {ExampleStore().remove(name, numbers):,}.")


@examples_app.command()
def export(name: _Name, output: Annotated[Path, Option("--output", "-o", help="A .jsonl file.")]) -> None:
    """Write a set as a file that teach, eval and train read."""
    from hintsight import InputError
    from hintsight.corpora.taught import exported
    from hintsight.files import check_destination, replacing
    from hintsight.progress import notify
    from hintsight.store.examples import ExampleStore

    if output.suffix.lower() != ".jsonl":
        raise InputError("End the output's name in .jsonl, which keeps every character of a review.")
    check_destination(output)
    examples = ExampleStore().examples(name)
    with replacing(output) as scratch:
        scratch.write_text(exported(examples), encoding="utf-8")
    notify(f"Wrote {len(examples):,} examples to {output}.")
