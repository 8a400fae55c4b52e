"""A user's own labelled file."""

from pathlib import Path

from hintsight.corpora.rows import Row
from hintsight.errors import InputError
from hintsight.findings import ABSENT, POLARITIES
from hintsight.progress import notify
from hintsight.reviews import check_review
from hintsight.tables import Record, Table, read_table
from hintsight.tables.columns import as_text, find_column, is_missing
from hintsight.text.spans import find_mentions

_LABELS: dict[str, str] = {spelling: label for label in POLARITIES for spelling in (label, label[:3])}
_LABELS |= {"not_mentioned": ABSENT, "not mentioned": ABSENT, ABSENT: ABSENT}
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "1.0", "implicit"), True)
_FLAGS |= dict.fromkeys(("false", "no", "n", "0", "0.0", "explicit"), False)


def read_labelled(path: Path) -> list[Row]:
    table = read_table(path)
    label, implicit = find_column(table.columns, "label"), find_column(table.columns, "implicit")
    if label is None:
        raise InputError(f"{path} has no column named label. It needs text, target and label.")
    notify(table.describe() + ("" if "target" in table.roles else " With no target column, whole reviews are judged."))
    rows = []
    for record in table.records:
        try:
            rows.append(_row(table, record, label, implicit))
        except InputError as error:
            raise InputError(f"{path}, line {record.line}: {error}") from None
    return rows


def read_label(cell: object) -> str | None:
    return _LABELS.get(as_text(cell).strip().casefold())


def _row(table: Table, record: Record, label_column: str, implicit_column: str | None) -> Row:
    text, targets = check_review(table.text(record), table.targets(record))
    if len(targets) > 1:
        raise InputError("A labelled row has one target. Give each a row of its own.")
    label = read_label(record.cells.get(label_column))
    if label is None:
        found = as_text(record.cells.get(label_column))[:40]
        raise InputError(f"The label {found!r} is unknown. Use positive, negative, neutral or not_mentioned.")
    flag = as_text(record.cells.get(implicit_column or "")).strip().casefold()
    if flag not in _FLAGS and not is_missing(flag):
        raise InputError(f"Implicit is {flag[:40]!r}. Use true or false, or leave it blank.")
    target, start = (targets[0].target, targets[0].start) if targets else (None, None)
    if label == ABSENT and (not target or find_mentions(text, target)):
        raise InputError("Only a target that the review does not name can be not_mentioned. Use neutral.")
    return Row(text, target, start, label, _FLAGS.get(flag))
