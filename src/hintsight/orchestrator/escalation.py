"""`auto`: the chain is spent only on what one prompt left unsure."""

from collections.abc import Sequence

from hintsight.findings import Finding
from hintsight.orchestrator.tasks import Judge, Task, revised


def escalate(tasks: Sequence[Task], findings: list[Finding], chain: Judge, below: float) -> list[Finding]:
    """The least sure go first, so that a spending cap buys the most.

    A sentence with no target stays: its doubt is mostly whether it holds a view at all.
    """
    unsure = [i for i, finding in enumerate(findings) if needs_the_chain(finding, below) and not tasks[i].sentence]
    return revised(tasks, findings, sorted(unsure, key=lambda i: findings[i].confidence or 0), chain, _better)


def needs_the_chain(finding: Finding, below: float) -> bool:
    return finding.method == "direct" and finding.label is not None and (finding.confidence or 0) < below


def _better(direct: Finding, chain: Finding) -> Finding:
    if chain.label:
        return chain
    return direct.changed(
        fallback=f"The chain on {chain.model} gave no answer: {chain.reason}", provisional=chain.provisional
    )
