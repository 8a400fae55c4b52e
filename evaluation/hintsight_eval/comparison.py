"""Several analyzers on the same unlabelled reviews: what each says, what that takes, and where they differ."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import NamedTuple

from hintsight.analyzer import Analyzer
from hintsight.errors import HintsightError
from hintsight.findings import Finding, Usage
from hintsight.orchestrator.tasks import Task
from hintsight.progress import progress

_TASKS_AT_ONCE = 32


@dataclass
class Side:
    """One with an `error` has findings only for the tasks before it. `seconds` leaves out loading."""

    name: str
    findings: list[Finding] = field(default_factory=list)
    seconds: float = 0
    error: str | None = None

    @property
    def usage(self) -> Usage:
        return sum((finding.usage for finding in self.findings), Usage())

    @property
    def failure(self) -> str | None:
        return self.error or next((own.reason for own in self.findings if own.status == "failed"), None)


class Line(NamedTuple):
    """What each side says of one task, or null where it had stopped."""

    task: Task
    findings: list[Finding | None]

    @property
    def labels(self) -> set[str]:
        return {own.label for own in self.findings if own and own.label}

    @property
    def disputed(self) -> bool:
        return len(self.labels) > 1

    @property
    def comparable(self) -> bool:
        return sum(bool(own and own.label) for own in self.findings) > 1


class Comparison(NamedTuple):
    sides: list[Side]
    lines: list[Line]


def compare(tasks: Sequence[Task], contenders: Mapping[str, Callable[[], Analyzer]]) -> Comparison:
    """The analyzers should have no fallback, or a side's failure would show as another model's answer."""
    sides = [_ask(name, make, tasks) for name, make in contenders.items()]
    lines = lined_up(tasks, sides)
    # A sentence with no target was taken up only for its view.
    return Comparison(sides, [own for own in lines if not (own.task.sentence and own.labels == {"neutral"})] or lines)


def lined_up(tasks: Sequence[Task], sides: Sequence[Side]) -> list[Line]:
    return [
        Line(task, [side.findings[i] if i < len(side.findings) else None for side in sides])
        for i, task in enumerate(tasks)
    ]


def _ask(name: str, make: Callable[[], Analyzer], tasks: Sequence[Task]) -> Side:
    side = Side(name)
    try:
        analyzer = make()
        analyzer.load()
        with progress(name, len(tasks)) as advance:
            for batch in batched(tasks, _TASKS_AT_ONCE):
                started = time.perf_counter()
                side.findings += analyzer.judge(batch)
                side.seconds += time.perf_counter() - started
                advance(len(batch))
    except (HintsightError, OSError) as error:
        side.error = str(error)
    return side
