"""Files that need no search for a header: JSON, JSON lines, Parquet and plain text."""

import json
import re
from collections.abc import Iterator
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import Any

from hintsight.errors import InputError
from hintsight.tables.columns import names_reviews
from hintsight.tables.delimited import Lines, read_delimited
from hintsight.tables.table import Record

_LINES_SAMPLED = 2000
_HEADER_WITHIN = 20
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
    if {"columns", "data"} <= content.keys() and all(isinstance(row, list) for row in content["data"] or ()):
        return [dict(zip(map(str, content["columns"]), row, strict=False)) for row in content["data"]]
    values = list(content.values())
    lists = {key: own for key, own in content.items() if isinstance(own, list) and own}
    tables = {key: own for key, own in lists.items() if isinstance(own[0], dict)}
    if len(named := [key for key in tables if len(tables) == 1 or names_reviews(key)]) == 1:
        return tables[named[0]]
    if tables:
        raise InputError(f"The file holds several lists ({', '.join(map(repr, tables))}). Save only the reviews.")
    if lists and len(lists) == len(values) and len(set(map(len, values))) == 1:
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
    if len(values) == 1 and isinstance(values[0], dict) and any(isinstance(own, list) for own in values[0].values()):
        return _rows_in(values[0])
    if values and all(isinstance(own, dict) for own in values):
        if all(key.isdigit() for key in values[0]):
            return [{name: own.get(key) for name, own in content.items()} for key in values[0]]
        return [{"key": key} | own for key, own in content.items()]
    if len(lists) == 1 and names_reviews(key := next(iter(lists))):
        return lists[key]
    return [content]


def _parsed(source: str) -> Any:
    try:
        return _JSON.decode(source)
    except (ValueError, RecursionError):
        return None


def read_plain_text(lines: Lines, text_column: str | None) -> Iterator[Record]:
    """A review on each line or, where empty lines part them, in each paragraph. Excel also saves tables as .txt."""
    sample = [line.strip("\r\n") for line in islice(lines(), _LINES_SAMPLED)]
    filled = [line for line in sample if line.strip()]
    if not filled:
        raise InputError("The file is empty.")
    names = [re.split("[\t,;|]", line.replace('"', "")) for line in filled[:_HEADER_WITHIN]]
    # A header names the reviews, and has as many cells as the line below it unless it is the only column.
    headed = [
        any(map(names_reviews, own)) and (len(own) == 1 or len(below) >= len(own) > 1) for own, below in pairwise(names)
    ]
    is_tabbed = all("\t" in line for line in filled[:2])
    if (
        text_column
        or is_tabbed
        or any(own for own, line in zip(headed, filled, strict=False) if line is filled[0] or "\t" in line)
    ):
        return read_delimited(lines, text_column)
    paragraphs = sum(filled for filled, _ in groupby(bool(line.strip()) for line in sample))
    return _texts(lines, by_paragraph=paragraphs > max(1, len(filled) / 8))


def _texts(lines: Lines, by_paragraph: bool) -> Iterator[Record]:
    for filled, run in groupby(enumerate(lines(), 1), key=lambda pair: bool(pair[1].strip())):
        if filled and by_paragraph:
            numbers, texts = zip(*run, strict=True)
            yield Record(numbers[0], {"text": "".join(texts).rstrip("\r\n")})
        elif filled:
            yield from (Record(number, {"text": line.rstrip("\r\n")}) for number, line in run)


def read_parquet(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(4096) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield Record(number, {name: None if cell != cell else cell for name, cell in row.items()})  # NaN
    except (pyarrow.ArrowException, ValueError) as error:
        raise InputError(f"The file is not readable Parquet ({str(error)[:80]}). Export it again.") from None
