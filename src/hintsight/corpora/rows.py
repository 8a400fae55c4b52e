"""One labelled target, and the fixed rule that sets a dev split aside."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hintsight.text.normalise import fingerprint
from hintsight.text.spans import find_mentions

_DEV_SEED = "hintsight-dev-1"


@dataclass(frozen=True)
class Row:
    """`verdict` is an opinion word that the data marks in the text; `opinion` is a written line with its reason."""

    text: str
    target: str | None
    start: int | None
    label: str
    implicit: bool | None = None
    aspect: str | None = None
    verdict: str | None = None
    opinion: str | None = None
    evidence: str | None = None

    def as_review(self) -> dict[str, Any]:
        """The question without its answer, in the form that `Analyzer.analyze_many` takes."""
        return {"text": self.text, "targets": [{"target": self.target, "start": self.start}] if self.target else []}


def is_dev(text: str) -> bool:
    """A seeded tenth of all sentences. It depends on the sentence alone, so sets that share one agree on it."""
    return int.from_bytes(hashlib.sha256(f"{_DEV_SEED}:{fingerprint(text)}".encode()).digest()) % 10 == 0


def sample_rows[Drawn](rows: Sequence[Drawn], count: int, seed: int = 0) -> list[Drawn]:
    """At most `count` rows, drawn at random and kept in order."""
    return [rows[i] for i in sorted(random.Random(seed).sample(range(len(rows)), min(count, len(rows))))]


def can_distract(row: Row, other: Row) -> bool:
    """Both must name their targets, and different ones, or joining them could change the right label."""
    named = all(own.target and find_mentions(own.text, own.target, own.start) for own in (row, other))
    crossed = any(find_mentions(one.text, two.target) for one, two in ((row, other), (other, row)) if two.target)
    return named and not crossed


def distracted(row: Row, other: Row, before: bool) -> Row:
    """The row, with another row's text added as a sentence of its own."""
    if not before:
        return replace(row, text=f"{_closed(row.text)} {other.text}")
    opening = _closed(other.text) + " "
    return replace(row, text=opening + row.text, start=None if row.start is None else row.start + len(opening))


def _closed(text: str) -> str:
    return text if text.rstrip().endswith((".", "!", "?")) else text + "."
