"""One labelled target, and the fixed rule that sets a dev split aside."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hintsight.text.normalise import fingerprint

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


def is_dev(text: str) -> bool:
    """A seeded tenth of all sentences. It depends on the sentence alone, so sets that share one agree on it."""
    return int.from_bytes(hashlib.sha256(f"{_DEV_SEED}:{fingerprint(text)}".encode()).digest()) % 10 == 0


def sample_rows(rows: Sequence[Row], count: int, seed: int = 0) -> list[Row]:
    """At most `count` rows, drawn at random and kept in order."""
    return [rows[i] for i in sorted(random.Random(seed).sample(range(len(rows)), min(count, len(rows))))]


def balance(rows: Iterable[Row]) -> list[Row]:
    """A fixed draw with as many rows of each label as the rarest has."""
    by_label = defaultdict(list)
    for row in rows:
        by_label[row.label].append(row)
    size = min(map(len, by_label.values()))
    return [row for label in sorted(by_label) for row in sample_rows(by_label[label], size)]
