"""Writing a file's findings: JSON lines with everything, or CSV and TSV with one row for each finding."""

import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from hintsight.errors import InputError
from hintsight.files import check_destination, replacing
from hintsight.findings import Finding
from hintsight.tables import Record, Table
from hintsight.tables.columns import as_text, find_column

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FLAT_FIELDS = [name for name in Finding.model_fields if name not in ("usage", "hops")]
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*%?")


class Outcome(NamedTuple):
    """A row has findings, or the reason why it was `skipped`."""

    record: Record
    findings: list[Finding]
    skipped: str | None


def check_output(output: Path, source: Path) -> None:
    if output.suffix.lower() not in (".jsonl", *_SEPARATORS):
        raise InputError(f"Cannot write {output.name}. End the output's name in .jsonl, .csv or .tsv.")
    check_destination(output, [source])


def write_outcomes(output: Path, table: Table, outcomes: Iterable[Outcome]) -> None:
    separator = _SEPARATORS.get(output.suffix.lower())
    encoding = "utf-8-sig" if separator else "utf-8"  # Excel reads UTF-8 only after that mark
    with (
        replacing(output) as scratch,
        scratch.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        if separator:
            _write_delimited(file, separator, table, outcomes)
        else:
            _write_json_lines(file, table, outcomes)


def _write_json_lines(file: TextIO, table: Table, outcomes: Iterable[Outcome]) -> None:
    for record, findings, skipped in outcomes:
        line = {
            "text": table.text(record),
            "findings": [finding.model_dump() for finding in findings],
            "skipped": skipped,
            "columns": {name: cell for name, cell in record.cells.items() if name != table.roles["text"]},
        }
        file.write(json.dumps(line) + "\n")


def _write_delimited(file: TextIO, separator: str, table: Table, outcomes: Iterable[Outcome]) -> None:
    names = list(table.columns)
    for name in _FLAT_FIELDS:
        while find_column(names, name):
            name = f"hintsight_{name}"
        names.append(name)
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(map(_inert, names))
    for record, findings, skipped in outcomes:
        own = [record.cells.get(column) for column in table.columns]
        for ours in [_flat(finding) for finding in findings] or [{"status": "skipped", "reason": skipped}]:
            writer.writerow(map(_inert, [*own, *map(ours.get, _FLAT_FIELDS)]))


def _flat(finding: Finding) -> dict[str, Any]:
    return finding.model_dump(include=set(_FLAT_FIELDS)) | {"evidence": finding.evidence and finding.evidence.text}


def _inert(cell: Any) -> str:
    """A leading quote keeps a spreadsheet from running the text as a formula."""
    text = as_text(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
