"""Long work in the background, with progress and a way to stop it. It outlives the page that started it."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hintsight import HintsightError
from hintsight.progress import Watcher, watching

UNEXPECTED = "Something went wrong in Hintsight. The server's log has the details."


class _StoppedError(Exception):
    pass


class Standing(NamedTuple):
    title: str
    done: int = 0
    total: int = 0
    since: float = 0
    done_at_first: int = 0

    @property
    def seconds_left(self) -> float | None:
        gained = self.done - self.done_at_first
        return (time.monotonic() - self.since) / gained * (self.total - self.done) if gained else None


class Job(Watcher):
    """It ends with a `result`, with an `error`, or `stopped`. `remote` are the models to which it sends text."""

    def __init__(
        self, work: Callable[[], Any], remote: Sequence[str], priority: Watcher, slots: threading.Semaphore
    ) -> None:
        self.remote, self._priority = remote, priority
        self.standing = Standing("Waiting for another job to end")
        self.result: Any = None
        self.error: str | None = None
        self.running, self.stopped, self._stopping = True, False, False
        threading.Thread(target=self._run, args=(work, slots), daemon=True).start()

    def stop(self) -> None:
        self._stopping, self.standing = True, Standing("Stopping")

    def notice(self, message: str) -> None:
        if self.standing.done == self.standing.total:
            self.standing = Standing(message)

    def advanced(self, title: str, done: int, total: int) -> None:
        self._check()
        if self.standing.title != title:
            self.standing = Standing(title, done, total, time.monotonic(), done)
        self.standing = self.standing._replace(done=done)

    def before_model(self) -> None:
        self._priority.before_model()
        self._check()

    def _check(self) -> None:
        if self._stopping:
            raise _StoppedError

    def _run(self, work: Callable[[], Any], slots: threading.Semaphore) -> None:
        try:
            while not slots.acquire(timeout=0.2):
                self._check()
            try:
                self.standing = Standing("Starting")
                with watching(self):
                    self.result = work()
            finally:
                slots.release()
        except _StoppedError:
            self.stopped = True
        except (HintsightError, OSError) as error:
            self.error = str(error)
        except Exception:
            logging.exception("A job failed")
            self.error = UNEXPECTED
        finally:
            self.running = False
