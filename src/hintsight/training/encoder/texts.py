"""Which texts the token encoder learns from, and how often."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hintsight.corpora.catalog import load_tagged, sentences_in_test_sets
from hintsight.corpora.rows import is_dev
from hintsight.corpora.tagged import Tagged, from_rows, read_marked
from hintsight.errors import InputError
from hintsight.findings import POLARITIES
from hintsight.text.normalise import fingerprint
from hintsight.training.mix import scheduled, set_dev_aside, worked_examples
from hintsight_prompts import TAGGED_REVIEWS

# Texts drawn in an epoch. Only these sets mark every target by one convention. Service and Polish stay out.
_PUBLIC_DRAWS = {"semeval14-restaurant": 2400, "semeval14-laptop": 3000, "mams": 700}
_DEV_SETS = ("semeval14-restaurant", "semeval14-laptop")
_TAGGED_DRAWS = 2800
_WORKED_DRAWS = 1100


@dataclass(frozen=True)
class Texts:
    """`sources` pairs each set's texts with the number drawn from it in an epoch."""

    sources: Mapping[str, tuple[Sequence[Tagged], int]]
    dev: Sequence[Tagged]

    @property
    def labels(self) -> tuple[str, ...]:
        texts = [text for pool, _ in self.sources.values() for text in pool]
        used = {tag.label for text in texts for tag in (*text.tags, *text.views) if tag.label}
        if not any(text.tags for text in texts):
            raise InputError("No text names a labelled target. The encoder learns from targets that occur in the text.")
        return POLARITIES if used <= set(POLARITIES) else tuple(sorted(used))

    def schedule(self, epochs: float, seed: int) -> list[Tagged]:
        rng = random.Random(seed)
        texts = [text for pool, draws in self.sources.values() for text in scheduled(pool, round(draws * epochs), rng)]
        return rng.sample(texts, len(texts))


def public_texts(data_dir: Path | None) -> Texts:
    written = [own for file in sorted(TAGGED_REVIEWS.glob("*.txt")) for own in read_marked(file.read_text("utf-8"))]
    worked = [own for own in from_rows(worked_examples(), complete=False) if own.tags or own.views]
    pools = {name: (load_tagged(name, "train", data_dir), draws) for name, draws in _PUBLIC_DRAWS.items()}
    pools |= {"tagged reviews": (written, _TAGGED_DRAWS), "worked examples": (worked, _WORKED_DRAWS)}
    dev = [own for name in _DEV_SETS for own in load_tagged(name, "dev", data_dir)]
    dev += [own for own in written if is_dev(own.text)]
    tests = sentences_in_test_sets(data_dir)
    sources = {
        name: ([own for own in pool if not is_dev(own.text) and fingerprint(own.text) not in tests], draws)
        for name, (pool, draws) in pools.items()
    }
    return Texts(sources, [own for own in dev if fingerprint(own.text) not in tests])


def own_texts(texts: Sequence[Tagged], dev: Sequence[Tagged] | None = None) -> Texts:
    own, dev = set_dev_aside(texts, dev)
    return Texts({"own texts": (own, len(own))}, dev)
