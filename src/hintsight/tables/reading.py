"""From a path to a table."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from hintsight.errors import InputError
from hintsight.spool import Spool
from hintsight.tables import structured
from hintsight.tables.columns import assign_roles
from hintsight.tables.delimited import read_delimited
from hintsight.tables.plain import read_plain_text
from hintsight.tables.table import Record, Table

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TEXT_READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": structured.read_json_lines,
    ".ndjson": structured.read_json_lines,
    ".json": structured.read_json,
    ".txt": read_plain_text,
}
SUFFIXES = (*_TEXT_READERS, *_WORKBOOKS, ".parquet")
# The columns' roles are told from this many rows, spread over the file.
_SAMPLE = 5000
_FIXES_IN_THE_FILE = {
    "--sheet": "Save that sheet alone.",
    "--text-column": "In the header, name the column of reviews: text.",
    "--encoding": "Save it as UTF-8.",
}


def read_table(
    path: Path,
    text_column: str | None = None,
    target_column: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """The whole file is read here, so that a fault in its last line shows before any work is done."""
    suffix = path.suffix.lower()
    with naming(path):
        if suffix not in SUFFIXES:
            raise InputError(
                "This kind of file is not read. Save it as .csv, .tsv, .xlsx, .json, .jsonl, .parquet or .txt."
            )
        if sheet and suffix not in _WORKBOOKS:
            raise InputError("Only a workbook has sheets. Leave out --sheet.")
        if not path.stat().st_size:
            raise InputError("The file is empty.")
        if suffix in _WORKBOOKS:
            from hintsight.tables.workbook import read_workbook

            name, records = read_workbook(path, sheet, text_column)
            origin = f"sheet {name!r}"
        elif suffix == ".parquet":
            origin, records = "Parquet", structured.read_parquet(path)
        else:
            origin = encoding_of(path, encoding)
            records = _TEXT_READERS[suffix](lambda: _lines(path, origin), text_column)
        return _table(path, records, origin, text_column, target_column)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name in front of whatever goes wrong in reading it."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read {path} ({error.strerror or error}). Check the path and the free space."
        ) from None
    except InputError as error:
        error.args = (f"{path}: {error}",)
        raise


@contextmanager
def lacking(*options: str) -> Iterator[None]:
    """Where the caller lacks these options, or all, an error asks for a change to the file instead."""
    try:
        yield
    except InputError as error:
        for option in options or _FIXES_IN_THE_FILE:
            if advice := re.search(rf"(?<=\. )[^.]*{option}\b", str(error)):
                raise InputError(str(error)[: advice.start()] + _FIXES_IN_THE_FILE[option]) from None
        raise


def encoding_of(path: Path, given: str | None = None) -> str:
    if given:
        return given
    # No threshold: reviews are full of emoji and symbols, which the library would otherwise take for a wrong guess.
    best = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100).best()
    if best is None:
        raise InputError("The file is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8, or pass --encoding.")
    return str(best.encoding.replace("_", "-"))


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except LookupError, UnicodeError:
        raise InputError(f"The file is not in the encoding {encoding!r}. Check --encoding.") from None


@lacking()
def read_text(path: Path) -> str:
    return "".join(_lines(path, encoding_of(path)))


def _table(
    path: Path, read: Iterable[Record], origin: str, text_column: str | None, target_column: str | None
) -> Table:
    columns: dict[str, None] = {}

    def noted(record: Record) -> Record:
        if not record.cells.keys() <= columns.keys():
            columns.update(dict.fromkeys(record.cells))
        return record

    records = Spool(map(noted, read), Record)
    if not records:
        raise InputError("The file has a header but no rows.")
    sample = [record.cells for record in records.spread(_SAMPLE)]
    return Table(path, list(columns), records, assign_roles(list(columns), sample, text_column, target_column), origin)
