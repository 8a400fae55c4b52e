"""A bounded queue in which concurrent requests share their model's batches."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from hintsight import Analyzer, HintsightError
from hintsight.bulk.engine import Pace, size_of
from hintsight.findings import Result
from hintsight.progress import Watcher, watching
from hintsight.reviews import Review

MOST_REQUESTS = 256
MOST_CHARACTERS = 12_000_000
# A target takes as much memory as this many characters.
_TARGET_WEIGHT = 500


class BusyError(HintsightError):
    """The queue is full."""


@dataclass(eq=False)
class _Request:
    waiting: deque[Review]
    results: list[Result] = field(default_factory=list)
    answer: Future[list[Result]] = field(default_factory=Future)


class Batcher:
    """Each analyzer that has requests has a thread, so a slow API holds up no other model."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._lock = watcher, threading.Lock()
        self._lanes: dict[Analyzer, deque[_Request]] = {}
        self._paces: WeakKeyDictionary[Analyzer, Pace] = WeakKeyDictionary()
        self._characters: dict[Future[list[Result]], int] = {}

    def __len__(self) -> int:
        return len(self._characters)

    def submit(self, analyzer: Analyzer, reviews: Sequence[Review]) -> Future[list[Result]]:
        """Cancelling the future drops the reviews that have not been started."""
        request, characters = (
            _Request(deque(reviews)),
            sum(len(text) + _TARGET_WEIGHT * len(own) for text, own in reviews),
        )
        with self._lock:
            if len(self) >= MOST_REQUESTS or sum(self._characters.values()) + characters > MOST_CHARACTERS:
                raise BusyError("The queue is full. Try again in a few seconds.")
            self._characters[request.answer] = characters
            request.answer.add_done_callback(self._forget)
            if analyzer not in self._lanes:
                self._lanes[analyzer] = deque()
                pace = self._paces.setdefault(analyzer, Pace())
                threading.Thread(target=self._serve, args=(analyzer, pace), daemon=True).start()
            self._lanes[analyzer].append(request)
        return request.answer

    def _forget(self, answer: Future[list[Result]]) -> None:
        with self._lock:
            del self._characters[answer]

    def _serve(self, analyzer: Analyzer, pace: Pace) -> None:
        while batch := self._take(analyzer, pace.size):
            started, reviews = time.monotonic(), [review for _, review in batch]
            requests = {request for request, _ in batch}
            try:
                with watching(self._watcher):
                    results = analyzer.analyze_many(reviews)
            except Exception as error:  # its callers raise it; this thread must live on for the others
                for request in requests:
                    with suppress(InvalidStateError):
                        request.answer.set_exception(error)
                continue
            pace.record(sum(size_of(*review) for review in reviews), time.monotonic() - started)
            for (request, _), result in zip(batch, results, strict=True):
                request.results.append(result)
            for request in (own for own in requests if not own.waiting):
                with suppress(InvalidStateError):
                    request.answer.set_result(request.results)

    def _take(self, analyzer: Analyzer, size: float) -> list[tuple[_Request, Review]]:
        """A review from each request in turn, so that a long one does not hold up the short."""
        batch = []
        with self._lock:
            lane = self._lanes[analyzer]
            while lane and size > 0:
                if not (request := lane.popleft()).answer.done():
                    batch.append((request, review := request.waiting.popleft()))
                    size -= size_of(*review)
                    lane.extend([request] if request.waiting else [])
            if not batch:
                del self._lanes[analyzer]
        return batch
