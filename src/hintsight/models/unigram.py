"""A large Unigram vocabulary, from which each text gets a tokenizer of just the pieces that occur in it.

XLM-R's whole tokenizer takes two seconds and 400 MB to build. A text's own cuts it the same way, in a millisecond.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from tokenizers.models import Unigram

from hintsight.models.weights import read_config, reading_model

_FILE = "tokenizer.json"


class UnigramVocabulary:
    def __init__(self, spec: dict[str, Any]) -> None:
        pieces, self._unknown = spec["model"]["vocab"], spec["model"]["unk_id"]
        self._ids = {piece: number for number, (piece, _) in enumerate(pieces)}
        self._scores: list[float] = [score for _, score in pieces]
        self._longest = max(map(len, self._ids))
        # The rarest piece sets the price of an unknown character.
        self._always = [pieces[self._unknown][0], pieces[self._scores.index(min(self._scores))][0]]
        empty = {"added_tokens": [], "model": {"type": "Unigram", "unk_id": 0, "vocab": [pieces[self._unknown]]}}
        self._stages = Tokenizer.from_str(json.dumps(spec | empty))

    def tokenizer_for(self, text: str) -> Tokenizer:
        """Its own ids mean nothing: give its tokens to `ids_of`."""
        stages = self._stages
        words = {word for word, _ in stages.pre_tokenizer.pre_tokenize_str(stages.normalizer.normalize_str(text))}
        sizes = range(1, self._longest + 1)
        parts = {word[at : at + size] for word in words for size in sizes for at in range(len(word) - size + 1)}
        pieces = [*self._always, *(part for part in parts if part in self._ids and part not in self._always)]
        tokenizer = Tokenizer(Unigram([(piece, self._scores[self._ids[piece]]) for piece in pieces], 0, False))
        for stage in ("normalizer", "pre_tokenizer", "post_processor"):
            setattr(tokenizer, stage, getattr(stages, stage))
        return tokenizer

    def ids_of(self, tokens: Iterable[str]) -> list[int]:
        return [self._ids.get(token, self._unknown) for token in tokens]


def read_unigram(folder: Path) -> UnigramVocabulary | None:
    """None for any tokenizer that is not built as XLM-R's is."""
    spec = read_config(folder, _FILE) if (folder / _FILE).exists() else {}
    with reading_model(folder / _FILE, Exception):  # the library raises nothing narrower
        model = spec.get("model", {})
        plain = model.get("unk_id") is not None and not model.get("byte_fallback")
        staged = all(map(spec.get, ("normalizer", "pre_tokenizer", "post_processor")))
        fits = plain and staged and all(token["special"] for token in spec["added_tokens"])
        return UnigramVocabulary(spec) if fits else None
