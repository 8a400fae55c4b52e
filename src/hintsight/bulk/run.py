"""Analysing every row of a table, in order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hintsight.analyzer import Analyzer
from hintsight.bulk.writers import Outcome, check_output, write_outcomes
from hintsight.errors import InputError
from hintsight.findings import Usage
from hintsight.progress import progress
from hintsight.reviews import Review, check_review, check_targets
from hintsight.tables import Record, Table

_ROWS_AT_ONCE = 128


@dataclass
class Summary:
    """`counts` is by polarity or status, with `skipped` for rows. `failure` is the first failed finding's reason."""

    counts: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    failure: str | None = None

    def add(self, outcome: Outcome) -> Outcome:
        self.counts.update(["skipped"] if outcome.skipped else [])
        for finding in outcome.findings:
            self.counts[finding.polarity or finding.status] += 1
            self.usage += finding.usage
            if finding.status == "failed":
                self.failure = self.failure or finding.reason
        return outcome


def analyze_table(analyzer: Analyzer, table: Table, output: Path, topics: Sequence[str] = ()) -> Summary:
    """`topics` are judged in every row, after the row's own target."""
    check_output(output, table.path)
    check_targets(topics)
    summary = Summary()
    write_outcomes(output, table, map(summary.add, _outcomes(analyzer, table, topics)))
    return summary


def _outcomes(analyzer: Analyzer, table: Table, topics: Sequence[str]) -> Iterator[Outcome]:
    analyzer.load()  # before the bar, so that a download can show its own
    with progress("Analysing", len(table.records)) as advance:
        for first in range(0, len(table.records), _ROWS_AT_ONCE):
            records = table.records[first : first + _ROWS_AT_ONCE]
            checked = [_check(table, record, topics) for record in records]
            results = iter(analyzer.analyze_many([review for review in checked if isinstance(review, Review)]))
            for record, review in zip(records, checked, strict=True):
                if isinstance(review, Review):
                    yield Outcome(record, next(results).findings, None)
                else:
                    yield Outcome(record, [], review)
            advance(len(records))


def _check(table: Table, record: Record, topics: Sequence[str]) -> Review | str:
    try:
        return check_review(table.text(record), [*table.targets(record), *topics])
    except InputError as error:
        return str(error)
