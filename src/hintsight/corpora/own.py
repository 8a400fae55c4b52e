"""A user's own labelled file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hintsight.corpora.rows import Row
from hintsight.corpora.tagged import Tagged, from_rows, read_token_lines
from hintsight.errors import InputError
from hintsight.findings import ABSENT, POLARITIES
from hintsight.progress import notify
from hintsight.reviews import check_review
from hintsight.tables import Record, Table, read_table
from hintsight.tables.columns import as_text, find_column, is_missing
from hintsight.tables.reading import lacking, naming, read_text
from hintsight.text.spans import find_mentions

_TOKEN_LINES = (".conll", ".iob", ".bio", ".txt")
_LABELS: dict[str, str] = {spelling: label for label in POLARITIES for spelling in (label, label[:3])}
_LABELS |= {"not_mentioned": ABSENT, "not mentioned": ABSENT, ABSENT: ABSENT}
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "1.0", "implicit"), True)
_FLAGS |= dict.fromkeys(("false", "no", "n", "0", "0.0", "explicit"), False)


@lacking()
def read_labelled(path: Path, any_labels: bool = False) -> list[Row]:
    table = read_table(path)
    label, implicit = find_column(table.columns, "label"), find_column(table.columns, "implicit")
    if label is None:
        raise InputError(f"{path} has no column named label. It needs text, target and label.")
    notify(table.describe() + ("" if "target" in table.roles else " With no target column, whole reviews are judged."))
    rows = []
    for record in table.records:
        try:
            rows.append(_row(table, record, label, implicit, any_labels))
        except InputError as error:
            raise InputError(f"{path}, line {record.line}: {error}") from None
    return rows


def read_own_tags(path: Path) -> list[Tagged]:
    """A token-per-line file or a labelled table, with any label set."""
    if path.suffix.lower() not in _TOKEN_LINES:
        return from_rows(read_labelled(path, any_labels=True))
    with naming(path):
        return list(read_token_lines(read_text(path), read_label))


def read_label(cell: object) -> str | None:
    return _LABELS.get(as_text(cell).strip().casefold())


def labelled_row(text: str, targets: list[Any], label_cell: object, any_labels: bool = False) -> Row:
    text, checked = check_review(text, targets)
    if len(checked) > 1:
        raise InputError("A labelled row has one target. Give each a row of its own.")
    found = as_text(label_cell).strip()
    label = read_label(found) or (found if any_labels else None)
    if not label:
        raise InputError(f"The label {found[:40]!r} is unknown. Use positive, negative, neutral or not_mentioned.")
    target, start = (checked[0].target, checked[0].start) if checked else (None, None)
    if label == ABSENT and (not target or find_mentions(text, target)):
        raise InputError("Only a target that the review does not name can be not_mentioned. Use neutral.")
    return Row(text, target, start, label)


def _row(table: Table, record: Record, label_column: str, implicit_column: str | None, any_labels: bool) -> Row:
    row = labelled_row(table.text(record), table.targets(record), record.cells.get(label_column), any_labels)
    flag = as_text(record.cells.get(implicit_column or "")).strip().casefold()
    if flag not in _FLAGS and not is_missing(flag):
        raise InputError(f"Implicit is {flag[:40]!r}. Use true or false, or leave it blank.")
    return replace(row, implicit=_FLAGS.get(flag))
