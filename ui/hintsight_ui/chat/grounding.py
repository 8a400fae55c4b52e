"""Checking the agent's prose against what its tools gave it. Prose that goes beyond that is not shown."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from hintsight.findings import POLARITIES
from hintsight.text.words import content_words, is_negated

_ROWS = re.compile(r"\b(?:rows?|lines?) +#?(\d+(?:(?:,| and| or|, and) +#?\d+)*)", re.IGNORECASE)
_QUOTE = re.compile(r'["“]([^"“”]+)["”]')
_CLAUSE_END = re.compile(r"[.;!?\n]|,| but | while | whereas | and (?=the )| because | since ")
_LABEL = "|".join(POLARITIES)
_VERDICT = re.compile(
    rf"(.+?)(?::| is| are| was| were| seems| reads as| comes out)(?: \w+ly| also| very)? ({_LABEL})\b"
)
_NO_ONE_THING = content_words(
    "review reviews finding findings sentiment verdict label answer overall most both all one other model there which "
    "view opinion tone mention mentions row rows result now"
)


@dataclass
class Facts:
    """`labels` are by the name of what was judged, and `text` is all that the agent was told."""

    text: str = ""
    rows: set[int] = field(default_factory=set)
    labels: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def bear_out(self, prose: str) -> bool:
        cited = {int(row[:12]) for rows in _ROWS.findall(prose) for row in re.findall(r"\d+", rows)}
        quotes = [_plain(own) for own in _QUOTE.findall(prose)]
        told = _plain(self.text)
        return (
            cited <= self.rows
            and all(own in told for own in quotes if own.count(" ") >= 2)
            and _numbers(prose) <= _numbers(self.text)
            and all(map(self._holds, _CLAUSE_END.split(_QUOTE.sub(r"\1", prose).casefold())))
        )

    def _holds(self, clause: str) -> bool:
        claimed = set(re.findall(rf"\b({_LABEL})(?:ly)?\b", clause))
        if len(claimed) != 1 or is_negated(clause):
            return True
        words = content_words(clause)
        named = [labels for name, labels in self.labels.items() if words & content_words(name)]
        verdict = _VERDICT.match(clause)
        if not named and verdict and (subject := content_words(verdict[1])) and not subject & _NO_ONE_THING:
            return False
        return any(claimed <= labels for labels in named or self.labels.values())


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.replace("\\n", " ").casefold()))


def _numbers(text: str) -> set[str]:
    """Of two digits or more: a model may count to nine by itself."""
    return set(re.findall(r"\d{2,}", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)))
