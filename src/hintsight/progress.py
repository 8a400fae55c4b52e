"""Notices and progress bars. They go to standard error, so that standard output holds only results.

A `Watcher` takes them instead, for the work that is done within `watching`.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 15

_console = Console(stderr=True, markup=False, emoji=False, highlight=False)


class Watcher:
    """Follows one piece of work in a server. Any method may raise, to stop the work."""

    def notice(self, message: str) -> None:
        pass

    def advanced(self, title: str, done: int, total: int) -> None:
        pass

    def before_model(self) -> None:
        """May wait, to let more urgent work have the model."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    before = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(before)


def before_model() -> None:
    if watcher := _watcher.get():
        watcher.before_model()


def notify(message: str) -> None:
    if watcher := _watcher.get():
        watcher.notice(message)
    else:
        _console.print(message, soft_wrap=True)


@contextmanager
def progress(title: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar or, without a terminal, writes a line now and then."""
    if watcher := _watcher.get():

        def tell(steps: int) -> None:
            nonlocal done
            done += steps
            watcher.advanced(title, done, total)

        tell(0)
        yield tell
        return
    if _console.is_terminal:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        with Progress(*columns, TimeRemainingColumn(), console=_console, speed_estimate_period=600) as bar:
            task = bar.add_task(title, total=total, completed=done)
            yield lambda steps: bar.advance(task, steps)
        return

    started = last_line = time.monotonic()
    left = total - done

    def advance(steps: int) -> None:
        nonlocal left, last_line
        left -= steps
        now = time.monotonic()
        if left <= 0:
            notify(f"{title}: {total:,}/{total:,} in {timedelta(seconds=round(now - started))}")
        elif now - last_line > _SECONDS_BETWEEN_LINES:
            remaining = timedelta(seconds=round((now - started) / (total - done - left) * left))
            notify(f"{title}: {total - left:,}/{total:,}, about {remaining} left")
            last_line = now

    yield advance
