"""The workbook: a sheet of findings and one of themes. Text is written as text, so no cell is a formula."""

import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from hintsight.bulk.tally import Overview
from hintsight.tables.columns import as_text

_MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
_CUT = " [cut at Excel's cell limit]"
# Excel keeps 15 digits, and would round a longer id.
_LARGEST_NUMBER = 10**15
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_THEME_HEADER = ["theme", "unhappy reviews", "share of all reviews", "95% from", "95% to", "only implied"]
_THEME_HEADER += ["happy reviews", "reviews that speak of it", "terms"]
_SHARES = range(2, 6)


def write_workbook(path: Path, rows: Iterator[list[Any]], overview: Overview) -> None:
    """Findings that pass Excel's last row go on in further sheets."""
    book = xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True})
    styles = {kind: book.add_format({"num_format": form}) for kind, form in _TIME_FORMATS.items()}
    header, line = next(rows), _MOST_ROWS
    for row in rows:
        if line == _MOST_ROWS:
            number = len(book.worksheets())
            sheet, line = _sheet(book, f"Findings {number + 1}" if number else "Findings", header), 1
        _write_row(sheet, line, row, styles)
        line += 1
    sheet = _sheet(book, "Themes", _THEME_HEADER)
    sheet.set_column(_SHARES[0], _SHARES[-1], 20, book.add_format({"num_format": "0.0%"}))
    for line, (name, theme) in enumerate(overview.ranked()[: _MOST_ROWS - 1], 1):
        shares = theme.unhappy / overview.reviews, *overview.interval(theme), theme.implied_share
        terms = ", ".join(term for term, _ in theme.terms.most_common(30))
        _write_row(sheet, line, [name, theme.unhappy, *shares, theme.happy, theme.reviews, terms], styles)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _sheet(book: Any, name: str, header: Sequence[str]) -> Any:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header) - 1, 20)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    sheet.autofilter(0, 0, 0, len(header) - 1)
    _write_row(sheet, 0, header, {})
    return sheet


def _write_row(sheet: Any, line: int, cells: Sequence[Any], styles: dict[Any, Any]) -> None:
    for column, cell in enumerate(cells):
        if isinstance(cell, bool):
            sheet.write_boolean(line, column, cell)
        elif isinstance(cell, int | float) and abs(cell) < (_LARGEST_NUMBER if isinstance(cell, int) else math.inf):
            sheet.write_number(line, column, cell)
        elif type(cell) in styles and not getattr(cell, "tzinfo", None) and getattr(cell, "year", 1901) > 1900:
            sheet.write_datetime(line, column, cell, styles[type(cell)])
        elif text := _fitted(as_text(cell)):
            sheet.write_string(line, column, text)


def _fitted(text: str) -> str:
    if text.isascii() and len(text) <= _LONGEST_CELL:
        return text
    units = text.encode("utf-16-le", "backslashreplace")  # Excel counts an emoji as two
    if len(units) <= 2 * _LONGEST_CELL:
        return units.decode("utf-16-le")
    return units[: 2 * (_LONGEST_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
