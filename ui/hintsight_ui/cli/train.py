"""`hintsight train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hintsight_ui.cli import options

app = Typer(help="Train a model.", no_args_is_help=True, rich_markup_mode=None)

_START = "The model to start from.  [default: local for a file, hf:google/flan-t5-base for the public mix]"


@app.command()
def thor(
    output: Annotated[Path, Option("--output", "-o", help="A new folder. Pass it as --model afterwards.")],
    file: Annotated[Path | None, Argument(help="Your labelled file. Without it: the shipped model's mix.")] = None,
    dev: Annotated[Path | None, Option(help="Labelled rows for selection. Without it: a tenth of the file.")] = None,
    model: Annotated[str | None, Option(help=_START)] = None,
    epochs: Annotated[float, Option(min=0, max=1000)] = 3,
    learning_rate: Annotated[float | None, Option(min=0)] = None,
    batch_size: Annotated[int, Option(min=1)] = 16,
    full: Annotated[bool, Option("--full", help="Fine-tune every weight, not a LoRA adapter.")] = False,
    revising: Annotated[bool, Option(help="Train the model's own answers towards the gold label.")] = True,
    data_dir: options.DataDir = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Train the three-hop reasoner. The same command resumes a stopped run."""
    from hintsight import InputError
    from hintsight.corpora.own import read_labelled
    from hintsight.progress import notify
    from hintsight.training.mix import own_mix, public_mix

    if dev and not file:
        raise InputError("--dev goes with your own labelled file. Name that file too.")
    mix = own_mix(read_labelled(file), read_labelled(dev) if dev else None) if file else public_mix(data_dir)

    from hintsight.training.thor import Recipe, train_thor

    recipe = Recipe(epochs, learning_rate, batch_size, full, revising, seed)
    train_thor(mix, model or ("local" if file else "hf:google/flan-t5-base"), output, recipe, device)
    notify(f"Done. Use it with: --model {output}")
