"""Answering reviews on this machine, in batches of a few seconds each, so that a kill loses little."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized

from hintsight.analyzer import Analyzer
from hintsight.bulk.ledger import Fields
from hintsight.spool import Spool

Answered = list[tuple[Fields, list[Fields]]]
Engine = Callable[[Analyzer, Spool[Fields]], Iterable[Answered]]

_SECONDS = 4
# A batch is measured in characters, since reviews differ a hundredfold in length.
_FIRST_SIZE = 400
_SIZES = (200, 100_000)


class Pace:
    """Learns how much to take at once, for a batch to last a few seconds."""

    def __init__(self) -> None:
        self.size = float(_FIRST_SIZE)

    def record(self, size: float, seconds: float) -> None:
        fitting = min(size * _SECONDS / max(seconds, 0.01), 2 * self.size)
        self.size = min(max(fitting, _SIZES[0]), _SIZES[1])


def size_of(text: str, targets: Sized) -> int:
    return len(text) * max(len(targets), 1)


def on_this_machine(analyzer: Analyzer, reviews: Iterable[Fields]) -> Iterator[Answered]:
    pace, waiting = Pace(), iter(reviews)
    while batch := _take(waiting, pace.size):
        started = time.monotonic()
        yield answers(analyzer, batch)
        pace.record(sum(size_of(**review) for review in batch), time.monotonic() - started)


def answers(analyzer: Analyzer, reviews: Sequence[Fields]) -> Answered:
    results = analyzer.analyze_many(reviews)
    return [(review, result.model_dump()["findings"]) for review, result in zip(reviews, results, strict=True)]


def _take(reviews: Iterator[Fields], characters: float) -> list[Fields]:
    batch = []
    for review in reviews:
        batch.append(review)
        if (characters := characters - size_of(**review)) <= 0:
            break
    return batch
