"""Converting a model to CTranslate2's int8 format, once."""

import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from hintsight.errors import ModelError
from hintsight.models.weights import Weights
from hintsight.progress import notify
from hintsight.settings import load_settings

_FORMAT = 1
_ENCODER = "encoder-"


def converted(weights: Weights, encoder_only: bool = False) -> Path:
    folder = load_settings().cache / "models" / f"{_ENCODER * encoder_only}int8-v{_FORMAT}-{weights.revision}"
    if not folder.exists():
        notify(f"Preparing {weights.base_name} for this CPU. This happens once.")
        # In a process of its own, which takes torch and the fp32 weights out of memory when it ends.
        paths = [str(path) for path in (folder, weights.base, weights.adapter) if path]
        outcome = subprocess.run([sys.executable, "-P", "-m", __name__, *paths], capture_output=True, text=True)
        if outcome.returncode:
            cause = outcome.stderr.strip().rpartition("\n")[2] or "it was killed, perhaps for lack of memory"
            raise ModelError(f"Could not convert {weights.base_name} ({cause}). Check memory and disk, then try again.")
    return folder


def convert(folder: Path, base: Path, adapter: Path | None = None, quantization: str = "int8") -> None:
    """Safe to race or kill: one process works at a time, and `folder` appears only when it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(folder.name + ".lock")):
        if folder.exists():
            return
        from hintsight.models.converters import converter_for

        scratch = folder.with_name(folder.name + ".partial")
        try:
            converter = converter_for(base, adapter, encoder_only=folder.name.startswith(_ENCODER))
            converter.convert(str(scratch), quantization=quantization, force=True)
            scratch.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    destination, base_folder, *adapters = map(Path, sys.argv[1:])
    convert(destination, base_folder, adapters[0] if adapters else None)
