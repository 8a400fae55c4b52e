"""Scoring runs. The result is what `--json` prints, and what the table and the report show."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations
from statistics import fmean, median
from typing import Any

from hintsight.findings import ABSENT, Usage
from hintsight.orchestrator.escalation import needs_the_chain
from hintsight.scoring import Answer, Sheet
from hintsight_eval.runlog import Header, Run

_THRESHOLDS = (0, 0.5, 0.55, 0.6, 0.7, 0.8, 0.9, 1.01)


def summarise(runs: Sequence[Run]) -> dict[str, Any]:
    runs = _named_apart(runs)
    return {
        "runs": [_run_summary(run) for run in runs],
        "comparisons": [_comparison(first, second) for first, second in pairs(runs)],
        "escalation": [_escalation(*pair) for pair in _direct_and_chain(runs)],
        "published": [
            {"data": group[0].header.data, **figure.model_dump()}
            for group in by_exam(runs)
            for figure in group[0].header.published
        ],
    }


def by_exam(runs: Sequence[Run]) -> list[list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.header.data_hash].append(run)
    return list(groups.values())


def scores_by_exam(summary: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """A summary's runs, grouped as `by_exam` groups them."""
    hashes = dict.fromkeys(run["data_hash"] for run in summary["runs"])
    return [[run for run in summary["runs"] if run["data_hash"] == own] for own in hashes]


def pairs(runs: Sequence[Run]) -> list[tuple[Run, Run]]:
    return [pair for group in by_exam(runs) for pair in combinations(group, 2)]


def _named_apart(runs: Sequence[Run]) -> list[Run]:
    """Scores on different rows must not share a table, as they would for a file that was edited between runs."""
    exams = Counter(group[0].header.data for group in by_exam(runs))

    def renamed(header: Header) -> Header:
        return header.model_copy(update={"data": f"{header.data} #{header.data_hash[:6]}"})

    return [replace(run, header=renamed(run.header)) if exams[run.header.data] > 1 else run for run in runs]


def _sheets(run: Run) -> dict[str, Sheet]:
    answers = [Answer(entry.text, entry.label, entry.predicted, entry.finding.confidence) for entry in run.entries]
    labels = [*run.header.labels, *([ABSENT] if any(answer.gold == ABSENT for answer in answers) else [])]
    sheets = {"all": Sheet(answers, labels)}
    for name, implicit in (("explicit", False), ("implicit", True)):
        if chosen := [a for a, entry in zip(answers, run.entries, strict=True) if entry.implicit is implicit]:
            sheets[name] = Sheet(chosen, labels)
    return sheets | {"balanced": Sheet(answers, labels, balanced=True)}


def _run_summary(run: Run) -> dict[str, Any]:
    findings = [entry.finding for entry in run.entries]
    usage = sum((finding.usage for finding in findings), Usage())
    # A replayed or refused request takes no time, so it would flatter the model.
    timed = [
        (entry.seconds, entry.alone)
        for entry in run.entries
        if entry.seconds and not entry.finding.usage.replayed and not entry.finding.provisional
    ]
    alone = [seconds for seconds, is_alone in timed if is_alone]
    batched = [seconds for seconds, is_alone in timed if not is_alone] or alone
    statuses = Counter(finding.status for finding in findings)
    return {
        "name": run.name,
        **run.header.model_dump(exclude={"format", "published"}),
        "slices": {name: sheet.scores() for name, sheet in _sheets(run).items()},
        **{status: statuses[status] for status in ("failed", "unreadable", "not_mentioned")},
        "fallbacks": dict(Counter(finding.fallback for finding in findings if finding.fallback).most_common()),
        "failure": next((finding.reason for finding in findings if finding.status == "failed"), None),
        "latency_seconds": median(alone) if alone else None,
        "rows_per_second": len(batched) / sum(batched) if batched and not usage.replayed else None,
        "usage": usage.model_dump(),
        "log": str(run.path),
    }


def _comparison(first: Run, second: Run) -> dict[str, Any]:
    others = _sheets(second)
    return {
        "data": first.header.data,
        "first": first.name,
        "second": second.name,
        "slices": {name: sheet.against(others[name]) for name, sheet in _sheets(first).items()},
    }


def _direct_and_chain(runs: Sequence[Run]) -> list[tuple[Run, Run]]:
    ordered = [pair for group in by_exam(runs) for pair in permutations(group, 2)]
    return [
        (first, second)
        for first, second in ordered
        if (first.header.method, second.header.method) == ("direct", "thor")
    ]


def _escalation(direct: Run, chain: Run) -> dict[str, Any]:
    """What `auto` would score at each threshold, and how fast it would be, from the answers of the two runs."""
    quick, slow = (fmean(entry.seconds or 0 for entry in run.entries) for run in (direct, chain))
    points = []
    for below in _THRESHOLDS:
        passed = [needs_the_chain(entry.finding, below) for entry in direct.entries]
        entries = [
            b if on and b.predicted else a for a, b, on in zip(direct.entries, chain.entries, passed, strict=True)
        ]
        f1, share = _sheets(replace(direct, entries=entries))["all"].macro_f1(), fmean(passed)
        points.append({"below": below, "share": share, "macro_f1": f1, "seconds_a_row": quick + share * slow})
    return {"data": direct.header.data, "first": direct.name, "second": chain.name, "points": points}
