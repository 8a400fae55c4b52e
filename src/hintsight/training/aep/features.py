"""Step 1: a target's related features, by pointwise mutual information within one domain."""

from collections import Counter
from collections.abc import Iterable

from hintsight.methods.aep.prompts import FEATURES, candidate_words
from hintsight.methods.question import Question


class Cooccurrence:
    def __init__(self, questions: Iterable[Question]) -> None:
        self._words: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        for question in questions:
            words = candidate_words(question)
            self._words.update(words)
            self._pairs.update((question.subject, word) for word in words)

    def features(self, question: Question) -> list[str]:
        """For one target, P(a, f) / P(f) ranks words as PMI does. Of equals, the nearer to the target wins."""
        words = candidate_words(question)
        return sorted(words, key=lambda word: -self._pairs[question.subject, word] / (self._words[word] or 1))[
            :FEATURES
        ]
