"""A file's rows, and what its columns are for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hintsight.errors import InputError
from hintsight.spool import Spool
from hintsight.tables.columns import as_offset, as_text, is_missing


class Record(NamedTuple):
    line: int
    cells: dict[str, Any]


@dataclass(frozen=True)
class Table:
    """`roles` maps `text`, and `target` and `start` where the file has them, to a column.

    `origin` is the encoding, or the sheet.
    """

    path: Path
    columns: list[str]
    records: Spool[Record]
    roles: dict[str, str]
    origin: str

    def text(self, record: Record) -> str:
        return as_text(record.cells.get(self.roles["text"]))

    def targets(self, record: Record) -> list[Any]:
        """In the form that `Analyzer` takes. A JSON cell may hold a list of them."""
        target = record.cells.get(self.roles["target"]) if "target" in self.roles else None
        if isinstance(target, list | dict):
            return target if isinstance(target, list) else [target]
        if not as_text(target).strip() or (is_missing(target) and as_text(target) not in self.text(record)):
            return []
        start = record.cells.get(self.roles["start"]) if "start" in self.roles else None
        if not is_missing(start) and as_offset(start) is None:
            raise InputError(f"The start {start!r} is not a whole number. Correct it, or leave it blank.")
        return [{"target": as_text(target), "start": as_offset(start)}]

    def describe(self) -> str:
        taken = ", ".join(f"{role} from {column!r}" for role, column in self.roles.items())
        first = next(iter(self.records)).line
        return f"{self.path.name}: {len(self.records):,} rows from line {first}, {self.origin}; {taken}."
