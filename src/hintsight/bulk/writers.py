"""Writing a file's findings: JSON lines with everything, or a table with one row for each finding."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from hintsight.bulk.ledger import Outcome
from hintsight.bulk.tally import Overview
from hintsight.errors import InputError
from hintsight.files import replacing
from hintsight.findings import Finding
from hintsight.tables import Table
from hintsight.tables.columns import as_text, find_column

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
FLAT_FIELDS = list(takewhile(lambda name: name != "usage", Finding.model_fields))
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*%?")


def check_output(output: Path) -> None:
    if output.suffix.lower() not in (".jsonl", ".xlsx", *_SEPARATORS):
        raise InputError(f"Cannot write {output.name}. End the output's name in .xlsx, .csv, .tsv or .jsonl.")


def write_outcomes(output: Path, table: Table, outcomes: Iterable[Outcome], overview: Overview | None = None) -> None:
    """With an `overview`, which fills as the outcomes pass, each finding has its theme too."""
    suffix, fields = output.suffix.lower(), [*FLAT_FIELDS, *(["theme"] if overview else [])]
    with replacing(output) as scratch:
        if suffix == ".xlsx" and overview:
            from hintsight.bulk.workbook import write_workbook

            write_workbook(scratch, _flat_rows(table, outcomes, fields), overview)
        elif suffix == ".jsonl":
            with scratch.open("w", encoding="utf-8", newline="") as file:
                file.writelines(_json_line(table, outcome) for outcome in outcomes)
        else:
            write_delimited(scratch, _flat_rows(table, outcomes, fields), _SEPARATORS[suffix])


def write_delimited(path: Path, rows: Iterable[Sequence[Any]], separator: str) -> None:
    # Excel reads UTF-8 only after that mark.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(map(_inert, row) for row in rows)


def _json_line(table: Table, outcome: Outcome) -> str:
    record, findings, skipped = outcome
    columns = {name: cell for name, cell in record.cells.items() if name != table.roles["text"]}
    line = {"text": table.text(record), "findings": findings, "skipped": skipped, "columns": columns}
    return json.dumps(line, default=str) + "\n"


def _flat_rows(table: Table, outcomes: Iterable[Outcome], fields: Sequence[str]) -> Iterator[list[Any]]:
    """The header first."""
    names = list(table.columns)
    for name in fields:
        while find_column(names, name):
            name = f"hintsight_{name}"
        names.append(name)
    yield names
    for record, findings, skipped in outcomes:
        own = [record.cells.get(column) for column in table.columns]
        flat = [finding | {"evidence": finding["evidence"] and finding["evidence"]["text"]} for finding in findings]
        for ours in flat or [{"status": "skipped", "reason": skipped}]:
            yield [*own, *map(ours.get, fields)]


def _inert(cell: Any) -> str:
    """A leading quote keeps a spreadsheet from running the text as a formula."""
    text = as_text(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
