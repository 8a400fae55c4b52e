"""Files that need no search for a header: JSON, JSON lines and Parquet."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hintsight.errors import InputError
from hintsight.tables.columns import names_reviews
from hintsight.tables.delimited import Lines
from hintsight.tables.table import Record

_JSON = json.JSONDecoder(parse_constant=lambda _: None)  # pandas and Python write NaN for a blank


def read_json_lines(lines: Lines, text_column: str | None) -> Iterator[Record]:
    if not any(line.strip() for line in lines()):
        raise InputError("The file is empty.")
    for number, line in enumerate(lines(), 1):
        if line.strip():
            if not isinstance(cells := _parsed(line), dict):
                raise InputError(
                    f'Line {number} is not a JSON object. Write one on each line, as in {{"text": "..."}}.'
                )
            yield Record(number, cells)


def read_json(lines: Lines, text_column: str | None) -> Iterator[Record]:
    """A list of objects or strings, an object around one such list, or an object of columns, as pandas writes it."""
    try:
        content = _JSON.decode("".join(lines()))
    except (ValueError, RecursionError) as error:
        if isinstance(_parsed(next((line for line in lines() if line.strip()), "")), dict):
            return read_json_lines(lines, text_column)
        raise InputError(f"The file is not valid JSON ({error}). Export it again.") from None
    if isinstance(content, dict):
        content = _rows_in(content)
    if not isinstance(content, list) or not all(isinstance(row, dict | str | None) for row in content):
        raise InputError('The file is not a JSON list of reviews. Write it as [{"text": "..."}], or as ["..."].')
    return (Record(number, row if isinstance(row, dict) else {"text": row}) for number, row in enumerate(content, 1))


def _rows_in(content: dict[str, Any]) -> Any:
    """None where the object holds nothing that looks like reviews."""
    values, lists = list(content.values()), dict(_lists_in(content))
    if lists.keys() >= {"columns", "data"} and all(isinstance(row, list) for row in lists["data"]):
        return [dict(zip(map(str, lists["columns"]), row, strict=False)) for row in lists["data"]]
    if values and all(isinstance(own, dict) and own and own.keys() == values[0].keys() for own in values):
        if all(key.isdigit() for key in values[0]):
            return [{name: own[key] for name, own in content.items()} for key in values[0]]
        if len(values) > 1:
            return [{"key": key} | own for key, own in content.items()]
    named = [key for key in lists if names_reviews(key)]
    tables = [key for key in lists if isinstance(lists[key][0], dict)]
    are_columns = len(values) > 1 and all(isinstance(own, list) and len(own) == len(values[0]) for own in values)
    if are_columns and not set(named or lists) & set(tables):
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
    if not named and any(names_reviews(key) and isinstance(own, str) for key, own in content.items()) and not tables:
        return [content]
    if len(fitting := named or tables or list(lists)) > 1:
        raise InputError(f"The file holds several lists ({', '.join(map(repr, fitting))}). Save only the reviews.")
    return lists[fitting[0]] if fitting else None


def _lists_in(content: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for key, own in content.items():
        if isinstance(own, dict):
            yield from _lists_in(own)
        elif isinstance(own, list) and own:
            yield key, own


def _parsed(source: str) -> Any:
    try:
        return _JSON.decode(source)
    except ValueError, RecursionError:
        return None


def read_parquet(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(4096) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield Record(number, {name: _parquet_cell(cell) for name, cell in row.items()})
    except (pyarrow.ArrowException, ValueError) as error:
        raise InputError(f"The file is not readable Parquet ({str(error)[:80]}). Export it again.") from None


def _parquet_cell(cell: Any) -> Any:
    if isinstance(cell, bytes):  # older writers do not mark their text as text
        return cell.decode(errors="backslashreplace")
    return None if isinstance(cell, float) and math.isnan(cell) else cell
