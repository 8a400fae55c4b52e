"""Telling which column is which, by its name and by whether its values fit."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time, timedelta
from statistics import fmean
from typing import Any

from hintsight.errors import ChoiceError, InputError

_TEXT_WORDS = frozenset({"text", "review", "comment", "content", "body", "feedback", "sentence", "message", "tweet"})
_QUALIFIERS = frozenset({"verified", "customer", "user", "full", "product", "guest", "original", "raw"})
# Scripts without spaces have about two characters to a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")
# How much wordier one column must be than the next to be taken unasked.
_CLEAR_LEAD = 2


def as_text(cell: Any) -> str:
    if isinstance(cell, str | date | time | timedelta):
        return str(cell)
    return "" if cell is None else json.dumps(cell, ensure_ascii=False, default=str)


def as_offset(cell: Any) -> int | None:
    """Spreadsheets and pandas write whole numbers as 4.0 or 4,0 when a column has gaps."""
    number = re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2}|\.0+)?", as_text(cell).strip())
    return int(number[1]) if number else None


def is_missing(cell: Any) -> bool:
    """Not for reviews, since "NA" may be one."""
    return as_text(cell).strip().casefold() in ("", "na", "n/a", "nan", "null", "none")


def same_name(column: str, name: str) -> bool:
    return column.strip().casefold() == name.strip().casefold()


def find_column(columns: Sequence[str], name: str) -> str | None:
    return name if name in columns else next((column for column in columns if same_name(column, name)), None)


def names_reviews(column: str) -> bool:
    """True of "Review", "reviewText" and "verified_reviews", but not of "review_id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold()
    words = {word.removesuffix("s") for word in re.split(r"[\s_.-]+", spaced) if word}
    return bool(words & _TEXT_WORDS) and words <= _TEXT_WORDS | _QUALIFIERS


def assign_roles(
    columns: Sequence[str], rows: Sequence[Mapping[str, Any]], text_column: str | None, target_column: str | None
) -> dict[str, str]:
    roles = {"text": named_column(columns, text_column) if text_column else _text_column(columns, rows)}
    target = named_column(columns, target_column) if target_column else find_column(columns, "target")
    target = target or next(
        (name for name in columns if name == "targets" and isinstance(rows[0].get(name), list)), None
    )
    if not target or target == roles["text"]:
        return roles
    if target_column or _mostly(_is_wordy(cell) for cell in _filled(rows, target)):
        roles["target"] = target
        start = find_column(columns, "start")
        if start and _mostly(_is_offset(row, start, roles["text"]) for row in rows if not is_missing(row.get(start))):
            roles["start"] = start
    return roles


def named_column(columns: Sequence[str], name: str) -> str:
    column = find_column(columns, name)
    if column is None:
        raise InputError(f"There is no column {name!r}. The columns are: {_listed(columns)}.")
    return column


def _text_column(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    lengths = {column: _mean_words(_filled(rows, column)) for column in columns}
    wordy = sorted((column for column in columns if lengths[column]), key=lambda column: -lengths[column])
    exact = find_column(columns, "text")
    if exact and (exact in wordy or not _filled(rows, exact)):
        return exact
    named = [column for column in wordy if names_reviews(column) and not _is_category(_filled(rows, column))]
    if (
        nested := [
            own
            for own in columns
            if names_reviews(own) and _mostly(isinstance(c, dict | list) for c in _filled(rows, own))
        ]
    ) and not named:
        raise InputError(f"The reviews are nested inside {nested[0]!r}. Save one on each row, as plain text.")
    others = [column for column in wordy if lengths[column] >= 2]
    full = [column for column in others if len(_filled(rows, column)) > len(rows) / 2]
    if (
        named
        and all(len(_filled(rows, own)) < len(rows) / 2 for own in named)
        and any("review" in own.casefold() for own in full)
    ):
        raise _unclear([*named, *full], columns)
    # A long column of another name (the owner's reply, an address) must not displace the reviews.
    candidates = named or others
    if len(candidates) == 1 or (candidates and lengths[candidates[0]] >= _CLEAR_LEAD * lengths[candidates[1]]):
        return candidates[0]
    raise _unclear(candidates or columns, columns)


def _unclear(likely: Sequence[str], columns: Sequence[str]) -> ChoiceError:
    message = f"Cannot tell which column holds the reviews. Pass --text-column with one of: {_listed(likely)}."
    return ChoiceError(message, "text_column", list(columns))


def _filled(rows: Sequence[Mapping[str, Any]], column: str) -> list[Any]:
    return [row[column] for row in rows if as_text(row.get(column)).strip()]


def _mean_words(cells: Sequence[Any]) -> float:
    if not _mostly(isinstance(cell, str) and _is_wordy(cell) for cell in cells):
        return 0
    return fmean(len(_WORD.findall(as_text(cell))) for cell in cells)


def _is_category(cells: Sequence[Any]) -> bool:
    """As a column "Feedback" is that holds only Positive and Negative."""
    return len(cells) >= 20 and len(distinct := set(map(as_text, cells))) <= 5 and _mean_words(list(distinct)) < 2


def _is_wordy(cell: Any) -> bool:
    """False of a number, a sum of money, a percentage or a date."""
    return not re.fullmatch(
        r"(?:[A-Z]{3} ?)?[-+\d\s.,:/%$€£¥()']+(?:[kKmM]|[A-Z]{3}|T[\d:.+Z-]+)?", as_text(cell).strip()
    )


def _is_offset(row: Mapping[str, Any], start: str, text: str) -> bool:
    offset = as_offset(row[start])
    return offset is not None and offset <= len(as_text(row.get(text)))


def _mostly(checks: Iterable[bool]) -> bool:
    results = list(checks)
    return sum(results) > len(results) / 2


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:30])
