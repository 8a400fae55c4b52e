"""The vectors that stand for a target: its words', and one for what its passage is about."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hintsight.models.encoder import Reading
from hintsight.text.spans import Span, find_mentions

_PASSAGE_CHARACTERS = 200
_MOST_WORDS = 8
# More than the encoder reads at once.
_OPENING_CHARACTERS = 1000


class Place(NamedTuple):
    """With no target, the whole review or one `sentence` of it."""

    review: str
    target: str | None
    start: int | None
    sentence: Span | None = None

    @property
    def spans(self) -> list[Span]:
        """None for a topic that the review does not name."""
        if self.target:
            return find_mentions(self.review, self.target, self.start)
        return [self.sentence or Span(0, len(self.review))]

    @property
    def passage(self) -> str:
        start, end = self.spans[0] if self.spans else (0, _PASSAGE_CHARACTERS)
        margin = _PASSAGE_CHARACTERS if self.target else 0
        return self.review[max(start - margin, 0) : end + margin]


def word_vectors(read: Callable[[Sequence[str]], list[Reading]], places: Sequence[Place]) -> list[np.ndarray]:
    """A topic that the review does not name is written in front of it, so that it has words to embed."""
    spelt = [
        (own.review, spans)
        if (spans := own.spans)
        else (f"{own.target}: {own.review[:_OPENING_CHARACTERS]}", [Span(0, len(own.target or ""))])
        for own in places
    ]
    texts = list(dict.fromkeys(text for text, _ in spelt))
    readings = dict(zip(texts, read(texts), strict=True))
    found = [readings[text].of(spans) for text, spans in spelt]
    return [own if 0 < len(own) <= _MOST_WORDS else own.sum(0, keepdims=True) / max(len(own), 1) for own in found]
