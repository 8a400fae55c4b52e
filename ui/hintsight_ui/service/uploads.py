"""Uploaded files. Each has a folder for all that is made of it, which goes when the upload expires."""

import hashlib
import os
import shutil
import sys
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hintsight import InputError, limits

SECONDS_KEPT = 24 * 3600
_MOST_KEPT = 10
_EXPIRED = "That upload has expired. Upload the file again."
_SMALLER = "Split the file, or use hintsight analyze."


@dataclass(frozen=True)
class Upload:
    folder: Path
    name: str

    @property
    def key(self) -> str:
        """What the page holds, to name it by."""
        return self.folder.name

    @property
    def path(self) -> Path:
        """Using an upload renews it."""
        try:
            os.utime(self.folder)
        except FileNotFoundError:
            raise InputError(_EXPIRED) from None
        return self.folder / "file" / self.name


def keep_upload(received: Path, uploads: Path) -> Upload:
    """Moves the file. The same name and content get the same folder, so that a stopped run resumes."""
    try:
        limits.check_limit(received.stat().st_size, limits.UPLOAD_BYTES, "bytes in an upload", _SMALLER)
        limits.check_limit(_unpacked_size(received), limits.UPLOAD_BYTES, "bytes in an unpacked upload", _SMALLER)
        with received.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(received.name)))
        upload = Upload(uploads / digest.hexdigest()[:24], received.name)
        uploads.mkdir(parents=True, exist_ok=True, mode=0o700)
        (upload.folder / "file").mkdir(parents=True, exist_ok=True)
        shutil.move(received, upload.path)
    finally:
        received.unlink(missing_ok=True)
    return upload


def find_upload(key: str, uploads: Path) -> Upload:
    """Only among what the folder lists, whatever the key."""
    for file in uploads.glob("*/file/*"):
        if file.parents[1].name == key:
            return Upload(file.parents[1], file.name)
    raise InputError(_EXPIRED)


def surplus(uploads: Path) -> list[Path]:
    return sorted(uploads.iterdir(), key=lambda own: own.stat().st_mtime)[:-_MOST_KEPT]


def remove_older(folder: Path, seconds: float) -> None:
    for entry in folder.glob("*"):
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - seconds:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def _unpacked_size(path: Path) -> int:
    """Counting stops past the limit. A damaged file is left to the reader, which says what is wrong with it."""
    size = 0
    with suppress(Exception):
        for part in _parquet_parts(path) if path.suffix.lower() == ".parquet" else _zip_parts(path):
            if (size := size + part) > limits.UPLOAD_BYTES:
                break
    return size


def _zip_parts(path: Path) -> Iterator[int]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            member.file_size = sys.maxsize  # the stated size may be false, and the workbook reader does not stop there
            with archive.open(member) as content:
                while part := content.read(1 << 14):
                    yield len(part)


def _parquet_parts(path: Path) -> Iterator[int]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        yield from (batch.nbytes for batch in file.iter_batches(256))
