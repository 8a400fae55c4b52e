"""The usual protocol: every analyzer judges the given targets of every part."""

from collections.abc import Callable, Sequence
from pathlib import Path

from hintsight.analyzer import Analyzer
from hintsight_eval.predictions import import_predictions
from hintsight_eval.runlog import Run
from hintsight_eval.runner import run_exam
from hintsight_eval.suite import Selection, load_exams


def run_suite(
    suite: str,
    selection: Selection,
    make: Callable[..., list[Analyzer]],
    predictions: Sequence[Path],
    seed: int,
    logs: Path,
) -> list[Run]:
    """`make` gives fresh analyzers, with any further options, so that each can be let go before the next loads."""
    for analyzer in make(fallback=False):
        if analyzer.remote:
            analyzer.load()  # a missing key should not surface after an hour of other runs
    exams = load_exams(suite, selection)
    imported = [[import_predictions(exam, path, logs) for path in predictions] for exam in exams]
    runs: list[list[Run]] = [[] for _ in exams]
    for number in range(len(make())):
        labels = None
        for exam, own in zip(exams, runs, strict=True):
            if exam.labels != labels:
                labels, analyzer = exam.labels, make(labels=exam.labels, discover=False)[number]
            own.append(run_exam(exam, analyzer, seed, logs))
    return [run for ours, theirs in zip(runs, imported, strict=True) for run in (*ours, *theirs)]
