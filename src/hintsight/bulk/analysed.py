"""A table with its findings, to browse, search and correct before it is written."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from hintsight.analyzer import Analyzer
from hintsight.bulk.ledger import Fields, Ledger, Outcome
from hintsight.bulk.report import write_report
from hintsight.bulk.run import Summary, answer_missing, with_themes
from hintsight.bulk.splits import Split, choose_splits
from hintsight.bulk.tally import Overview
from hintsight.bulk.themes import ThemeBook
from hintsight.bulk.writers import FLAT_FIELDS, write_outcomes
from hintsight.findings import CORRECTED, Usage
from hintsight.spool import Spool
from hintsight.tables import Record, Table
from hintsight.text.words import content_words

_KEPT = (*FLAT_FIELDS, "theme", "one_sentence")


class Hit(NamedTuple):
    """A finding, with its row's line and review."""

    line: int
    text: str
    finding: Fields

    @property
    def place(self) -> tuple[Any, ...]:
        """The same for the same thing in a repeated review."""
        sentence = self.finding["one_sentence"] and self.finding["evidence"]
        return self.text, self.finding["target"], sentence["start"] if sentence else self.finding["start"]


@dataclass
class AnalysedTable:
    table: Table
    usage: Usage
    _outcomes: Spool[Outcome]
    _corrections: dict[tuple[Any, ...], str] = field(default_factory=dict)

    @classmethod
    def of(cls, analyzer: Analyzer, ledger: Ledger) -> Self:
        """Answers the rows that the ledger lacks."""
        usage = answer_missing(analyzer, ledger)
        slim = (
            (record, [{name: own[name] for name in _KEPT} for own in findings], skipped)
            for record, findings, skipped in with_themes(ledger, ThemeBook())
        )
        return cls(ledger.table, usage, Spool(slim, lambda record, *rest: Outcome(Record(*record), *rest)))

    def correct(self, hit: Hit, polarity: str) -> None:
        self._corrections[hit.place] = polarity

    def tally(self, splits: Sequence[Split] = ()) -> tuple[Summary, Overview]:
        summary, overview = Summary(usage=self.usage), Overview(splits)
        for outcome in self._corrected():
            overview.add(summary.add(outcome))
        return summary, overview

    def search(self, words: str = "", polarity: str | None = None, theme: str | None = None) -> Iterator[Hit]:
        """Judged findings, in the table's order. All `words` must be in what a finding is about."""
        wanted = content_words(words)
        for outcome in self._corrected():
            for own in outcome.findings:
                fits = own["polarity"] and polarity in (None, own["polarity"]) and theme in (None, own["theme"])
                if fits and (not wanted or wanted <= content_words(_searched(own))):
                    yield Hit(outcome.record.line, self.table.text(outcome.record), own)

    def sample(self, most: int, words: str = "", polarity: str | None = None) -> tuple[Counter[str], list[Hit]]:
        """How many findings of each polarity a search has, and the surest of them."""
        counts: Counter[str] = Counter()

        def counted(hit: Hit) -> float:
            counts[hit.finding["polarity"]] += 1
            return _confidence(hit)

        return counts, heapq.nlargest(most, self.search(words, polarity), key=counted)

    def unsure(self, most: int) -> list[Hit]:
        """The least sure first, each once."""
        least = heapq.nsmallest(most, (hit for hit in self.search() if hit.finding["unsure"]), key=_confidence)
        return list({hit.place: hit for hit in reversed(least)}.values())[::-1]

    def write_findings(self, path: Path) -> None:
        overview = Overview([])
        write_outcomes(path, self.table, map(overview.add, self._corrected()), overview)

    def write_report(self, path: Path) -> None:
        summary, overview = self.tally(choose_splits(self.table, (), None))
        write_report(path, self.table, overview, summary.counts, summary.fallbacks)

    def _corrected(self) -> Iterator[Outcome]:
        for outcome in self._outcomes:
            for finding in outcome.findings if self._corrections else ():
                if label := self._corrections.get(Hit(0, self.table.text(outcome.record), finding).place):
                    finding |= {"opinion": finding["opinion"] if label == finding["polarity"] else None}
                    finding |= {"polarity": label, "confidence": 1.0, "unsure": False, "fallback": None}
                    finding |= {"method": CORRECTED, "model": "user"}
            yield outcome


def _searched(finding: Fields) -> str:
    named = finding["theme"], finding["target"], finding["aspect"]
    return " ".join(filter(None, named)) + ("" if finding["target"] else " " + finding["evidence"]["text"])


def _confidence(hit: Hit) -> float:
    return float(hit.finding["confidence"] or 0)
