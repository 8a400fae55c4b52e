"""A table's findings in the store: which rows still need an answer, and the answers of those that have one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hintsight.errors import HintsightError, InputError
from hintsight.reviews import Review, check_review
from hintsight.spool import Spool
from hintsight.store.answers import ResultStore
from hintsight.tables import Record, Table

# A review and its targets, or a finding, as JSON. Most rows are only passed on, which needs no objects.
Fields = dict[str, Any]


class Outcome(NamedTuple):
    """A row has findings, or the reason why it was `skipped`."""

    record: Record
    findings: list[Fields]
    skipped: str | None


@dataclass(frozen=True)
class Ledger:
    """`topics` are judged in every row, after the row's own target."""

    store: ResultStore
    identity: str
    table: Table
    topics: Sequence[str]

    def missing(self) -> Spool[Fields]:
        """Each distinct review that has no answer, or only one that stood in for the chosen model's."""
        return Spool(((review,) for review in self._missing()), dict)

    def save(self, answered: Iterable[tuple[Fields, list[Fields]]]) -> None:
        self.store.put_many(([self.identity, review], findings) for review, findings in answered)

    def outcomes(self) -> Iterator[Outcome]:
        for record in self.table.records:
            if isinstance(review := self._review(record), str):
                yield Outcome(record, [], review)
            elif findings := self.store.get([self.identity, review]):
                yield Outcome(record, findings, None)
            else:
                raise HintsightError("The store was cleared during this run. Run the command again.")

    def _missing(self) -> Iterator[Fields]:
        seen: set[int] = set()
        for review in map(self._review, self.table.records):
            if not isinstance(review, str) and (key := hash(repr(review))) not in seen:
                seen.add(key)
                findings = self.store.get([self.identity, review])
                if not findings or any(finding["provisional"] for finding in findings):
                    yield review

    def _review(self, record: Record) -> Fields | str:
        return review_of(self.table, record, self.topics)


def review_of(table: Table, record: Record, topics: Sequence[str] = ()) -> Fields | str:
    """In the form that `Analyzer` takes, or the reason why the row is skipped."""
    try:
        review: Review = check_review(table.text(record), [*table.targets(record), *topics])
    except InputError as error:
        return str(error)
    # A topic that is also the row's own target is judged once.
    own = len(review.targets) - len(topics)
    named = {target.target.casefold() for target in review.targets[:own]}
    kept = [target for i, target in enumerate(review.targets) if i < own or target.target.casefold() not in named]
    return {"text": review.text, "targets": [target.model_dump() for target in kept]}
