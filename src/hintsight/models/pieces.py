"""Cutting a text of any length into pieces that an encoder takes, and finding its words among their tokens."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from hintsight.models.unigram import read_unigram
from hintsight.models.weights import Weights
from hintsight.text.spans import Span, is_inside_word, split_sentences
from hintsight.text.windows import windows_across

_CHARACTERS = 450
_MOST_TOKENS = 500
# A tokenizer drops these, and can then be one out in its offsets.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufeff]")


class Piece(NamedTuple):
    """`words` index the whole text. `firsts` holds the place of each word's first token in `ids`."""

    ids: list[int]
    words: list[Span]
    firsts: list[int]


class Cutter:
    def __init__(self, weights: Weights) -> None:
        self._unigram = read_unigram(weights.base)
        self._whole = None if self._unigram else _prepared(weights.tokenizer())

    def cut(self, text: str) -> list[Piece]:
        pieces = []
        for window in windows_across(split_sentences(text), _CHARACTERS):
            shift, part = window[0].start, _INVISIBLE.sub(" ", text[window[0].start : window[-1].end])
            shouted = part.isupper() and len(part.lower()) == len(part)
            for ids, offsets in self._encode(part.lower() if shouted else part):
                words, firsts = _words(text, [Span(start + shift, end + shift) for start, end in offsets])
                pieces += [Piece(ids, words, firsts)] if words else []
        return pieces

    def _encode(self, part: str) -> Iterator[tuple[list[int], list[tuple[int, int]]]]:
        unigram = self._unigram
        tokenizer: Any = _prepared(unigram.tokenizer_for(part)) if unigram else self._whole
        first = tokenizer.encode(part)
        for own in (first, *first.overflowing):
            yield unigram.ids_of(own.tokens) if unigram else own.ids, own.offsets


def _prepared(tokenizer: Tokenizer) -> Tokenizer:
    tokenizer.enable_truncation(_MOST_TOKENS)  # what is cut off comes back as further pieces
    tokenizer.encode_special_tokens = True
    return tokenizer


def _words(text: str, tokens: list[Span]) -> tuple[list[Span], list[int]]:
    words: list[Span] = []
    firsts = []
    for place, (start, end) in enumerate(tokens):
        start = end - len(text[start:end].lstrip())
        if start == end:
            continue
        if words and (start < words[-1].end or (start == words[-1].end and is_inside_word(text, start))):
            words[-1] = Span(words[-1].start, max(end, words[-1].end))
        else:
            words.append(Span(start, end))
            firsts.append(place)
    return words, firsts
