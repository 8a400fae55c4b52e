"""The columns that a report is split by. A column of dates is split by month."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from hintsight.errors import InputError
from hintsight.tables import Record, Table
from hintsight.tables.columns import as_text, is_missing, named_column

BLANK, REST = "(blank)", "(others)"
_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)(?:[-/](\d\d?)|([-/.])(\d\d?)\3\d\d?(?:[T ].*)?|([01]\d)[0-3]\d)")
# With dots, only a whole year or two digits in every part: 5.1.20 is a version.
_YEAR_LAST = re.compile(r"(?!\d\.\d\d?\.\d\d\b|\d\d\.\d\.\d\d\b)(\d\d?)([-/.])(\d\d?)\2((?:19|20)?\d\d)(?:[ ,T].*)?")
# A bare number is a date only under a name that says so: a spreadsheet's count of days, or Unix time.
_DATE_NAME = re.compile(r"date|time|created|posted", re.IGNORECASE)
_DAYS_OR_SECONDS = re.compile(r"(?:([3-5]\d{4})|(1\d{9})(?:\d{3})?)(?:[.,]\d+)?")
_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)
_MOST_GROUPS = 12
_MOST_MONTHS = 36
_MOST_UNASKED = 4
_SAMPLE = 500


@dataclass(frozen=True)
class Split:
    """`day_first` is set for a column of dates. Values outside `groups` are pooled."""

    column: str
    groups: Sequence[str]
    day_first: bool | None = None

    @property
    def title(self) -> str:
        return self.column if self.day_first is None else f"month of {self.column}"

    def group_of(self, record: Record) -> str:
        value = _value(record, self.column)
        if self.day_first is not None:
            value = _month(value, self.day_first) or value
        return value if value in self.groups or value == BLANK else REST


def choose_splits(table: Table, asked: Sequence[str], day_first: bool | None) -> list[Split]:
    """Unless some are asked for: dates whose order is clear, and columns with few values."""
    sample = table.records.spread(_SAMPLE)
    columns = [named_column(table.columns, name) for name in asked]
    splits: list[Split] = []
    for column in columns or [own for own in table.columns if own not in table.roles.values()]:
        values = [value for record in sample if (value := _value(record, column)) != BLANK]
        if sum(bool(_month(value, True) or _month(value, False)) for value in values) > len(values) / 2:
            with suppress(*() if asked else (InputError,)):
                splits.insert(0, _by_month(table, column, day_first))
        elif asked or 1 < len(set(values)) <= min(_MOST_GROUPS, len(values) / 3):
            counts = Counter(_value(record, column) for record in table.records)
            splits.append(
                Split(column, sorted(value for value, _ in counts.most_common(_MOST_GROUPS) if value != BLANK))
            )
    return splits if asked else splits[:_MOST_UNASKED]


def _by_month(table: Table, column: str, day_first: bool | None) -> Split:
    months: dict[bool, set[str | None]] = {True: set(), False: set()}
    only, unclear = set(), None
    for record in table.records:
        read = {order: _month(_value(record, column), order) for order in months}
        for order, month in read.items():
            months[order].add(month)
            only |= {order} if month and not read[not order] else set()
        unclear = unclear or (read[True] != read[False] and record)
    if day_first is None and unclear and len(only) != 1:
        value = _value(unclear, column)
        cause = f"{table.path}, line {unclear.line}: the date {value!r} may have its day or its month first."
        raise InputError(f"{cause} Pass --day-first or --month-first.")
    day_first = True in only if day_first is None else day_first
    return Split(column, sorted(filter(None, months[day_first]))[-_MOST_MONTHS:], day_first)


def _value(record: Record, column: str) -> str:
    cell = record.cells.get(column)
    if _DATE_NAME.search(column) and (counted := _DAYS_OR_SECONDS.fullmatch(as_text(cell).strip())):
        days, seconds = counted.groups()
        cell = _EXCEL_EPOCH + timedelta(int(days)) if days else _UNIX_EPOCH + timedelta(seconds=int(seconds))
    return BLANK if is_missing(cell) and cell != "NA" else as_text(cell).strip()[:80]


@lru_cache(maxsize=8192)
def _month(value: str, day_first: bool) -> str | None:
    if found := _YEAR_FIRST.fullmatch(value):
        year, month = int(found[1]), int(found[2] or found[4] or found[5])
    elif found := _YEAR_LAST.fullmatch(value):
        year, month = parser.parserinfo().convertyear(int(found[4])), int(found[3 if day_first else 1])
    else:
        return _named_month(value) if re.search(r"[A-Za-z]{3}", value) and re.search(r"\d\d", value) else None
    return f"{year}-{month:02}" if 1 <= month <= 12 else None


def _named_month(value: str) -> str | None:
    """Read under two defaults, to tell what the value says from what the parser fills in."""
    try:
        first, second = (parser.parse(value, default=datetime(n, n, n), ignoretz=True) for n in (1, 2))
    except ValueError, OverflowError:
        return None
    return f"{first.year}-{first.month:02}" if (first.year, first.month) == (second.year, second.month) else None
