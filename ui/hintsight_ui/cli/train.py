"""`hintsight train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from hintsight_ui.cli import options

app = Typer(help="Train a model.", no_args_is_help=True, rich_markup_mode=None)

_START = "The model to start from.  [default: local with a file or --unlabelled, else hf:google/flan-t5-base]"
_PRESET = (
    "shipped (LoRA; the classifier starts from local), lora (both start from Flan-T5-base), "
    "light (a small generator) or paper (T5-base in full)."
)
_ENCODER_BASE = "hf:FacebookAI/xlm-roberta-base"
_ENCODER_START = f"hf:NAME of any encoder, or a trained one.  [default: local for files, else {_ENCODER_BASE}]"
_DEV_ROWS = 450

_Output = Annotated[Path, Option("--output", "-o", help="A new folder. Pass it as --model afterwards.")]
_Dev = Annotated[Path | None, Option(help="Labelled rows for selection. Without it: a tenth of your reviews.")]


@app.command()
def thor(
    output: _Output,
    file: Annotated[Path | None, Argument(help="Your labelled file. Without it: the shipped model's mix.")] = None,
    dev: _Dev = None,
    unlabelled: Annotated[Path | None, Option(help="Also learn what local-large says of these reviews.")] = None,
    model: Annotated[str | None, Option(help=_START)] = None,
    epochs: Annotated[float, Option(min=0, max=1000)] = 3,
    learning_rate: Annotated[float | None, Option(min=0)] = None,
    batch_size: Annotated[int, Option(min=1)] = 16,
    rank: Annotated[int | None, Option(min=1, help="Of the adapter.  [default: that of --model, or 16]")] = None,
    encoder_layers: Annotated[int | None, Option(min=1, help="Adapt only this many, from the top.")] = None,
    full: Annotated[bool, Option("--full", help="Fine-tune every weight, not a LoRA adapter.")] = False,
    revising: Annotated[bool, Option(help="Train the model's own answers towards the gold label.")] = True,
    data_dir: options.DataDir = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Train the three-hop reasoner. The same command resumes a stopped run."""
    from hintsight.corpora.catalog import sentences_in_test_sets
    from hintsight.corpora.own import read_labelled
    from hintsight.progress import notify
    from hintsight.training.mix import own_mix, public_mix

    _check_dev(dev, bool(file))
    mix = own_mix(read_labelled(file), read_labelled(dev) if dev else None) if file else public_mix(data_dir)

    from hintsight.training.distilling import with_distilled
    from hintsight.training.loop import check_folder
    from hintsight.training.thor import Recipe, train_thor

    if unlabelled:
        check_folder(output)  # before the minutes that labelling takes
        mix = with_distilled(mix, unlabelled, set() if file else sentences_in_test_sets(data_dir), device)
    recipe = Recipe(epochs, learning_rate, batch_size, full, revising, seed, rank, encoder_layers)
    train_thor(mix, model or ("local" if file or unlabelled else "hf:google/flan-t5-base"), output, recipe, device)
    notify(f"Done. Use it with: --model {output}")


@app.command()
def aep(
    output: _Output,
    files: Annotated[list[Path] | None, Argument(help="A labelled file for each domain. Or: the public sets.")] = None,
    dev: _Dev = None,
    preset: Annotated[Literal["shipped", "lora", "light", "paper"], Option(help=_PRESET)] = "shipped",
    model: Annotated[str | None, Option(help="Start both models from this T5, not from the preset's.")] = None,
    rows: Annotated[int | None, Option(min=1, help="Train on at most this many rows.")] = None,
    rescored_rows: Annotated[int | None, Option(min=1, help="Rescore and retrain on at most this many.")] = None,
    layout: Annotated[Literal["separate", "insert"], Option("--format", help="The classifier's input.")] = "separate",
    voting: Literal["weighted", "majority"] = "weighted",
    data_dir: options.DataDir = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Train AEP's prompt generator and classifier. The same command resumes a stopped run."""
    from dataclasses import replace

    from hintsight.corpora.own import read_labelled
    from hintsight.corpora.rows import sample_rows
    from hintsight.progress import notify
    from hintsight.training.aep.sources import Sources, own_sources
    from hintsight.training.mix import public_mix

    _check_dev(dev, bool(files))
    if files:
        sources = own_sources({str(file): read_labelled(file) for file in files}, read_labelled(dev) if dev else None)
    else:
        mix = public_mix(data_dir)
        sources = Sources({name: pool for name, (pool, _) in mix.sources.items()}, sample_rows(mix.dev, _DEV_ROWS))

    from hintsight.training.aep.presets import PRESETS
    from hintsight.training.aep.run import AepRun

    chosen = PRESETS[preset]
    chosen = replace(
        replace(chosen, model=model, classifier_start=None, generator_start=None) if model else chosen,
        rows=rows or chosen.rows,
        rescored_rows=rescored_rows or chosen.rescored_rows,
        options=chosen.options.model_copy(update={"layout": layout, "voting": voting}),
    )
    AepRun(sources, chosen, output, device, seed).train()
    notify(f"Done. Use it with: --model {output}")


@app.command()
def encoder(
    output: _Output,
    files: Annotated[list[Path] | None, Argument(help="Labelled or token-per-line files. Or: the public sets.")] = None,
    dev: _Dev = None,
    model: Annotated[str | None, Option(help=_ENCODER_START)] = None,
    epochs: Annotated[float, Option(min=0, max=1000)] = 3,
    learning_rate: Annotated[float, Option(min=0)] = 6e-4,
    batch_size: Annotated[int, Option(min=1)] = 16,
    data_dir: options.DataDir = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Train the token encoder, which finds targets and embeds examples. The same command resumes a stopped run."""
    from hintsight.corpora.own import read_own_tags
    from hintsight.progress import notify
    from hintsight.training.encoder.texts import own_texts, public_texts

    _check_dev(dev, bool(files))
    own = [text for file in files or [] for text in read_own_tags(file)]
    texts = own_texts(own, read_own_tags(dev) if dev else None) if files else public_texts(data_dir)

    from hintsight.training.encoder.run import EncoderRecipe, train_encoder

    start = model or ("local" if files else _ENCODER_BASE)
    train_encoder(texts, start, output, EncoderRecipe(epochs, learning_rate, batch_size, seed), device)
    notify(f"Done. Use it with --model {output}, or beside any model by setting HINTSIGHT_ENCODER.")


def _check_dev(dev: Path | None, has_files: bool) -> None:
    from hintsight import InputError

    if dev and not has_files:
        raise InputError("--dev goes with your own labelled file. Name that file too.")
