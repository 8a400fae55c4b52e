"""Public data sets by name: from a folder, or downloaded once from their pinned source."""

import hashlib
import http.client
import tomllib
import urllib.request
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from hintsight.corpora.formats import READERS
from hintsight.corpora.rows import Row, is_dev
from hintsight.corpora.tagged import Tagged, read_tags
from hintsight.errors import InputError
from hintsight.files import replacing
from hintsight.findings import POLARITIES
from hintsight.progress import notify
from hintsight.settings import load_settings
from hintsight.text.normalise import fingerprint

SPLITS = ("train", "dev", "test")


class DataSet(BaseModel):
    """`files` maps a split to its file's name and SHA-256."""

    format: str
    folder: str
    source: str
    files: dict[str, tuple[str, str]]
    labels: tuple[str, ...] = POLARITIES

    def read_file(self, split: str, data_dir: Path | None) -> str:
        name, digest = self.files[split]
        path = (data_dir or load_settings().cache / "data") / self.folder / name
        if data_dir is None and not _matches(path, digest):
            _download(f"{load_settings().data_url}/{self.source}/{name}", path, digest)
        elif not path.is_file():
            raise InputError(f"{path} is missing. Point --data-dir at a folder with {self.folder}/, or leave it out.")
        elif not _matches(path, digest):
            raise InputError(f"{path} is not the published file. Replace it, or leave out --data-dir to download it.")
        return path.read_text(encoding="utf-8")


@cache
def catalog() -> dict[str, DataSet]:
    entries = tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8"))
    return {name: DataSet(**entry) for name, entry in entries.items()}


def load_split(name: str, split: str, data_dir: Path | None = None) -> list[Row]:
    return _load(name, split, data_dir, lambda form, source: READERS[form](source))


def load_tagged(name: str, split: str, data_dir: Path | None = None) -> list[Tagged]:
    return _load(name, split, data_dir, read_tags)


def _load[Item: (Row, Tagged)](
    name: str, split: str, data_dir: Path | None, read: Callable[[str, str], Iterable[Item]]
) -> list[Item]:
    """A set with no dev file of its own gives a fixed tenth of its training sentences to `dev`."""
    if name not in catalog():
        raise InputError(f"Unknown data set {name!r}. Use one of: {', '.join(catalog())}.")
    if split not in SPLITS:
        raise InputError(f"Unknown split {split!r}. Use one of: {', '.join(SPLITS)}.")
    data_set = catalog()[name]
    if split == "test" or "dev" in data_set.files:
        return list(read(data_set.format, data_set.read_file(split, data_dir)))
    items = read(data_set.format, data_set.read_file("train", data_dir))
    return [item for item in items if is_dev(item.text) == (split == "dev")]


def sentences_in_test_sets(data_dir: Path | None) -> set[str]:
    return {fingerprint(own.text) for name in catalog() for own in load_tagged(name, "test", data_dir)}


def sentences_in_dev_splits(also: Collection[str], data_dir: Path | None) -> set[str]:
    """Of every dev split that we fixed, and of the published ones that `also` names."""
    names = [name for name, entry in catalog().items() if name in also or "dev" not in entry.files]
    return {fingerprint(row.text) for name in names for row in load_split(name, "dev", data_dir)}


def _matches(path: Path, digest: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest


def _download(url: str, path: Path, digest: str) -> None:
    notify(f"Downloading {url}")
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content = response.read()
    except (OSError, http.client.HTTPException) as error:
        raise InputError(f"Could not download {url} ({error}). Check the network, or pass --data-dir.") from None
    if hashlib.sha256(content).hexdigest() != digest:
        raise InputError(f"{url} does not match its pinned hash, so it was not kept. Try again, or pass --data-dir.")
    with replacing(path) as scratch:
        scratch.write_bytes(content)
