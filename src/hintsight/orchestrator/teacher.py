"""Keeping a named example set embedded, and up to date with the store."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import batched

import numpy as np

from hintsight.methods.fewshot.support import Place, word_vectors
from hintsight.models.embedder import Embedder
from hintsight.models.encoder import TokenEncoder
from hintsight.orchestrator.lessons import Embedded, Lessons
from hintsight.orchestrator.team import Team
from hintsight.progress import progress
from hintsight.store.examples import Example, ExampleStore

_AT_ONCE = 200


class Teacher:
    def __init__(self, store: ExampleStore, name: str, team: Team) -> None:
        store.revision(name)  # an unknown set is refused before any model loads
        self._store, self._name, self._team, self._lock = store, name, team, threading.Lock()
        self._embedded: dict[int, Embedded] = {}
        self._current: tuple[tuple[int, int], Lessons] | None = None

    def revision(self) -> tuple[int, int]:
        return self._store.revision(self._name)

    def examples(self) -> list[Example]:
        return self._store.examples(self._name)

    def lessons(self) -> Lessons:
        """Of the set as it is now. Only examples that are new to this encoder are embedded."""
        with self._lock:
            revision = self.revision()
            if not self._current or self._current[0] != revision:
                examples, encoder, embedder = self.examples(), self._team.encoder(), self._team.embedder()
                self._embed(examples, encoder, embedder)
                embedded = [self._embedded[own.id] for own in examples]
                self._current = revision, Lessons(self._name, embedded, encoder, embedder)
            return self._current[1]

    def _embed(self, examples: Sequence[Example], encoder: TokenEncoder, embedder: Embedder) -> None:
        key = f"{encoder.revision} {embedder.revision}"
        stored = self._store.vectors(self._name, key, after=max(self._embedded, default=0))
        new = [own for own in examples if own.id not in self._embedded and own.id not in stored]
        with progress("Embedding examples", len(new)) if len(new) > _AT_ONCE else nullcontext(int) as advance:
            for batch in batched(new, _AT_ONCE):
                places = [Place(own.text, own.target, own.start) for own in batch]
                pairs = zip(
                    embedder.embed([own.passage for own in places]), word_vectors(encoder.read, places), strict=True
                )
                numbers = [np.append(*pair).astype("<f2").tobytes() for pair in pairs]
                fresh = {own.id: blob for own, blob in zip(batch, numbers, strict=True)}
                self._store.put_vectors(key, fresh)
                stored |= fresh
                advance(len(batch))
        for example in (own for own in examples if own.id not in self._embedded):
            topic, words = np.split(np.frombuffer(stored[example.id], "<f2"), [embedder.width])
            self._embedded[example.id] = Embedded.of(example, topic, words.reshape(-1, encoder.width), encoder)
