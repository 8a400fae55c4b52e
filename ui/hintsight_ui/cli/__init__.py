"""The `hintsight` command. Each command imports its libraries when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from hintsight.errors import HintsightError, InputError
from hintsight_ui.cli import analyze, ask, bench, evaluate, serve, store, teach, train

app = typer.Typer(
    help="Tells how a review feels about each thing in it, and shows why. With no command, it starts the web app.",
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, keys included
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve.serve)
app.command()(ask.ask)
app.command()(analyze.analyze)
app.command()(teach.teach)
app.add_typer(teach.examples_app, name="examples")
app.command()(store.store)
app.command("eval")(evaluate.evaluate)
app.command()(evaluate.rescore)
app.command()(bench.bench)
app.add_typer(train.app, name="train")


@app.callback(invoke_without_command=True)
def _about(show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if show_version:
        from importlib.metadata import version

        print(f"hintsight {version('hintsight')}")
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    if arguments is None and sys.argv[1:2] == ["ask"]:
        # In so short a process, looking for garbage among the imports, and again at exit, is a tenth of the time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments = ["serve", *arguments]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal without emoji should still show the result
    try:
        app(analyze.with_ray_address(arguments) if arguments[0] == "analyze" else arguments, prog_name="hintsight")
    except (HintsightError, OSError) as error:
        fix = " Check the path and the free space." if isinstance(error, OSError) else ""
        print(f"Error: {error}{'.' if fix else ''}{fix}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
