"""The order in which a batch's models are asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import batched

from hintsight.errors import ModelError, OutOfMemoryError
from hintsight.findings import Finding
from hintsight.models.protocol import Model
from hintsight.orchestrator.asking import Asker
from hintsight.orchestrator.escalation import escalate
from hintsight.orchestrator.fallback import Standby
from hintsight.orchestrator.languages import is_read_by_encoder
from hintsight.orchestrator.lessons import Lessons
from hintsight.orchestrator.reading import Reader
from hintsight.orchestrator.tasks import Task, failure_of, revised, unanswered
from hintsight.orchestrator.team import EXAMPLE_METHODS, Lazy, Team

# Targets judged at once: enough to fill the model's batches, and few enough to keep memory flat.
_TASKS_AT_ONCE = 256
# Under a spending cap, chains are finished a few at a time, or the money would all go on first hops.
_CAPPED_TASKS_AT_ONCE = 8
# In `auto`, the encoder's view of a target that it found stands when it is this sure: see docs/results.md.
_ENCODER_STANDS = 0.8


@dataclass(frozen=True)
class Policy:
    method: str
    votes: int
    labels: tuple[str, ...]
    fallback: bool
    escalate_below: float
    capped: bool
    send_examples: bool


@dataclass
class Orchestrator:
    """For one batch of reviews."""

    team: Team
    policy: Policy
    lessons: Lessons | None

    def discover(self, texts: Sequence[str]) -> list[list[Task]]:
        if not texts:
            return []
        lessons, method = self.lessons, self.policy.method
        try:
            encoder = self.team.encoder(patient=False)
        except ModelError as error:
            raise ModelError(f"{error} Finding targets needs it; or name them, or pass --whole-review.") from None
        tagger = lessons.tagger(method) if lessons and method in EXAMPLE_METHODS else encoder
        targets = list(map(tagger.targets, self._reader.read(texts)))
        if not lessons:
            return self._reader.discover(texts, targets)
        groups = self._reader.discover(texts, list(map(lessons.with_taught_targets, texts, targets, strict=True)))
        return list(map(lessons.with_taught_whole, groups))

    def judge(self, tasks: Sequence[Task]) -> list[Finding]:
        return [finding for batch in batched(tasks, _TASKS_AT_ONCE) for finding in self._with_examples(batch)]

    def _with_examples(self, tasks: Sequence[Task]) -> list[Finding]:
        if not self.lessons:
            return self._by_method(tasks)
        counsel, method = self.lessons.counsel(self._reader, tasks), self.policy.method
        if method in EXAMPLE_METHODS:
            findings, unpooled = self.lessons.judge(self._reader, method, tasks), {self.team.encoder.name}
        else:
            shown = [task._replace(neighbours=own.neighbours) for task, own in zip(tasks, counsel, strict=True)]
            findings = self._by_method(shown if self.policy.send_examples else tasks)
            unpooled = self.team.remote_models  # they have seen the examples in their prompts
        return [
            self.lessons.apply(self._reader, task, finding, own, pool=finding.model not in unpooled)
            for task, finding, own in zip(tasks, findings, counsel, strict=True)
        ]

    def _by_method(self, tasks: Sequence[Task]) -> list[Finding]:
        main, senior, method = self.team.main, self.team.senior, self.policy.method
        if not (main and senior):
            return self._reader(tasks)
        if method != "auto":
            findings = self._ask(main, method, tasks)
        else:
            sure = self._sure_of_own_targets(tasks) if main.name == "local" and self.policy.fallback else {}
            asked = iter(self._ask(main, "direct", [task for i, task in enumerate(tasks) if i not in sure]))
            findings = [sure.get(i) or next(asked) for i in range(len(tasks))]
            findings = escalate(tasks, findings, partial(self._ask, senior, "thor"), self.policy.escalate_below)
        standby = Standby(self.team.standbys, self.policy.labels)
        findings = standby.rescue(tasks, standby.consult(tasks, findings, self.team.remote_models))
        return self._in_other_languages(tasks, findings) if self.policy.fallback else findings

    def _ask(self, model: Lazy[Model], method: str, tasks: Sequence[Task]) -> list[Finding]:
        size = _CAPPED_TASKS_AT_ONCE if self.policy.capped and model.remote else _TASKS_AT_ONCE
        try:
            ask = Asker(model(patient=False), method, self.policy.votes, self.policy.labels)
            return [finding for batch in batched(tasks, size) for finding in ask(batch)]
        except OutOfMemoryError as error:
            return [unanswered(task, "failed", method, model.name, str(error)) for task in tasks]

    def _sure_of_own_targets(self, tasks: Sequence[Task]) -> dict[int, Finding]:
        found = [i for i, task in enumerate(tasks) if task.discovered]
        if not found or self.team.encoder.name != "local":
            return {}
        return {
            i: finding
            for i, finding in zip(found, self._reader([tasks[i] for i in found]), strict=True)
            if (finding.confidence or 0) >= _ENCODER_STANDS and is_read_by_encoder(tasks[i].review)
        }

    def _in_other_languages(self, tasks: Sequence[Task], findings: list[Finding]) -> list[Finding]:
        unread = [i for i, own in enumerate(findings) if not own.label and is_read_by_encoder(tasks[i].review, False)]
        try:
            return revised(tasks, findings, unread, self._reader, _read_by_encoder)
        except ModelError as error:
            why = f" The token encoder could not be used: {error}"
            return [
                own.changed(reason=f"{own.reason}{why}", provisional=True) if i in unread else own
                for i, own in enumerate(findings)
            ]

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.team.encoder, self.policy.labels)


def _read_by_encoder(first: Finding, tagged: Finding) -> Finding:
    if not tagged.label:
        return first
    why = failure_of(first) or "Flan-T5 reads only English."
    return tagged.changed(fallback=why, provisional=first.provisional)
