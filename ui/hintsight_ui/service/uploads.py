"""Uploaded files. Each has a folder for all that is made of it, which goes when the upload expires."""

import hashlib
import os
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hintsight import InputError, limits

SECONDS_KEPT = 24 * 3600
_MOST_KEPT = 10
_SMALLER = "Split the file, or use hintsight analyze."


@dataclass(frozen=True)
class Upload:
    folder: Path
    name: str

    @property
    def path(self) -> Path:
        """Using an upload renews it."""
        try:
            os.utime(self.folder)
        except FileNotFoundError:
            raise InputError("That upload has expired. Upload the file again.") from None
        return self.folder / "file" / self.name


def keep_upload(received: Path, uploads: Path) -> Upload:
    """Moves the file. The same content gets the same folder, so that a stopped run resumes."""
    try:
        limits.check_limit(received.stat().st_size, limits.UPLOAD_BYTES, "bytes in an upload", _SMALLER)
        limits.check_limit(_unpacked_size(received), limits.UPLOAD_BYTES, "bytes in an unpacked upload", _SMALLER)
        with received.open("rb") as file:
            upload = Upload(uploads / hashlib.file_digest(file, "sha256").hexdigest()[:24], received.name)
        uploads.mkdir(parents=True, exist_ok=True, mode=0o700)
        shutil.rmtree(upload.folder / "file", ignore_errors=True)
        (upload.folder / "file").mkdir(parents=True)
        shutil.move(received, upload.path)
    finally:
        received.unlink(missing_ok=True)
    for folder in sorted(uploads.iterdir(), key=lambda own: own.stat().st_mtime)[:-_MOST_KEPT]:
        shutil.rmtree(folder, ignore_errors=True)
    return upload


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
            yield member.file_size
            stated, member.file_size = member.file_size, limits.UPLOAD_BYTES  # the workbook reader does not stop there
            with archive.open(member) as content:
                content.seek(stated)
                while beyond := content.read(1 << 20):
                    yield len(beyond)


def _parquet_parts(path: Path) -> Iterator[int]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        yield from (batch.nbytes for batch in file.iter_batches(256))
