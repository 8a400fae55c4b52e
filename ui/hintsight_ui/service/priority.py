"""The chat goes first. Other work waits between two calls to a model while someone is being answered."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from hintsight.progress import Watcher

# So that a busy chat slows other work, but cannot stop it.
_LONGEST_WAIT = 3


class Priority(Watcher):
    def __init__(self) -> None:
        self._changed, self._urgent = threading.Condition(), 0

    @contextmanager
    def first(self) -> Iterator[None]:
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def before_model(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._urgent, _LONGEST_WAIT)

    def _count(self, change: int) -> None:
        with self._changed:
            self._urgent += change
            self._changed.notify_all()
