"""Checking the agent's prose against what its tools gave it. Prose that goes beyond that is not shown."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from hintsight.findings import POLARITIES
from hintsight.text.words import content_words

_ROWS = re.compile(r"\b(?:rows?|lines?) +#?(\d+(?:(?:,| and| or|, and) +#?\d+)*)", re.IGNORECASE)
_QUOTE = re.compile(r'["“]([^"“”]+)["”]')
_SENTENCE = re.compile(r"[^.;!?\n]+[.;!?]?")
_SAYS: dict[str, str] = {label: label for label in POLARITIES}
_SAYS |= dict.fromkeys(("love", "like", "praise", "happy", "pleased"), "positive")
_SAYS |= dict.fromkeys(("hate", "dislike", "complain", "unhappy"), "negative")
# "Like" alone is mostly no verb.
_CLAIM = re.compile(rf"(?P<denied>(?:\bnot|n['’]t) )?\b(?!like\b)(?P<word>{'|'.join(_SAYS)})(?:s|d|ly)?\b")
_COUNT = re.compile(rf"\b(\d+) ({'|'.join(POLARITIES)}|unhappy|happy)\b")
_CLAUSE_END = re.compile(r",? (?:but|while|whereas|though|although|because|since) ")
_NO_ONE_THING = content_words(
    "review finding sentiment verdict label answer overall most both all one other model there which view opinion tone "
    "mention row result now reviewer customer evidence wording vote chose voted said says judged rated marked mostly "
    "clearly also not first second sure agree about"
)


@dataclass
class Facts:
    """`text` is all that the agent was told. `labels` are by the name of what was judged, and `rows` by number."""

    text: str = ""
    labels: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    rows: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    # A file has views of every kind on a thing, so only its rows and counts can be checked.
    of_a_file: bool = False

    def bear_out(self, prose: str) -> bool:
        said, told = _plain(prose), _plain(self.text)
        statements = [own for own in _SENTENCE.findall(_unquoted(prose).casefold()) if not own.endswith("?")]
        return (
            _rows_in(prose) <= set(self.rows)
            and all(own in told for own in map(_plain, _QUOTE.findall(prose)) if own.count(" ") >= 2)
            and set(re.findall(r"\d{2,}", said)) <= set(re.findall(r"\d{2,}", told))  # it may count to nine itself
            and (not self.of_a_file or set(_COUNT.findall(said)) <= set(_COUNT.findall(told)))
            and all(
                self._holds(part) for own in statements for clause in _CLAUSE_END.split(own) for part in _parts(clause)
            )
        )

    def _holds(self, part: str) -> bool:
        claim = _CLAIM.search(part)
        if not claim:
            return True
        label, words = _SAYS[claim["word"]], content_words(_CLAIM.sub("", part))
        named = [self.rows[row] for row in _rows_in(part)]
        if not named and self.of_a_file:
            return True
        named = named or [labels for name, labels in self.labels.items() if words & content_words(name)]
        if claim["denied"]:
            return all(labels != {label} for labels in named)
        if named:
            return all(label in labels for labels in named)
        return (not words or bool(words & _NO_ONE_THING)) and any(label in own for own in self.labels.values())


def _parts(clause: str) -> list[str]:
    """One for each claim. A piece with no claim of its own goes with the next that has one."""
    parts, waiting = [], ""
    for piece in re.split(r"(,| and )", clause):
        waiting += piece
        if _CLAIM.search(piece):
            parts.append(waiting)
            waiting = ""
    return parts


def _rows_in(text: str) -> set[int]:
    return {int(row[:12]) for rows in _ROWS.findall(text) for row in re.findall(r"\d+", rows)}


def _unquoted(prose: str) -> str:
    """A short quotation is a name. A longer one is the review's words, and no claim of the agent's."""
    return _QUOTE.sub(lambda quote: quote[1] if quote[1].count(" ") < 2 else "", prose)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text).replace("\\n", " ").casefold()))
