"""Getting a model's files from the Hugging Face Hub, or from its cache with no network."""

import json
from pathlib import Path

from hintsight.errors import ModelError
from hintsight.progress import notify

# Safetensors only: the older weight files are pickles.
_TOKENIZERS = ["tokenizer.json", "spiece.model", "sentencepiece.bpe.model", "vocab.txt", "vocab.json", "merges.txt"]
_FILES = ["config.json", "*token*.json", *_TOKENIZERS, "model*.safetensors", "model.safetensors.index.json"]


def fetch_model(name: str, revision: str | None = None) -> Path:
    """The folder that holds a model's files. They are downloaded on first use."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _cached(name, revision) or _download(name, revision)
    if not _is_complete(folder):
        raise ModelError(f"{name} lacks config.json, a tokenizer or safetensors weights. Name a model that has them.")
    return folder


def weight_files(folder: Path) -> list[str]:
    """The ones that transformers would read."""
    index = folder / "model.safetensors.index.json"
    if (folder / "model.safetensors").exists() or not index.exists():
        return ["model.safetensors"]
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))


def _is_complete(folder: Path) -> bool:
    has_tokenizer = any((folder / file).exists() for file in _TOKENIZERS)
    return has_tokenizer and all((folder / file).exists() for file in ("config.json", *weight_files(folder)))


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:
        raise ModelError(f"{name} is neither a folder nor a model's name, such as google/flan-t5-base.") from None
    return Path(config).parent if isinstance(config, str) and _is_complete(Path(config).parent) else None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import HfApi, RepoFile, snapshot_download
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import filter_repo_objects

    try:
        # Only the summary takes a time-out, and only the tree is sure to hold sizes: mirrors leave them out elsewhere.
        commit = HfApi().model_info(name, revision=revision, timeout=30).sha
        listing = [entry for entry in HfApi().list_repo_tree(name, revision=commit) if isinstance(entry, RepoFile)]
        wanted = filter_repo_objects(listing, allow_patterns=_FILES, key=lambda file: file.path)
        notify(f"Downloading {name} ({sum(file.size for file in wanted) / 1e6:,.0f} MB). This happens once.")
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
    except HfHubHTTPError as error:
        status = error.response.status_code
        raise ModelError(f"The Hugging Face Hub did not give {name} (HTTP {status}). Check the name.") from None
    except Exception as error:  # the hub's client raises many unrelated types when the network or disk fails
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ModelError(f"Could not download {name} ({cause}). Check the network and disk, then try again.") from None
