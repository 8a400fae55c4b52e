"""Which rows the reasoner learns from, and how often."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from hintsight.corpora.catalog import load_split, sentences_in_dev_splits, sentences_in_test_sets
from hintsight.corpora.formats import read_worked
from hintsight.corpora.rows import Row, can_distract, distracted, is_dev, sample_rows
from hintsight.corpora.tagged import Tagged
from hintsight.errors import InputError
from hintsight.findings import ABSENT
from hintsight.text.normalise import fingerprint
from hintsight_prompts import WORKED_EXAMPLES

# Rows drawn from each set in an epoch. Service and Twitter stay out, to measure domains that the model never saw.
PUBLIC_DRAWS = {
    "semeval14-restaurant": 3200,
    "semeval14-laptop": 2800,
    "mams": 3600,
    "acos-laptop": 1400,
    "acos-restaurant": 600,
    "device": 600,
    "sentihood": 400,
}
WORKED_DRAWS = 11_400
# The other sets have almost no neutral rows, so they would skew selection and calibration.
_DEV_SETS = ("semeval14-restaurant", "semeval14-laptop", "mams")
_DEV_ROWS = 350
_FEWEST_OWN_ROWS = 20
_DISTRACTED_SHARE = 0.1
_STRANGER_SHARE = 0.02


@dataclass(frozen=True)
class Mix:
    """`sources` pairs each set's rows with the number drawn from it in an epoch."""

    sources: dict[str, tuple[list[Row], int]]
    dev: list[Row]

    def schedule(self, epochs: float, seed: int) -> list[Row]:
        """Every row of the run, in order. A set is used up before any of its rows comes again."""
        rng = random.Random(seed)
        rows = [row for pool, draws in self.sources.values() for row in scheduled(pool, round(draws * epochs), rng)]
        rng.shuffle(rows)
        return [_vary(row, rng.choice(rows), rng) for row in rows]

    def around(self, distilled: list[Row]) -> Mix:
        """An epoch becomes these rows, and half as many of the others, so that what those taught stays."""
        share = len(distilled) / 2 / sum(draws for _, draws in self.sources.values())
        fewer = {name: (pool, round(draws * share)) for name, (pool, draws) in self.sources.items()}
        return Mix(fewer | {"model-labelled": (distilled, len(distilled))}, self.dev)


def public_mix(data_dir: Path | None) -> Mix:
    tests = sentences_in_test_sets(data_dir)
    worked, worked_dev = _split(worked_examples())
    held_out = tests | sentences_in_dev_splits(_DEV_SETS, data_dir) | {fingerprint(row.text) for row in worked_dev}
    pools = {name: (load_split(name, "train", data_dir), draws) for name, draws in PUBLIC_DRAWS.items()}
    pools["worked examples"] = worked, WORKED_DRAWS
    sources = {
        name: (_agreed([row for row in rows if fingerprint(row.text) not in held_out]), draws)
        for name, (rows, draws) in pools.items()
    }
    dev = [row for name in _DEV_SETS for row in sample_rows(load_split(name, "dev", data_dir), _DEV_ROWS)]
    return Mix(sources, [row for row in dev + worked_dev if fingerprint(row.text) not in tests])


def own_mix(rows: Sequence[Row], dev: Sequence[Row] | None = None) -> Mix:
    """The user's rows, with half as many worked examples: labels alone would let the first two hops decay."""
    own, dev = set_dev_aside(rows, dev)
    sources = {"own rows": (own, len(own)), "worked examples": (_split(worked_examples())[0], len(own) // 2)}
    return Mix(sources, sample_rows(dev, 4 * _DEV_ROWS))


def set_dev_aside[Item: (Row, Tagged)](
    rows: Sequence[Item], dev: Sequence[Item] | None = None
) -> tuple[list[Item], list[Item]]:
    """Rows to train on, and dev rows that share no review with them: those given, or a tenth."""
    if len(rows) < _FEWEST_OWN_ROWS:
        raise InputError(f"Training needs at least {_FEWEST_OWN_ROWS} labelled rows, and this file has {len(rows)}.")
    if dev is None:
        texts = sorted({fingerprint(row.text) for row in rows})
        aside = set(random.Random(0).sample(texts, max(1, len(texts) // 10)))
        dev = [row for row in rows if fingerprint(row.text) in aside]
    held_out = {fingerprint(row.text) for row in dev}
    own = [row for row in rows if fingerprint(row.text) not in held_out]
    if not own:
        raise InputError("No row is left to train on once the dev reviews are set aside. Add other reviews.")
    return own, list(dev)


def worked_examples() -> list[Row]:
    files = sorted(WORKED_EXAMPLES.glob("*.jsonl"))
    return [row for file in files for row in read_worked(file.read_text(encoding="utf-8"))]


def _split(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    return [row for row in rows if not is_dev(row.text)], [row for row in rows if is_dev(row.text)]


def _agreed(rows: Sequence[Row]) -> list[Row]:
    """One row for each target, leaving out targets that carry two labels."""
    by_target = defaultdict(list)
    for row in rows:
        by_target[row.text, row.target, row.start].append(row)
    return [same[0] for same in by_target.values() if len({row.label for row in same}) == 1]


def scheduled[Drawn](items: Sequence[Drawn], count: int, rng: random.Random) -> list[Drawn]:
    """`count` items in random order. All are used before any comes again."""
    passes = (rng.sample(items, len(items)) for _ in range(count))
    return list(islice(chain.from_iterable(passes), count))


def _vary(row: Row, other: Row, rng: random.Random) -> Row:
    """Now and then add a sentence about something else, or ask about a thing from an unrelated review."""
    chance = rng.random()
    if chance < _STRANGER_SHARE and other.opinion and can_distract(row, other):
        return Row(row.text, other.target, None, ABSENT)
    if chance > 1 - _DISTRACTED_SHARE and can_distract(row, other):
        return distracted(row, other, before=rng.random() < 0.5)
    return row
