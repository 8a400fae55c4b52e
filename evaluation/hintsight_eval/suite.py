"""Suites: which rows are asked, with which labels, and what others have published on them."""

import hashlib
import json
import random
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from hintsight.corpora.catalog import catalog, load_split, load_tagged
from hintsight.corpora.own import read_labelled, read_own_tags
from hintsight.corpora.rows import Row, can_distract, distracted, sample_rows
from hintsight.corpora.tagged import Tagged
from hintsight.errors import InputError
from hintsight.findings import ABSENT, POLARITIES, Polarity

_SUITES = Path(__file__).parent / "suites"


class Published(BaseModel):
    """Scores by slice, under the metric that they really are."""

    system: str
    source: str
    macro_f1: dict[str, float] = {}
    accuracy: dict[str, float] = {}


class Part(BaseModel):
    """Rows from a named data set (`data`) or from a labelled `file` beside the suite."""

    model_config = ConfigDict(extra="forbid")

    name: str
    data: str | None = None
    file: Path | None = None
    labels: tuple[Polarity, ...] | None = None
    published: list[Published] = []


class Suite(BaseModel):
    """`protocol` says what is done with the parts. `preset` and `sources` are for `aep-domains`."""

    description: str = ""
    protocol: Literal["judging", "aep-domains", "discovery", "few-shot"] = "judging"
    preset: Literal["light", "lora", "paper"] = "lora"
    sources: Literal["one-target", "all"] = "one-target"
    parts: list[Part]

    def chosen(self, names: Sequence[str]) -> list[Part]:
        known = [part.name for part in self.parts]
        if strays := [name for name in names if name not in known]:
            raise InputError(f"The suite has no part {strays[0]!r}. Its parts are: {', '.join(known)}.")
        return [part for part in self.parts if part.name in names or not names]


@dataclass(frozen=True)
class Selection:
    data_dir: Path | None = None
    split: str = "test"
    limit: int | None = None
    distract: bool = False
    parts: Sequence[str] = ()


@dataclass(frozen=True)
class Exam:
    """The rows that every run on one part is asked."""

    name: str
    labels: tuple[str, ...]
    rows: Sequence[Row]
    published: Sequence[Published]

    @property
    def data_hash(self) -> str:
        rows = [(row.text, row.target, row.start, row.label, row.implicit) for row in self.rows]
        return hashlib.sha256(json.dumps([self.labels, rows]).encode()).hexdigest()[:16]


def suite_names() -> list[str]:
    return sorted(path.stem for path in _SUITES.glob("*.toml"))


def load_suite(name: str) -> Suite:
    """`name` is a shipped suite, a named data set, a suite's file or a labelled file."""
    path = _SUITES / f"{name}.toml" if name in suite_names() else Path(name)
    if path.suffix == ".toml" and path.is_file():
        suite = _read_suite(path)
        for part in suite.parts:
            part.file = part.file and path.parent / part.file
        return suite
    if name in catalog():
        return Suite(parts=[Part(name=name, data=name)])
    if not path.exists():
        raise InputError(f"{name!r} is neither a suite nor a file. The suites are: {', '.join(suite_names())}.")
    return Suite(parts=[Part(name=path.name, file=path)])


def load_texts(part: Part, selection: Selection) -> list[Tagged]:
    """For the protocols that score marked spans."""
    if not (part.data or part.file):
        raise InputError(f"The part {part.name!r} needs data or a file.")
    texts = read_own_tags(part.file) if part.file else load_tagged(part.data or "", selection.split, selection.data_dir)
    return sample_rows(texts, selection.limit or len(texts))


def load_exams(name: str, selection: Selection) -> list[Exam]:
    return [_exam(part, selection) for part in load_suite(name).chosen(selection.parts)]


def _read_suite(path: Path) -> Suite:
    try:
        return Suite(**tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"{path} is not a suite ({cause}). See docs/evaluation.md for the format.")


def _exam(part: Part, selection: Selection) -> Exam:
    if part.data:
        rows, labels = load_split(part.data, selection.split, selection.data_dir), catalog()[part.data].labels
    elif part.file and selection.split == "test":
        rows = read_labelled(part.file)
        two_class = {row.label for row in rows} - {ABSENT} == {"positive", "negative"}
        labels = ("positive", "negative") if two_class else POLARITIES
    else:
        raise InputError(f"The part {part.name!r} needs data or a file, and a file has no splits. Leave out --split.")
    return make_exam(part, rows, part.labels or labels, selection)


def make_exam(part: Part, rows: Sequence[Row], labels: tuple[str, ...], selection: Selection) -> Exam:
    if strays := {row.label for row in rows} - {*labels, ABSENT}:
        raise InputError(f"{part.name} has {strays.pop()} rows, which the suite's labels lack. Add that label.")
    asked = sample_rows(rows, selection.limit or len(rows))
    notes = [selection.split] if selection.split != "test" else []
    notes += [f"{len(asked)} of {len(rows)} rows"] if len(asked) < len(rows) else []
    if selection.distract:
        asked, notes = _with_distractions(asked, rows), [*notes, "distracted"]
    # Published figures hold for the whole test split only.
    name = f"{part.name} ({', '.join(notes)})" if notes else part.name
    return Exam(name, labels, asked, [] if notes else part.published)


def _with_distractions(rows: Sequence[Row], pool: Sequence[Row]) -> list[Row]:
    """Each row gains a sentence with another view of another target, before or after its own."""
    rng = random.Random(0)
    varied = []
    for row in rows:
        others = (other for other in rng.choices(pool, k=100) if other.label not in (row.label, "neutral"))
        other = next((other for other in others if can_distract(row, other)), None)
        varied.append(distracted(row, other, before=rng.random() < 0.5) if other else row)
    return varied
