"""Run logs: a line that says what ran, then a line for each row with its whole finding."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from hintsight.errors import InputError
from hintsight.findings import Finding
from hintsight_eval.suite import Published

FORMAT = 1


class Header(BaseModel):
    format: int = FORMAT
    hintsight_version: str
    data: str
    data_hash: str
    rows: int
    labels: tuple[str, ...]
    published: list[Published]
    model: str
    method: str
    votes: int | None = None
    model_revision: str | None = None
    prompts_revision: str | None = None
    seed: int | None = None
    fallback: bool | None = None
    escalate_to: str | None = None
    escalate_below: float | None = None
    examples: str | None = None

    @property
    def name(self) -> str:
        votes = f" ×{self.votes}" if (self.votes or 1) > 1 else ""
        senior = f" to {self.escalate_to}" if self.escalate_to else ""
        return f"{self.model} {self.method}{votes}{senior}{f' with {self.examples}' if self.examples else ''}"


class Entry(BaseModel):
    """`seconds` is the row's share of its batch's time. A row that was asked `alone` gives a latency."""

    index: int
    text: str
    label: str
    implicit: bool | None
    finding: Finding
    seconds: float | None = None
    alone: bool = False

    @property
    def predicted(self) -> str | None:
        return self.finding.label


@dataclass(frozen=True)
class Run:
    header: Header
    entries: list[Entry]
    path: Path

    @property
    def name(self) -> str:
        return self.header.name


def append_lines(path: Path, lines: Iterable[BaseModel]) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write("".join(line.model_dump_json() + "\n" for line in lines))


def read_run(path: Path) -> Run:
    """Of an unfinished log, the rows so far. A last line that a kill cut short is left out."""
    try:
        first, *lines, _ = path.read_bytes().split(b"\n")
        if json.loads(first)["format"] > FORMAT:
            raise InputError(f"{path} was written by a newer Hintsight. Upgrade Hintsight to read it.")
        entries = sorted(map(Entry.model_validate_json, lines), key=lambda entry: entry.index)
        return Run(Header.model_validate_json(first), entries, path)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
    except InputError:
        raise
    except ValueError, LookupError, TypeError:
        raise InputError(f"{path} is damaged or not a run log. Name a file that hintsight eval wrote.") from None


def read_finished_run(path: Path) -> Run:
    run = read_run(path)
    if [entry.index for entry in run.entries] != list(range(run.header.rows)):
        done = f"{len(run.entries):,} of {run.header.rows:,} rows"
        raise InputError(f"{path} is unfinished ({done}). Run its hintsight eval command again to finish it.")
    return run


def past_runs(folder: Path) -> dict[Path, str]:
    """A line about each log, the latest first."""
    found = {}
    for path in sorted(folder.glob("*.jsonl"), reverse=True):
        with suppress(OSError, ValueError), path.open("rb") as file:
            header, ended = Header.model_validate_json(file.readline()), datetime.fromtimestamp(path.stat().st_mtime)
            found[path] = f"{header.data}: {header.name}, {ended:%Y-%m-%d %H:%M}"
    return found
