"""Notices and progress bars. They go to standard error, so that standard output holds only results."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 15

_console = Console(stderr=True, markup=False, emoji=False, highlight=False)


def notify(message: str) -> None:
    _console.print(message, soft_wrap=True)


@contextmanager
def progress(title: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar or, without a terminal, writes a line now and then."""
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
