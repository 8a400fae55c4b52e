"""From targets to findings: what the model can read, which window it sees, and what its answers amount to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, cast

from hintsight.findings import ABSENT, Evidence, Finding, Hop, Polarity
from hintsight.methods.chains import METHODS, run_chain
from hintsight.methods.evidence import find_evidence
from hintsight.methods.question import Question, pose
from hintsight.methods.screening import screen
from hintsight.methods.steps import Case
from hintsight.models.protocol import Model
from hintsight.text.language import is_foreign
from hintsight.text.spans import Span

UNSURE_BELOW = 0.7


class Task(NamedTuple):
    """One target of one review. `on_hop` is told of each hop as it ends."""

    review: str
    target: str | None
    start: int | None
    on_hop: Callable[[Hop], None] | None = None


@dataclass(frozen=True)
class Orchestrator:
    model: Model
    method: str
    votes: int
    labels: tuple[str, ...]

    def judge(self, tasks: Sequence[Task]) -> list[Finding]:
        posed = [pose(self.model, task.review, task.target, task.start, self.labels) for task in tasks]
        foreign = cache(is_foreign)
        readable = {i: own for i, questions in enumerate(posed) if (own := self._readable(questions, foreign))}
        cases = dict(zip(readable, screen(self.model, list(readable.values())), strict=True))
        for i, case in cases.items():
            case.on_hop = tasks[i].on_hop
            case.disputed |= len(readable[i]) < len(posed[i])
        find_evidence(self.model, run_chain(METHODS[self.method](self.model, self.votes), list(cases.values())))
        return [self._finding(cases[i]) if i in cases else self._unreadable(own[0]) for i, own in enumerate(posed)]

    def _readable(self, questions: list[Question], foreign: Callable[[str], bool]) -> list[Question]:
        if not self.model.english_only:
            return questions
        return [question for question in questions if not foreign(question.window_text)]

    def _unreadable(self, question: Question) -> Finding:
        return Finding(
            **_place(question, question.mentions),
            status="unreadable",
            method=self.method,
            model=self.model.name,
            reason=f"{self.model.name} reads only English. Use openai, or a multilingual compatible:NAME@URL.",
        )

    def _finding(self, case: Case) -> Finding:
        question, span = case.question, case.evidence
        seen = [mention for mention in question.mentions if any(map(mention.overlaps, question.window))]
        cited = [mention for mention in seen if span and mention.overlaps(span)]
        fields = _place(question, cited or seen)
        fields |= {"method": self.method, "model": self.model.name, "usage": case.usage, "hops": case.hops}
        if case.error:
            return Finding(**fields, status="failed", reason=case.error)
        confidence = None if case.confidence is None else round(case.confidence, 4)
        split = case.disputed or len(case.hops[-1].candidates) > 1
        fields |= {"confidence": confidence, "unsure": split or confidence is None or confidence < UNSURE_BELOW}
        if case.label == ABSENT:
            return Finding(**fields, status="not_mentioned", reason="The review neither names nor implies it.")
        return Finding(
            **fields,
            status="judged",
            polarity=cast(Polarity, case.label),
            implicit=case.implicit,
            evidence=Evidence(start=span.start, end=span.end, text=question.review[slice(*span)]) if span else None,
            aspect=case.answers.get("aspect"),
            opinion=self._without_stance(case.answers.get("opinion")),
        )

    def _without_stance(self, opinion: str | None) -> str | None:
        stance, _, rest = (opinion or "").partition(":")
        return rest.strip() or opinion if stance in self.model.prompts.stance_words.values() else opinion


def _place(question: Question, mentions: Sequence[Span]) -> dict[str, Any]:
    start, end = mentions[0] if mentions else (None, None)
    return {"target": question.target, "start": start, "end": end}
