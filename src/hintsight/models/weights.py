"""Which files make up a local model."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from hintsight.errors import ModelError
from hintsight.models.hub import fetch_model, weight_files
from hintsight.models.manifest import ADAPTER, Manifest


@dataclass(frozen=True)
class Weights:
    """`manifest` is null for a model as it is. `base_name` and `base_revision` find the base again."""

    base: Path
    base_name: str
    base_revision: str | None
    adapter: Path | None = None
    manifest: Manifest | None = None

    @property
    def revision(self) -> str:
        """Changes whenever the weights do."""
        files = [self.base / name for name in weight_files(self.base)]
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        base = self.base_revision or _digest(repr((self.base_name, sorted(stamps))).encode())
        return base[:12] + (f"-{_digest((self.adapter / ADAPTER).read_bytes())}" if self.adapter else "")

    def tokenizer(self) -> Tokenizer:
        if (self.base / "tokenizer.json").exists():
            with reading_model(self.base / "tokenizer.json", Exception):  # the library raises nothing narrower
                tokenizer = Tokenizer.from_file(str(self.base / "tokenizer.json"))
        else:
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(self.base).backend_tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer


@contextmanager
def reading_model(place: Path | str, *faults: type[Exception]) -> Iterator[None]:
    try:
        yield
    except faults as error:
        fix = "If it is damaged, delete the model's folder and fetch or train it again."
        raise ModelError(f"Cannot read {place} ({str(error)[:200]}). {fix}") from None


def read_config(folder: Path, name: str = "config.json") -> dict[str, Any]:
    with reading_model(folder / name, OSError, ValueError, TypeError):
        return dict(json.loads((folder / name).read_bytes()))


def model_type(base: Path) -> str:
    return str(read_config(base).get("model_type"))


def is_t5(base: Path) -> bool:
    return model_type(base) in ("t5", "mt5")


def plain_weights(name: str, revision: str | None = None) -> Weights:
    folder = fetch_model(name, revision)
    if Path(name).expanduser().is_dir():
        return Weights(folder, str(folder.resolve()), None)
    return Weights(folder, name, folder.name)  # the hub's cache names a snapshot by its commit


def trained_weights(folder: Path) -> Weights:
    manifest = Manifest.read(folder)
    if manifest.base is None:
        base, adapter = plain_weights(str(folder)), None
    elif (folder / ADAPTER).exists():
        base, adapter = plain_weights(manifest.base, manifest.base_revision), folder
    else:
        raise ModelError(f"{folder} lacks {ADAPTER}. Copy the whole folder, or train again.")
    return Weights(base.base, base.base_name, base.base_revision, adapter, manifest)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
