"""From a path to a table."""

import json
from pathlib import Path

import charset_normalizer

from hintsight.errors import InputError
from hintsight.tables.columns import assign_roles
from hintsight.tables.delimited import read_delimited
from hintsight.tables.table import Record, Table

_JSON_LINES = (".jsonl", ".ndjson")
_DELIMITED = (".csv", ".tsv")


def read_table(
    path: Path, text_column: str | None = None, target_column: str | None = None, encoding: str | None = None
) -> Table:
    try:
        if path.suffix.lower() not in (*_JSON_LINES, *_DELIMITED):
            raise InputError("This kind of file is not read. Save it as .csv, .tsv or .jsonl.")
        source, encoding = _decode(path, encoding)
        if not source.strip():
            raise InputError("The file is empty.")
        is_json = path.suffix.lower() in _JSON_LINES
        columns, records = _read_json_lines(source) if is_json else read_delimited(source, text_column)
        if not records:
            raise InputError("The file has a header but no rows.")
        rows = [record.cells for record in records]
        return Table(path, columns, records, assign_roles(columns, rows, text_column, target_column), encoding)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _decode(path: Path, encoding: str | None) -> tuple[str, str]:
    content = path.read_bytes()
    try:
        if encoding:
            return content.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, UnicodeError):
        raise InputError(f"The file is not in the encoding {encoding!r}. Check --encoding.") from None
    # No threshold: reviews are full of emoji and symbols, which the library would otherwise take for a wrong guess.
    best = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100).best()
    if best is None:
        raise InputError("The file is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8, or pass --encoding.")
    return str(best), best.encoding.replace("_", "-")


def _read_json_lines(source: str) -> tuple[list[str], list[Record]]:
    records = []
    for number, line in enumerate(source.split("\n"), 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line, parse_constant=lambda _: None)  # pandas and Python write NaN for a blank
        except (ValueError, RecursionError):
            cells = None
        if not isinstance(cells, dict):
            raise InputError(f'Line {number} is not a JSON object. Write one on each line, as in {{"text": "..."}}.')
        records.append(Record(number, cells))
    return list(dict.fromkeys(name for record in records for name in record.cells)), records
