"""CSV and TSV as people save them: any separator, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from hintsight.errors import InputError
from hintsight.tables.layout import NO_SEPARATOR, SAMPLE_ROWS, SEPARATORS, find_layout, named_rows
from hintsight.tables.table import Record

# Gives a file's lines from the start, each time that it is called.
Lines = Callable[[], Iterator[str]]


def read_delimited(lines: Lines, text_column: str | None) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)
    if not any(line.strip() for line in lines()):
        raise InputError("The file is empty.")
    samples = {
        separator: [cells for _, cells in islice(_rows(lines, separator, strict=False), SAMPLE_ROWS)]
        for separator in SEPARATORS
    }
    separator, header_at = find_layout(samples, text_column)
    quoted = _is_quoted(lines, separator, header_at)

    def rows() -> Iterator[tuple[int, list[str]]]:
        return islice(_rows(lines, separator, quoted), header_at, None)

    _check_widths(rows(), separator)
    return named_rows(rows)


def _check_widths(rows: Iterator[tuple[int, list[str]]], separator: str) -> None:
    """A blank extra cell is harmless only where every row ends in a separator. Elsewhere, cells have shifted."""
    (_, header), widths, first_wide = next(rows), set(), None
    for line, cells in rows:
        if "".join(cells).strip():
            widths.add(len(cells))
            first_wide = first_wide or (len(cells) > len(header) and (line, len(cells)))
            spilt = "".join(cells[len(header) :]).strip() and (line, len(cells))
            if fault := spilt or (len(widths) > 1 and first_wide):
                fix = f"Put quotes around any cell that holds a {separator!r}."
                raise InputError(f"Line {fault[0]} has {fault[1]} cells, but the header has {len(header)}. {fix}")


def _is_quoted(lines: Lines, separator: str, header_at: int) -> bool:
    """TSV and single columns are often written with no quoting, so that a review's own quotes mean nothing."""
    if separator not in ("\t", NO_SEPARATOR) or not any('"' in line for line in lines()):
        return True

    def rows(quoted: bool) -> Iterator[list[str]]:
        return (cells for _, cells in islice(_rows(lines, separator, quoted), header_at, None))

    if separator == "\t":
        bare_fits = len({len(cells) for cells in rows(False) if cells}) == 1
    else:
        bare_fits = not any(cell.startswith('"') and cell.count('"') % 2 for cells in rows(False) for cell in cells)
    try:
        return not bare_fits or sum(1 for _ in rows(True)) >= sum(1 for _ in rows(False))
    except InputError:
        return False


def _rows(lines: Lines, separator: str, quoted: bool = True, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    source = lines()
    first = re.sub(r"\A\"?sep=.\"?(?=[\r\n])", "", next(source))  # Excel's hint; the line stays, to keep line numbers
    # After ", " a quote still opens a quoted cell, but only files that are written that way may lose the space.
    spaced = separator != "\t" and f"{separator} " in first
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        chain([first], source), delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=spaced
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        fix = 'Close the quote, and write a quote inside a cell as "".'
        raise InputError(f"The row that starts on line {line} has a stray or unclosed quote. {fix}") from None
