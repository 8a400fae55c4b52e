"""Which rows of the source domains AEP learns from."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from hintsight.corpora.rows import Row
from hintsight.findings import ABSENT, POLARITIES
from hintsight.training.mix import set_dev_aside


@dataclass(frozen=True)
class Sources:
    domains: Mapping[str, Sequence[Row]]
    dev: Sequence[Row]

    def draw(self, count: int | None, seed: int, even_labels: bool = False) -> list[tuple[str, Row]]:
        """Rows with their domains, in random order. Each domain and label gives a row in turn, so rare ones stay.

        With `even_labels`, a label that few domains have gets as many turns as any other.
        """
        rng, cells = random.Random(seed), defaultdict(list)
        for name, rows in self.domains.items():
            for row in rng.sample(rows, len(rows)):
                cells[name, row.label].append((name, row))
        pools = list(cells.values())
        if even_labels:
            labels = dict.fromkeys(label for _, label in cells)
            pools = [_in_turn([own for key, own in cells.items() if key[1] == label]) for label in labels]
        drawn = _in_turn(pools)[:count]
        return rng.sample(drawn, len(drawn))


def _in_turn(pools: Sequence[list[tuple[str, Row]]]) -> list[tuple[str, Row]]:
    return [pair for turn in zip_longest(*pools) for pair in turn if pair]


def own_sources(domains: Mapping[str, Sequence[Row]], dev: Sequence[Row] | None = None) -> Sources:
    kept, dev = set_dev_aside([row for rows in domains.values() for row in rows], dev)
    trained = set(kept)
    return Sources({name: [row for row in rows if row in trained] for name, rows in domains.items()}, dev)


def repeats(rows: Sequence[Row], most: int) -> dict[str, int]:
    """How often to show a row of each label, so that a rare polarity is not simply ignored."""
    counts = Counter(row.label for row in rows)
    even = len(rows) / len(POLARITIES)
    return {label: 1 if label == ABSENT else min(max(round(even / count), 1), most) for label, count in counts.items()}
