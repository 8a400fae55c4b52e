"""Finding a table's separator and header row, and naming its cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from hintsight.errors import InputError
from hintsight.tables.columns import as_text, names_reviews, same_name
from hintsight.tables.table import Record

SEPARATORS = ",\t;|"
# Splits nothing, so that the commas in a file of one column stay in its reviews.
NO_SEPARATOR = "\x1f"
SAMPLE_ROWS = 200
_HEADER_WITHIN = 20
_TITLE_LINES = 6
_LONGEST_NAME = 150
_NUMBER_OR_SENTENCE = re.compile(r"[\d.,:/ -]+|.*\w+ \w+[.!]", re.DOTALL)

Rows = list[list[str]]


class Layout(NamedTuple):
    separator: str
    header: int


def find_layout(samples: Mapping[str, Rows], text_column: str | None) -> Layout:
    """`samples` holds the file's first rows as each separator splits them."""
    named = [
        Layout(separator, index)
        for separator, rows in samples.items()
        for index, cells in enumerate(rows[:_HEADER_WITHIN])
        if any(same_name(cell, text_column) if text_column else names_reviews(cell) for cell in cells)
        and max(map(len, cells)) <= _LONGEST_NAME
        and all(_is_title_over(above, cells) for above in rows[:index])
    ]

    def header(layout: Layout) -> list[str]:
        return samples[layout.separator][layout.header]

    # The widest and last, since a title may say "Reviews" too.
    best = max(named, key=lambda layout: (_width(header(layout)), layout.header), default=None)
    regular = _regular_layout(samples)
    if best and (_width(header(best)) > 1 or (len(header(best)) > 1 and not regular)):
        return best
    # Reviews that each happen to hold one comma look like two columns, but their words are not column names.
    if regular and (not best or _are_identifiers(header(regular)) or regular.separator != ","):
        return regular
    if best:
        return Layout(NO_SEPARATOR, best.header)
    raise InputError(
        "Found no header row. Add a first line that names the columns, such as: text,target. "
        "If there is one, name its column of reviews with --text-column."
    )


def find_header(rows: Rows, text_column: str | None) -> int:
    """For rows that are already split. A sheet pads them to one width, and its table may not start at the left."""
    left = min(next(i for i, cell in enumerate(cells) if cell.strip()) for cells in rows if _width(cells))
    return find_layout({"\t": [cells[left:] for cells in rows]}, text_column).header


def named_rows(rows: Callable[[], Iterator[tuple[int, list[Any]]]]) -> Iterator[Record]:
    """`rows` gives the header and all below it. Empty rows and columns with neither name nor value are left out."""
    body = rows()
    header = [as_text(name).strip() for name in next(body)[1]]
    empty = {i for i, name in enumerate(header) if not name}
    for _, cells in body if empty else ():
        empty -= {i for i in empty if i < len(cells) and as_text(cells[i]).strip()}
    used = [i for i in range(len(header)) if i not in empty]
    names = _distinct([header[i] or f"column {i + 1}" for i in used])
    blanks: list[Record] = []
    for line, cells in islice(rows(), 1, None):
        record = Record(line, {name: cells[i] if i < len(cells) else "" for name, i in zip(names, used, strict=True)})
        if any(as_text(cell).strip() for cell in cells):
            yield from (*blanks, record)
            blanks = []
        elif len(names) == 1:  # in a single column, an empty line between reviews is a blank review
            blanks.append(record)


def _distinct(names: list[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        while name in distinct:
            name += "_"
        distinct.append(name)
    return distinct


def _is_title_over(above: list[str], cells: list[str]) -> bool:
    """False where `above` may be the header itself, and `cells` a row that happens to say "review" or "comment"."""
    if not _width(above):
        return True
    if not _are_names(cells):
        return False
    if _width(above) < _width(cells) or not _are_names(above) or any(cell.strip().endswith(":") for cell in above):
        return _width(cells) > 1
    has_review_name = any(same_name(cell, name) for cell in cells for name in ("text", "review"))
    return has_review_name and _are_identifiers(cells) and not _are_identifiers(above)


def _regular_layout(samples: Mapping[str, Rows]) -> Layout | None:
    """The separator that gives most rows one width, and the first row that fills that width with names."""
    found = []
    for separator, rows in samples.items():
        widths = Counter(len(cells) for cells in rows if _width(cells))
        for width, count in widths.most_common(1):
            index = next((i for i, cells in enumerate(rows[:_HEADER_WITHIN]) if _width(cells) > width / 2), None)
            if index is not None and width > 1 and count > widths.total() * 0.6 and _are_names(rows[index]):
                found.append((count, width, Layout(separator, _below_title_block(rows, index))))
    return max(found)[2] if found else None


def _below_title_block(rows: Rows, first: int) -> int:
    """A few lines such as "Product | Acme Phone", then an empty row, may stand above the real header."""
    gap = next((i for i in range(first, min(first + _TITLE_LINES, len(rows))) if not _width(rows[i])), None)
    below = next((i for i in range(gap or len(rows), len(rows)) if _width(rows[i])), None)
    if below is None or _are_identifiers(rows[first]) or _width(rows[below]) < _width(rows[first]):
        return first
    return below if _are_identifiers(rows[below]) and _are_names(rows[below]) else first


def _are_names(cells: list[str]) -> bool:
    return not any(len(cell) > _LONGEST_NAME or _NUMBER_OR_SENTENCE.fullmatch(cell.strip()) for cell in cells)


def _are_identifiers(cells: list[str]) -> bool:
    return all(re.fullmatch(r"\w*", cell) for cell in cells)


def _width(cells: list[str]) -> int:
    """Filled cells. A blank first one counts, since pandas leaves its index column unnamed."""
    filled = sum(bool(cell.strip()) for cell in cells)
    return filled + (filled > 0 and not cells[0].strip())
