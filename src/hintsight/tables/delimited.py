"""CSV and TSV as people save them: any separator, a title above the header, empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from hintsight.errors import InputError
from hintsight.tables.layout import NO_SEPARATOR, SEPARATORS, find_layout
from hintsight.tables.table import Record

_SAMPLE = 200


def read_delimited(source: str, text_column: str | None) -> tuple[list[str], list[Record]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(source)))
    source = re.sub(r"\A\"?sep=.\"?(?=[\r\n])", "", source)  # Excel's hint; the line stays, to keep line numbers
    samples = {
        separator: [cells for _, cells in islice(_rows(source, separator, strict=False), _SAMPLE)]
        for separator in SEPARATORS
    }
    separator, header_at = find_layout(samples, text_column)
    (_, header), *body = _all_rows(source, separator, header_at)
    while body and not any(cell.strip() for cell in body[-1][1]):
        body.pop()
    if separator != NO_SEPARATOR:  # in a single column, an empty line is a blank review
        body = [(line, cells) for line, cells in body if any(cell.strip() for cell in cells)]
    widths = Counter(len(cells) for _, cells in body)
    for line, cells in body:
        # A blank extra cell is harmless only where every row ends in a separator. Elsewhere, cells have shifted.
        if len(cells) > len(header) and (len(widths) > 1 or any(cell.strip() for cell in cells[len(header) :])):
            fix = f"Put quotes around any cell that holds a {separator!r}."
            raise InputError(f"Line {line} has {len(cells)} cells, but the header has {len(header)}. {fix}")
    used = [i for i, name in enumerate(header) if name.strip() or any("".join(cells[i : i + 1]) for _, cells in body)]
    names = _distinct([header[i].strip() or f"column {i + 1}" for i in used])
    return names, [
        Record(line, {name: cells[i] if i < len(cells) else "" for name, i in zip(names, used, strict=True)})
        for line, cells in body
    ]


def _all_rows(source: str, separator: str, header_at: int) -> list[tuple[int, list[str]]]:
    """TSV and single columns are often written with no quoting, so that a review's own quotes mean nothing."""
    if separator not in ("\t", NO_SEPARATOR) or '"' not in source:
        return list(_rows(source, separator))[header_at:]
    bare = list(_rows(source, separator, quoted=False))[header_at:]
    if separator == "\t":
        bare_fits = all(len(cells) == len(bare[0][1]) for _, cells in bare if cells)
    else:
        bare_fits = not any(cell.startswith('"') and cell.count('"') % 2 for _, cells in bare for cell in cells)
    try:
        quoted = list(_rows(source, separator))[header_at:]
    except InputError:
        if not bare_fits:
            raise
        return bare
    return bare if bare_fits and len(quoted) < len(bare) else quoted


def _rows(source: str, separator: str, quoted: bool = True, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    # After ", " a quote still opens a quoted cell, but only files that are written that way may lose the space.
    spaced = separator != "\t" and f"{separator} " in source.partition("\n")[0]
    lines = io.StringIO(source, newline="")
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=spaced)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        fix = 'Close the quote, and write a quote inside a cell as "".'
        raise InputError(f"The row that starts on line {line} has a stray or unclosed quote. {fix}") from None


def _distinct(names: list[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        while name in distinct:
            name += "_"
        distinct.append(name)
    return distinct
