"""AEP as the fallback when a model fails, and as the second opinion when its votes split."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from hintsight.errors import ModelError, OutOfMemoryError
from hintsight.findings import Finding
from hintsight.models.protocol import Model
from hintsight.orchestrator.asking import Asker
from hintsight.orchestrator.tasks import Task, failure_of, revised, unanswered
from hintsight.orchestrator.team import Lazy

# AEP overrules a split vote only when it is this sure. Chosen on dev rows: see docs/results.md.
_SURE_ENOUGH = 0.7


@dataclass(frozen=True)
class Standby:
    """The `models` are local, so a fallback never sends a review anywhere."""

    models: Sequence[Lazy[Model]]
    labels: tuple[str, ...]

    def __call__(self, tasks: Sequence[Task]) -> list[Finding]:
        quiet = [task._replace(on_hop=None) for task in tasks]  # whether its hops count is not known yet
        for model in self.models:
            try:
                return Asker(model(patient=False), "aep", 1, self.labels)(quiet)
            except ModelError as error:
                failed = [unanswered(task, "failed", "aep", model.name, str(error)) for task in tasks]
                if not isinstance(error, OutOfMemoryError):
                    break
        return failed

    def rescue(self, tasks: Sequence[Task], findings: list[Finding]) -> list[Finding]:
        failed = [i for i, finding in enumerate(findings) if finding.status == "failed" and self.models]
        return revised(tasks, findings, failed, self, _rescued)

    def consult(self, tasks: Sequence[Task], findings: list[Finding], remote: Collection[str]) -> list[Finding]:
        split = [i for i, finding in enumerate(findings) if _is_split(finding) and self.models]
        return revised(tasks, findings, split, self, partial(_weighed, remote))


def _rescued(failed: Finding, aep: Finding) -> Finding:
    if aep.label:
        return aep.changed(fallback=failure_of(failed), provisional=True)
    return failed.changed(reason=f"{failed.reason} The fallback could not answer either: {aep.reason}")


def _is_split(finding: Finding) -> bool:
    return finding.method == "thor" and finding.label is not None and finding.split


def _weighed(remote: Collection[str], chain: Finding, aep: Finding) -> Finding:
    """AEP can only side with the minority. It was not measured against API models, so it overrules none."""
    minority = [candidate.text for candidate in chain.hops[-1].candidates[1:]]
    if aep.label not in minority or (aep.confidence or 0) < _SURE_ENOUGH or chain.model in remote:
        return chain.changed(second_opinion=aep if aep.label else None)
    tally = " to ".join(str(candidate.votes) for candidate in chain.hops[-1].candidates)
    return aep.changed(
        fallback=f"The votes of {chain.model} split {tally}, and AEP was surer.",
        second_opinion=chain,
        aspect=chain.aspect if aep.polarity else None,
        unsure=True,
        provisional=chain.provisional,
    )
