"""Finding targets and sentences. Offsets always index the review as it was given."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hintsight.errors import InputError

# Text without punctuation is cut into pieces of this length, so that a window can always be built.
LONGEST_SENTENCE = 400

_SENTENCE_END = re.compile(
    r"(?<!\bmr)(?<!\bmrs)(?<!\bms)(?<!\bdr)(?<!\bst)(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<![.!?…])"
    r"[.!?…]++[\"'”’)]*+(?=\s)|[。！？]+|\n",
    re.IGNORECASE,
)
# Scripts written without spaces have no word edges to respect.
# Compiled apart from the target, since this class takes milliseconds to compile.
_SPACED_LETTER = re.compile(r"[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
# "Don" is named in "Don's", but not in "Don't".
_NOT = re.compile(r"['’][tT]\b")


class Span(NamedTuple):
    start: int
    end: int

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end


def find_mentions(review: str, target: str, start: int | None = None) -> list[Span]:
    """Every place where the review names the target, in any letter case, or only the place at `start`."""
    words = re.compile(r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in target.split()), re.IGNORECASE)
    if start is None:
        return list(_whole_words(review, words))
    found = words.match(review, start) if 0 <= start < len(review) else None
    if found:
        return [Span(*found.span())]
    places = ", ".join(str(span.start) for span in find_mentions(review, target)[:5])
    fix = f"It starts at {places}." if places else "The review does not name it, so leave start out."
    raise InputError(f"The target {target!r} is not at start {start}. {fix}")


def _whole_words(review: str, words: re.Pattern[str]) -> Iterator[Span]:
    position = 0
    while found := words.search(review, position):
        start, end = found.span()
        if is_inside_word(review, start) or is_inside_word(review, end) or _NOT.match(review, end):
            position = start + 1
        else:
            yield Span(start, end)
            position = end


def is_inside_word(text: str, position: int) -> bool:
    pair = text[max(position - 1, 0) : position + 1]
    return len(pair) == 2 and all(_SPACED_LETTER.match(own) or _is_accent(own) for own in pair)


def _is_accent(character: str) -> bool:
    """The marks that end an emoji are none."""
    return unicodedata.category(character)[0] == "M" and character not in "\ufe0e\ufe0f\u20e3"


@lru_cache(maxsize=16)  # a long review is split once, not once for each of its targets
def split_sentences(review: str) -> list[Span]:
    """Spans that cover everything but the white space between them."""
    ends = [found.end() for found in _SENTENCE_END.finditer(review)]
    pairs = zip([0, *ends], [*ends, len(review)], strict=True)
    return [piece for start, end in pairs for piece in _pieces(review, start, end)]


def _pieces(review: str, start: int, end: int) -> Iterator[Span]:
    while start < end:
        cut = end
        if end - start > LONGEST_SENTENCE:
            limit = start + LONGEST_SENTENCE
            space = review.rfind(" ", start + LONGEST_SENTENCE // 2, limit)
            cut = space if space > 0 else limit
        piece = review[start:cut]
        if piece.strip():
            yield Span(cut - len(piece.lstrip()), start + len(piece.rstrip()))
        start = cut
