"""Plain text: a review on each line, or in each paragraph. Excel also saves tables as .txt."""

import re
from collections.abc import Iterator
from itertools import groupby, islice, pairwise

from hintsight.errors import InputError
from hintsight.progress import notify
from hintsight.tables.columns import names_reviews
from hintsight.tables.delimited import Lines, read_delimited
from hintsight.tables.table import Record

_LINES_SAMPLED = 2000
_COLUMN_NAMES = re.compile(r'"?\w+"?(?:[,;|]"?\w+"?)+')


def read_plain_text(lines: Lines, text_column: str | None) -> Iterator[Record]:
    sample = [line.strip() for line in islice(lines(), _LINES_SAMPLED)]
    filled = list(filter(None, sample))
    if not filled:
        raise InputError("The file is empty.")
    if (text_column or "text") != "text" or _is_table(filled):
        return read_delimited(lines, text_column)
    titled = sample.index(filled[0]) + 1 if names_reviews(filled[0]) and filled[1:] else 0
    paragraphs = [list(run) for is_filled, run in groupby(sample[titled:], bool) if is_filled]
    if by_paragraph := _are_reviews(paragraphs):
        notify("Each paragraph is taken as one review. For one on each line, remove the empty lines.")
    return _records(islice(enumerate(lines(), 1), titled, None), by_paragraph)


def _is_table(lines: list[str]) -> bool:
    if len(lines) > 1 and sum("\t" in line for line in lines) > len(lines) / 2:
        return True
    return bool(_COLUMN_NAMES.fullmatch(lines[0])) and all(re.search("[,;|]", line) for line in lines[1:3])


def _are_reviews(paragraphs: list[list[str]]) -> bool:
    """Not where the empty lines only group reviews that each have a line."""
    breaks = [pair for own in paragraphs for pair in pairwise(own)]
    wrapped = sum(before[-1] not in ".!?" and after[0].islower() and before[0].isupper() for before, after in breaks)
    mostly_single = len(paragraphs) > 2 and sum(len(own) == 1 for own in paragraphs) >= len(paragraphs) / 2
    return len(paragraphs) > 1 and bool(breaks) and (mostly_single or wrapped >= len(paragraphs) / 2)


def _records(lines: Iterator[tuple[int, str]], by_paragraph: bool) -> Iterator[Record]:
    for filled, run in groupby(lines, key=lambda pair: bool(pair[1].strip())):
        if filled and by_paragraph:
            numbers, texts = zip(*run, strict=True)
            yield Record(numbers[0], {"text": "".join(texts).rstrip("\r\n")})
        elif filled:
            yield from (Record(number, {"text": line.rstrip("\r\n")}) for number, line in run)
