"""Another tool's predictions as a run, so that the same code scores them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from hintsight.corpora.own import read_label
from hintsight.corpora.rows import Row
from hintsight.errors import InputError
from hintsight.files import replacing
from hintsight.findings import ABSENT, Finding, Usage
from hintsight.progress import notify
from hintsight.reviews import check_targets
from hintsight.tables import Record, Table, read_table
from hintsight.tables.columns import as_text, find_column
from hintsight.tables.reading import lacking
from hintsight.text.normalise import fingerprint
from hintsight.text.spans import find_mentions
from hintsight_eval.runlog import Entry, Run, append_lines, read_run
from hintsight_eval.runner import finished_path, header_for
from hintsight_eval.suite import Exam


@lacking()
def import_predictions(exam: Exam, path: Path, folder: Path) -> Run:
    """Rows are matched by text and target, then by `start` or the order of mentions. A missing one is wrong."""
    table = read_table(path)
    column = find_column(table.columns, "prediction")
    if column is None:
        raise InputError(f"{path} has no column named prediction. It needs text, target and prediction.")
    notify(table.describe())
    answers = defaultdict(list)
    for record in table.records:
        try:
            targets = check_targets(table.targets(record))
        except InputError as error:
            raise InputError(f"{path}, line {record.line}: {error}") from None
        for target, start in [(own.target, own.start) for own in targets] or [("", None)]:
            answers[_key(table.text(record), target)].append((start, record))
    if not any(_key(row.text, row.target) in answers for row in exam.rows):
        notify(f"No row of {path.name} matches a row of {exam.name}.")

    entries = []
    for index, row in enumerate(exam.rows):
        finding = _finding(row, table, column, _match(row, answers[_key(row.text, row.target)]))
        entries.append(Entry(index=index, text=row.text, label=row.label, implicit=row.implicit, finding=finding))
    header = header_for(exam, model=path.name, method="imported")
    log = finished_path(header, folder)
    with replacing(log) as scratch:
        append_lines(scratch, [header, *entries])
    return read_run(log)


def _key(text: str, target: str | None) -> tuple[str, str]:
    return fingerprint(text) or text, fingerprint(target or "")


def _match(row: Row, answers: list[tuple[int | None, Record]]) -> Record | None:
    mentions = [span.start for span in find_mentions(row.text, row.target)] if row.target else []
    if exact := [record for start, record in answers if start is not None and start == row.start]:
        return exact[0]
    # A start that is no mention's comes from text that the tool tokenised its own way, so it tells nothing.
    rest = [record for start, record in answers if start not in mentions or row.start is None]
    if len(rest) == len(mentions) and row.start in mentions:
        return rest[mentions.index(row.start)]
    return rest[0] if rest else None


def _finding(row: Row, table: Table, column: str, record: Record | None) -> Finding:
    known: dict[str, Any] = {"target": row.target, "start": row.start, "end": None, "usage": Usage(cost=None)}
    known |= {"method": "imported", "model": table.path.name}
    label = read_label(record.cells.get(column)) if record else None
    if record is None or label is None:
        return Finding(**known, status="failed", reason="The file has no known label for this row.")
    if label == ABSENT:
        return Finding(**known, status="not_mentioned")
    return Finding.model_validate(known | {"status": "judged", "polarity": label, "confidence": _sure(table, record)})


def _sure(table: Table, record: Record) -> float | None:
    cell = as_text(record.cells.get(find_column(table.columns, "confidence") or "")).strip()
    try:
        if not cell or 0 <= float(cell.replace(",", ".")) <= 1:
            return float(cell.replace(",", ".")) if cell else None
    except ValueError:
        pass
    raise InputError(f"{table.path}, line {record.line}: the confidence {cell[:20]!r} is not a number from 0 to 1.")
