"""Grouping targets and aspects into themes by their meaning, and the file in which a user renames them."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Self

import numpy as np
import tomlkit
from pydantic import BaseModel, ValidationError

from hintsight.bulk.ledger import Fields
from hintsight.errors import InputError, ModelError
from hintsight.files import replacing
from hintsight.models.embedder import load_sentence_embedder
from hintsight.models.weights import plain_weights
from hintsight.progress import notify
from hintsight.settings import load_settings
from hintsight.tables.reading import naming, read_text

OVERALL = "overall"
OTHER = "other"
FORMAT = 1
# Aspects that say no more than that the writer liked the thing or did not.
_VAGUE = re.compile(r"overall.*|general.*|satisfaction|recommendation|appeal|experience|none|")
# The least cosine similarity between a term and the one that it joins.
_ALIKE = 0.55
_MOST_NEW_THEMES = 500
_TERMS_AT_ONCE = 1024


class _ThemeFile(BaseModel):
    format: int = FORMAT
    themes: dict[str, list[str]]


def fetch_theme_model() -> None:
    """Before a long run, and not at its end. Themes that are all known need no model, so the run may go on."""
    try:
        plain_weights(load_settings().sentence_model)
    except ModelError as error:
        notify(f"New themes cannot be found yet, though the findings will be stored. {error}")


def term_of(finding: Fields) -> str:
    term = _spelling(finding["target"] or finding["aspect"] or "")
    return OVERALL if not finding["target"] and _VAGUE.fullmatch(term) else term


@dataclass
class ThemeBook:
    _themes: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        with naming(path):
            try:
                saved = _ThemeFile(**tomllib.loads(read_text(path)))
            except (tomllib.TOMLDecodeError, ValidationError) as error:
                cause = "its shape is wrong" if isinstance(error, ValidationError) else error
                raise InputError(
                    f'This is no theme file ({cause}). Under [themes], write: "name" = ["term", "term"]'
                ) from None
            if saved.format > FORMAT:
                raise InputError("This was written by a newer Hintsight. Upgrade Hintsight to use it.")
            themes: dict[str, str] = {}
            for name, term in ((name, _spelling(term)) for name, terms in saved.themes.items() for term in terms):
                if themes.setdefault(term, name) != name:
                    raise InputError(f"{term!r} is under both {themes[term]!r} and {name!r}. Keep it under one.")
        return cls({_spelling(name): name for name in saved.themes} | themes)

    def write(self, path: Path) -> None:
        grouped = defaultdict(list)
        for term, theme in self._themes.items():
            grouped[theme].append(term)
        with replacing(path) as scratch:
            scratch.write_text(tomlkit.dumps(_ThemeFile(themes=grouped).model_dump()), encoding="utf-8")

    def theme_of(self, term: str) -> str:
        return self._themes[term]

    def learn(self, counts: Counter[str], topics: Sequence[str] = ()) -> None:
        """Known terms stay where they are. New ones, commonest first, join the nearest leading term or lead a theme."""
        for term in (OVERALL, *map(_spelling, topics)):
            self._themes.setdefault(term, term)
        new = [term for term, _ in counts.most_common() if term not in self._themes]
        if not new:
            return
        embedder, leaders = load_sentence_embedder(), list(self._themes)
        known = embedder.embed(leaders)
        known[[term == OVERALL or self._themes[term] == OTHER for term in leaders]] = 0  # these attract nothing
        vectors = np.vstack([known, np.zeros((_MOST_NEW_THEMES, known.shape[1]), known.dtype)])
        for batch in batched(new, _TERMS_AT_ONCE):
            for term, vector in zip(batch, embedder.embed(batch), strict=True):
                likeness = vectors[: len(leaders)] @ vector
                if likeness.max() >= _ALIKE:
                    self._themes[term] = self._themes[leaders[likeness.argmax()]]
                elif len(leaders) < len(vectors):
                    self._themes[term], vectors[len(leaders)] = term, vector
                    leaders.append(term)
                else:
                    self._themes[term] = OTHER


def _spelling(term: str) -> str:
    return " ".join(term.casefold().split())
