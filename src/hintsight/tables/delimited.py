"""CSV and TSV as people save them: any separator, a title above the header, empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from hintsight.errors import InputError
from hintsight.tables.columns import names_reviews, same_name
from hintsight.tables.table import Record

_SEPARATORS = ",\t;|"
# Splits nothing, so that the commas in a file of one column stay in its reviews.
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN = 20
_SAMPLE = 200
_LONGEST_NAME = 150


class _Layout(NamedTuple):
    separator: str
    header: int


def read_delimited(source: str, text_column: str | None) -> tuple[list[str], list[Record]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(source)))
    source = re.sub(r"\A\"?sep=.\"?(?=[\r\n])", "", source)  # Excel's hint; the line stays, to keep line numbers
    separator, header_at = _find_layout(source, text_column)
    try:
        rows = list(_rows(source, separator, csv.QUOTE_MINIMAL))
    except InputError:
        if separator not in ("\t", _NO_SEPARATOR):
            raise
        rows = list(_rows(source, separator, csv.QUOTE_NONE))  # these are often written with no quoting at all
    header, body = rows[header_at][1], rows[header_at + 1 :]
    while body and not any(cell.strip() for cell in body[-1][1]):
        body.pop()
    if separator != _NO_SEPARATOR:  # in a single column, an empty line is a blank review
        body = [(line, cells) for line, cells in body if any(cell.strip() for cell in cells)]
    for line, cells in body:
        if any(cell.strip() for cell in cells[len(header) :]):
            fix = f"Put quotes around any cell that holds a {separator!r}."
            raise InputError(f"Line {line} has {len(cells)} cells, but the header has {len(header)}. {fix}")
    used = [i for i, name in enumerate(header) if name.strip() or any("".join(cells[i : i + 1]) for _, cells in body)]
    names = _distinct([header[i].strip() or f"column {i + 1}" for i in used])
    return names, [
        Record(line, {name: cells[i] if i < len(cells) else "" for name, i in zip(names, used, strict=True)})
        for line, cells in body
    ]


def _rows(source: str, separator: str, quoting: int, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    # After ", " a quote still opens a quoted cell, but only files that are written that way may lose the space.
    spaced = separator != "\t" and f"{separator} " in source.partition("\n")[0]
    lines = io.StringIO(source, newline="")
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=spaced)  # type: ignore[arg-type]
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        fix = 'Close the quote, and write a quote inside a cell as "".'
        raise InputError(f"The row that starts on line {line} has a stray or unclosed quote. {fix}") from None


def _find_layout(source: str, text_column: str | None) -> _Layout:
    samples = {
        separator: [cells for _, cells in islice(_rows(source, separator, csv.QUOTE_MINIMAL, strict=False), _SAMPLE)]
        for separator in _SEPARATORS
    }
    named = [
        (_filled(cells), _Layout(separator, index))
        for separator, rows in samples.items()
        for index, cells in enumerate(rows[:_HEADER_WITHIN])
        if any(same_name(cell, text_column) if text_column else names_reviews(cell) for cell in cells)
        and _is_header(cells)
    ]
    # The widest, since a title may say "Reviews" too.
    width, layout = max(named, key=lambda entry: entry[0], default=(0, None))
    if layout and width > 1:
        return layout
    regular = _regular_layout(samples)
    if layout and len(samples[layout.separator][layout.header]) > 1 and not regular:
        return layout  # the other columns have no names
    if layout and not (regular and _has_three_columns_or_names(samples, regular)):
        return _Layout(_NO_SEPARATOR, layout.header)
    if regular:
        return regular
    raise InputError("Found no header row. Add a first line that names the columns, such as: text,target")


def _regular_layout(samples: dict[str, list[list[str]]]) -> _Layout | None:
    """The separator that gives most rows one width, and the first row that fills that width with names."""
    found = []
    for separator, rows in samples.items():
        widths = Counter(len(cells) for cells in rows if _filled(cells))
        with suppress(IndexError, StopIteration):
            width, count = widths.most_common(1)[0]
            index = next(i for i, cells in enumerate(rows[:_HEADER_WITHIN]) if _filled(cells) > width / 2)
            if width > 1 and count > widths.total() * 0.6 and _is_header(rows[index]):
                found.append((count, width, _Layout(separator, index)))
    return max(found)[2] if found else None


def _has_three_columns_or_names(samples: dict[str, list[list[str]]], layout: _Layout) -> bool:
    """Reviews that each happen to hold one comma look like two columns, but their words are not column names."""
    header = samples[layout.separator][layout.header]
    return all(re.fullmatch(r"\w*", cell) for cell in header) or (len(header) > 2 and layout.separator != ",")


def _is_header(cells: list[str]) -> bool:
    sentence_or_number = re.compile(r"[\d.,]+|.*\w+ \w+[.!]")
    return not any(len(cell) > _LONGEST_NAME for cell in cells) and not (
        any(map(sentence_or_number.fullmatch, cells)) and not any(map(names_reviews, cells))
    )


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _distinct(names: list[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        while name in distinct:
            name += "_"
        distinct.append(name)
    return distinct
