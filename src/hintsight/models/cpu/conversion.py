"""Converting a model to int8 graphs, once."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError

from hintsight.errors import ModelError, OutOfMemoryError
from hintsight.models.runtime import T5_EMBEDDING_LAYERS, fitting_in_memory
from hintsight.models.weights import Weights, is_t5, reading_model
from hintsight.progress import notify
from hintsight.settings import load_settings

_FORMAT = 1


def open_converted[Loaded](runtime: Callable[[Path], Loaded], weights: Weights, encoder_only: bool = False) -> Loaded:
    """Safe to race or kill: one process works at a time, and a folder appears only when it is whole."""
    folder = load_settings().cache / "models" / f"{'encoder-' * encoder_only}onnx-v{_FORMAT}-{weights.revision}"
    with suppress(_UnusableError):
        return _open(runtime, folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(folder.name + ".lock")):
            with suppress(_UnusableError):  # another process may have made it meanwhile
                return _open(runtime, folder)
            _replace(folder, weights, encoder_only)
        return _open(runtime, folder)
    except OSError as error:
        fix = "Free some space there, or set HINTSIGHT_CACHE."
        raise ModelError(f"Cannot write to {folder.parent} ({error.strerror}). {fix}") from None
    except _UnusableError as error:
        raise ModelError(
            f"{weights.base_name} does not run here ({error}). Check its files, or name another."
        ) from None


class _UnusableError(Exception):
    """The conversion is missing or damaged."""


def _open[Loaded](runtime: Callable[[Path], Loaded], folder: Path) -> Loaded:
    try:
        with fitting_in_memory():
            return runtime(folder)
    except OutOfMemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no base of their own
        raise _UnusableError(str(error).partition("\n")[0][:200]) from None


def _replace(folder: Path, weights: Weights, encoder_only: bool) -> None:
    notify(f"Preparing {weights.base_name} for this CPU. This happens once.")
    places = " with ".join(str(own) for own in (weights.base, weights.adapter) if own)
    scratch = folder.with_name(folder.name + ".partial")
    for old in (folder, scratch):
        shutil.rmtree(old, ignore_errors=True)
    try:
        with fitting_in_memory(), reading_model(places, SafetensorError, LookupError, ValueError):
            convert(scratch, weights, encoder_only)
        for path in scratch.iterdir():  # after a power cut, weights of zeros would open like any others
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def convert(folder: Path, weights: Weights, encoder_only: bool = False, quantised: bool = True) -> None:
    from hintsight.models.cpu import bert, t5
    from hintsight.models.cpu.checkpoint import Checkpoint
    from hintsight.models.cpu.graph import Graph
    from hintsight.models.cpu.sessions import overflows

    folder.mkdir()
    _write_probe(folder, paired=False)
    paired = overflows(folder)
    if paired:
        _write_probe(folder, paired=True)
    checkpoint = Checkpoint(weights)
    encoder, memory, step = (Graph(folder / f"{own}.onnx", quantised, paired) for own in ("encoder", "memory", "step"))
    if not is_t5(weights.base):
        bert.write_encoder(checkpoint, encoder)
        return
    t5.write_encoder(checkpoint, encoder, T5_EMBEDDING_LAYERS if encoder_only else None)
    if not encoder_only:
        t5.write_memory(checkpoint, memory)
        t5.write_step(checkpoint, step)


def _write_probe(folder: Path, paired: bool) -> None:
    from hintsight.models.cpu.graph import Graph
    from hintsight.models.cpu.sessions import PROBE

    probe = Graph(folder / PROBE, paired=paired)
    # However a CPU pairs the products, one of these rows is its worst case.
    rows = np.tile(np.array([[1, 1, 1, 1], [2, 0, 2, 0], [2, 0, 0, 2], [1, 1, 1, 1]], np.float32), (4, 16))
    probe.save([probe.linear(probe.input("rows"), rows)])
