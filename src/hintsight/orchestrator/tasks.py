"""One thing to judge, and the finding that an answer about it makes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from hintsight.findings import ABSENT, Evidence, Finding, Hop, Neighbour, Status
from hintsight.methods.fewshot.support import Place
from hintsight.text.spans import Span, find_mentions

UNSURE_BELOW = 0.7


class Task(NamedTuple):
    """A target, or with none the whole review or one `sentence` of it. `on_hop` is told of each hop as it ends."""

    review: str
    target: str | None = None
    start: int | None = None
    sentence: Span | None = None
    discovered: bool = False
    neighbours: Sequence[Neighbour] = ()
    on_hop: Callable[[Hop], None] | None = None

    @property
    def place(self) -> Place:
        return Place(self.review, self.target, self.start, self.sentence)

    @property
    def mentions(self) -> list[Span]:
        return find_mentions(self.review, self.target, self.start) if self.target else []


Judge = Callable[[Sequence[Task]], list[Finding]]


def place(target: str | None, mentions: Sequence[Span]) -> dict[str, Any]:
    start, end = mentions[0] if mentions else (None, None)
    return {"target": target, "start": start, "end": end}


def unanswered(task: Task, status: Status, method: str, model: str, reason: str) -> Finding:
    about = place(task.target, task.mentions)
    return Finding(**about, status=status, method=method, model=model, reason=reason, provisional=status == "failed")


def failure_of(finding: Finding) -> str | None:
    """Why another model had to answer, if this one failed."""
    return f"{finding.model} failed: {finding.reason}" if finding.status == "failed" else None


def answer(
    review: str, label: str, probabilities: Mapping[str, float] | None, evidence: Span | None, split: bool = False
) -> dict[str, Any]:
    """The fields of a finding that say what was decided."""
    rounded = {own: round(chance, 4) for own, chance in probabilities.items()} if probabilities else None
    confidence = rounded and rounded[label]
    fields = {"confidence": confidence, "probabilities": rounded, "unsure": split or (confidence or 0) < UNSURE_BELOW}
    if label == ABSENT:
        return fields | {"status": "not_mentioned", "reason": "The review neither names nor implies it."}
    quoted = evidence and Evidence(start=evidence.start, end=evidence.end, text=review[slice(*evidence)])
    return fields | {"status": "judged", "polarity": label, "evidence": quoted}


def revised(
    tasks: Sequence[Task],
    findings: Sequence[Finding],
    chosen: Sequence[int],
    judge: Judge,
    combine: Callable[[Finding, Finding], Finding],
) -> list[Finding]:
    """Asks `judge` about the chosen tasks too, and combines each earlier finding with its answer."""
    again = dict(zip(chosen, judge([tasks[i] for i in chosen]) if chosen else [], strict=True))
    return [
        combine(finding, again[i]).changed(usage=finding.usage + again[i].usage) if i in again else finding
        for i, finding in enumerate(findings)
    ]
