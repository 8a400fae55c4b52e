"""Workbooks: finding the sheet that has the reviews, and its header."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hintsight.errors import ChoiceError, InputError
from hintsight.tables.columns import as_text, assign_roles, find_column, names_reviews
from hintsight.tables.layout import SAMPLE_ROWS, find_header, named_rows
from hintsight.tables.table import Record


def read_workbook(path: Path, sheet: str | None, text_column: str | None) -> tuple[str, Iterator[Record]]:
    """The sheet's name and rows. A formula gives the value that was last saved for it."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [own for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet]
            names = [own.name for own in shown if sheet or own.visible == SheetVisibleEnum.Visible]
            if sheet and not find_column(names, sheet):
                raise InputError(f"There is no sheet {sheet!r}. The sheets are: {', '.join(map(repr, names))}.")
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False)
                for name in names
                if not sheet or name == find_column(names, sheet)
            }
    except CalamineError as error:
        fix = "Remove any password, and save it again as .xlsx."
        raise InputError(f"The file is not a readable workbook ({error}). {fix}") from None
    name = _with_reviews(
        {name: own for name, own in sheets.items() if any(map(_is_filled, own.iter_rows() if own.height else ()))},
        text_column,
    )
    return name, _records(sheets[name], text_column)


def _with_reviews(sheets: dict[str, Any], text_column: str | None) -> str:
    if not sheets:
        raise InputError("The file is empty.")
    columns = {}
    for name, sheet in sheets.items():
        with suppress(InputError, IndexError):
            rows = [record.cells for record in islice(_records(sheet, text_column), SAMPLE_ROWS)]
            columns[name] = assign_roles(list(rows[0]), rows, text_column, None)["text"]
    # A few notes under "Comment" must not displace a long sheet whose column has another name.
    tallest = max((sheets[name].height for name in columns), default=0)
    named = [name for name, column in columns.items() if names_reviews(column)]
    fitting = named if any(sheets[name].height >= tallest / 2 for name in named) else list(columns) or list(sheets)
    if len(fitting) > 1:
        listed = ", ".join(map(repr, fitting))
        raise ChoiceError(
            f"Cannot tell which sheet has the reviews. Pass --sheet with one of: {listed}.", "sheet", fitting
        )
    return fitting[0]


def _records(sheet: Any, text_column: str | None) -> Iterator[Record]:
    def rows() -> Iterator[tuple[int, list[Any]]]:
        return enumerate(([_cell(cell) for cell in cells] for cells in sheet.iter_rows()), 1)

    above = next(number for number, cells in rows() if _is_filled(cells)) - 1
    sample = [[as_text(cell) for cell in cells] for _, cells in islice(rows(), above, above + SAMPLE_ROWS)]
    header_at = above + find_header(sample, text_column)
    return named_rows(lambda: islice(rows(), header_at, None))


def _is_filled(cells: list[Any]) -> bool:
    return any(as_text(cell).strip() for cell in cells)


def _cell(cell: Any) -> Any:
    """A workbook keeps every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
