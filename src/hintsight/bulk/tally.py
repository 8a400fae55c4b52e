"""Counting reviews by theme. A review counts once for a theme, however often it speaks of it."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hintsight.bulk.ledger import Fields, Outcome
from hintsight.bulk.splits import Split
from hintsight.bulk.themes import term_of

_QUOTES = {"negative": 12, "positive": 4}
_LONGEST_QUOTE = 500


class Quote(NamedTuple):
    confidence: float
    line: int
    before: str
    target: str
    after: str
    implied: bool


@dataclass
class Theme:
    """`implied` counts unhappy reviews in which no complaint was stated, out of the `told` ones where that is known."""

    reviews: int = 0
    unhappy: int = 0
    happy: int = 0
    implied: int = 0
    told: int = 0
    terms: Counter[str] = field(default_factory=Counter)
    unhappy_in: Counter[tuple[str, str]] = field(default_factory=Counter)
    quotes: dict[str, list[Quote]] = field(default_factory=lambda: {polarity: [] for polarity in _QUOTES})

    @property
    def implied_share(self) -> float | None:
        return self.implied / self.told if self.told else None

    def add(self, findings: Sequence[Fields], line: int, groups: Sequence[tuple[str, str]]) -> None:
        self.reviews += 1
        self.terms.update(map(term_of, findings))
        self.happy += any(finding["polarity"] == "positive" for finding in findings)
        if flags := [finding["implicit"] for finding in findings if finding["polarity"] == "negative"]:
            self.unhappy += 1
            self.unhappy_in.update(groups)
            self.told += None not in flags
            self.implied += all(flags)
        for polarity, kept in self.quotes.items():
            if alike := [finding for finding in findings if finding["polarity"] == polarity]:
                quote = quote_of(max(alike, key=lambda finding: finding["confidence"] or 0), line)
                if all(quote[2:5] != other[2:5] for other in kept):
                    (heapq.heappush if len(kept) < _QUOTES[polarity] else heapq.heappushpop)(kept, quote)


@dataclass
class Overview:
    """`reviews` are those with an answer, and `reviews_in` counts them by column and group."""

    splits: Sequence[Split]
    reviews: int = 0
    reviews_in: Counter[tuple[str, str]] = field(default_factory=Counter)
    _themes: dict[str, Theme] = field(default_factory=lambda: defaultdict(Theme))

    def add(self, outcome: Outcome) -> Outcome:
        if not any(finding["status"] in ("judged", "not_mentioned") for finding in outcome.findings):
            return outcome
        groups = [(split.column, split.group_of(outcome.record)) for split in self.splits]
        self.reviews += 1
        self.reviews_in.update(groups)
        for name in dict.fromkeys(finding["theme"] for finding in outcome.findings if finding["theme"]):
            self._themes[name].add(
                [own for own in outcome.findings if own["theme"] == name], outcome.record.line, groups
            )
        return outcome

    def ranked(self) -> list[tuple[str, Theme]]:
        return sorted(self._themes.items(), key=lambda pair: (-pair[1].unhappy, -pair[1].reviews, pair[0]))

    def interval(self, theme: Theme) -> tuple[float, float]:
        """Wilson's, at 95%, for the share of reviews that are unhappy with the theme."""
        from scipy.stats import binomtest

        low, high = binomtest(theme.unhappy, self.reviews).proportion_ci(method="wilson")
        return float(low), float(high)


def quote_of(finding: Fields, line: int) -> Quote:
    text, shift = finding["evidence"]["text"], finding["evidence"]["start"]
    start, end = (0, 0) if finding["start"] is None else (finding["start"] - shift, finding["end"] - shift)
    start, end = (start, end) if 0 <= start <= end <= len(text) else (0, 0)
    before = text[:start] if start <= _LONGEST_QUOTE else "…" + text[start - _LONGEST_QUOTE : start]
    after = text[end:] if len(text) - end <= _LONGEST_QUOTE else text[end : end + _LONGEST_QUOTE] + "…"
    return Quote(finding["confidence"] or 0, line, before, text[start:end], after, bool(finding["implicit"]))
