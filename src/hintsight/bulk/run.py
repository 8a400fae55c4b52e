"""Analysing every row of a table. What is answered is stored at once, so the same call resumes."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hintsight.analyzer import Analyzer
from hintsight.bulk.engine import Engine, on_this_machine
from hintsight.bulk.estimate import Estimate, duration, remote_estimate
from hintsight.bulk.identity import identity_of
from hintsight.bulk.ledger import Ledger, Outcome
from hintsight.bulk.splits import choose_splits
from hintsight.bulk.tally import Overview
from hintsight.bulk.themes import ThemeBook, fetch_theme_model, term_of
from hintsight.bulk.writers import check_output, write_outcomes
from hintsight.errors import InputError
from hintsight.files import check_destination
from hintsight.findings import Usage
from hintsight.progress import notify, progress
from hintsight.reviews import check_targets
from hintsight.store.answers import ResultStore
from hintsight.tables import Table

# The expected time is told once this much has been timed, if the rest will take longer than that.
_SECONDS_TIMED = 6


@dataclass(frozen=True)
class Job:
    """`themes` is read if it is there, and written if not. `approve` may stop a paid run before it starts."""

    table: Table
    output: Path
    topics: Sequence[str] = ()
    report: Path | None = None
    themes: Path | None = None
    split_by: Sequence[str] = ()
    day_first: bool | None = None
    engine: Engine = on_this_machine
    approve: Callable[[Estimate], None] = lambda _: None


@dataclass
class Summary:
    """`counts` is by polarity or status, with `skipped` for rows. `usage` is what this run itself asked."""

    counts: Counter[str] = field(default_factory=Counter)
    fallbacks: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    failure: str | None = None

    def add(self, outcome: Outcome) -> Outcome:
        self.counts.update(["skipped"] if outcome.skipped else [])
        for finding in outcome.findings:
            self.counts[finding["polarity"] or finding["status"]] += 1
            self.fallbacks.update([finding["fallback"]] if finding["fallback"] else [])
            if finding["status"] == "failed":
                self.failure = self.failure or finding["reason"]
        return outcome


def analyze_table(analyzer: Analyzer, job: Job, store: ResultStore | None = None) -> Summary:
    _check(job)
    splits = choose_splits(job.table, job.split_by, job.day_first) if job.report else []
    book = ThemeBook.read(job.themes) if job.themes and job.themes.exists() else ThemeBook()
    ledger = Ledger(store or ResultStore(), identity_of(analyzer), job.table, job.topics)
    if themed := job.report or job.themes or job.output.suffix.lower() == ".xlsx":
        fetch_theme_model()
    summary = Summary(usage=answer_missing(analyzer, ledger, job.engine, job.approve))
    if not themed:
        write_outcomes(job.output, job.table, map(summary.add, ledger.outcomes()))
        return summary

    overview = Overview(splits)
    write_outcomes(job.output, job.table, map(overview.add, map(summary.add, with_themes(ledger, book))), overview)
    if job.themes and not job.themes.exists():
        book.write(job.themes)
    if job.report:
        from hintsight.bulk.report import write_report

        write_report(job.report, job.table, overview, summary.counts, summary.fallbacks)
    return summary


def with_themes(ledger: Ledger, book: ThemeBook) -> Iterator[Outcome]:
    book.learn(
        Counter(term_of(own) for outcome in ledger.outcomes() for own in outcome.findings if own["polarity"]),
        ledger.topics,
    )
    for outcome in ledger.outcomes():
        for finding in outcome.findings:
            finding["theme"] = book.theme_of(term_of(finding)) if finding["polarity"] else None
        yield outcome


def _check(job: Job) -> None:
    check_output(job.output)
    check_targets(job.topics)
    written = [path for path in (job.output, job.report, job.themes) if path]
    if len({path.resolve() for path in written}) < len(written):
        raise InputError("The output, the report and the themes need a file each. Give them different names.")
    if job.split_by and not job.report:
        raise InputError("--split-by shapes the report. Add --report report.html.")
    for path in written:
        check_destination(path, [job.table.path])


def answer_missing(
    analyzer: Analyzer,
    ledger: Ledger,
    engine: Engine = on_this_machine,
    approve: Callable[[Estimate], None] = lambda _: None,
) -> Usage:
    missing, usage = ledger.missing(), Usage()
    if len(missing) < len(ledger.table.records):
        notify(f"{len(missing):,} to analyse. The other rows are stored, repeated or blank.")
    if not missing:
        return usage
    if analyzer.remote:
        notify(str(expected := remote_estimate(analyzer, missing)))
        approve(expected)
    if engine is on_this_machine:
        analyzer.tasks_of([next(iter(missing))])  # loads the models before the bar, so that a download can show its own
    done, started, told = 0, time.monotonic(), False
    with progress("Analysing", len(missing)) as advance:
        for answered in engine(analyzer, missing):
            ledger.save(answered)
            usage = sum((Usage(**finding["usage"]) for _, findings in answered for finding in findings), usage)
            done, seconds = done + len(answered), time.monotonic() - started
            if not told and (told := seconds > _SECONDS_TIMED) and len(missing) > 2 * done:
                notify(f"Expect about {duration(seconds / done * len(missing))}. The same command resumes it.")
            advance(len(answered))
    return usage
