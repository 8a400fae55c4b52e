"""Answering reviews on this machine, in batches of a few seconds each, so that a kill loses little."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from hintsight.analyzer import Analyzer
from hintsight.bulk.ledger import Fields
from hintsight.spool import Spool

Answered = list[tuple[Fields, list[Fields]]]
Engine = Callable[[Analyzer, Spool[Fields]], Iterable[Answered]]

_SECONDS = 4
# A batch is measured in characters, since reviews differ a hundredfold in length.
_FIRST_SIZE = 400
_SIZES = (200, 100_000)


def on_this_machine(analyzer: Analyzer, reviews: Iterable[Fields]) -> Iterator[Answered]:
    size, waiting = float(_FIRST_SIZE), iter(reviews)
    while batch := _take(waiting, size):
        started = time.monotonic()
        yield answers(analyzer, batch)
        growth = min(_SECONDS / max(time.monotonic() - started, 0.01), 2)
        size = min(max(size * growth, _SIZES[0]), _SIZES[1])


def answers(analyzer: Analyzer, reviews: Sequence[Fields]) -> Answered:
    results = analyzer.analyze_many(reviews)
    return [(review, result.model_dump()["findings"]) for review, result in zip(reviews, results, strict=True)]


def _take(reviews: Iterator[Fields], characters: float) -> list[Fields]:
    batch = []
    for review in reviews:
        batch.append(review)
        if (characters := characters - len(review["text"]) * max(len(review["targets"]), 1)) <= 0:
            break
    return batch
