"""ProtoNet and NNShot: squared distances between word vectors of unit length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hintsight.models.embedder import unit
from hintsight.models.encoder import Reading, words_in
from hintsight.models.local import log_softmax
from hintsight.text.spans import Span

# The class of words that are in no target.
NO_TARGET = ""
# Distances lie between 0 and 4. This turns their differences into probabilities.
_SHARPNESS = 8.0
_WORDS_AT_ONCE = 256


@dataclass(frozen=True)
class Nearest:
    """For each label, the points that a word is compared with."""

    points: dict[str, np.ndarray]

    @classmethod
    def of(cls, method: str, vectors: np.ndarray, labels: Sequence[str]) -> Nearest:
        """`protonet` keeps each class's mean, and `nnshot` every support word."""
        vectors, classes = unit(vectors.astype(np.float32)), np.array(labels)
        groups = {label: vectors[classes == label] for label in sorted(set(labels))}
        return cls(
            {label: own.mean(0, keepdims=True) if method == "protonet" else own for label, own in groups.items()}
        )

    def distances(self, vectors: np.ndarray) -> np.ndarray:
        """Words by labels."""
        batches = np.split(unit(vectors), range(_WORDS_AT_ONCE, len(vectors), _WORDS_AT_ONCE))
        lengths = [np.einsum("ij,ij->i", own, own) for own in self.points.values()]
        pairs = list(zip(self.points.values(), lengths, strict=True))
        return np.hstack([[(1 + size - 2 * batch @ own.T).min(axis=1) for own, size in pairs] for batch in batches]).T

    def tag(self, vectors: np.ndarray) -> list[str]:
        labels = list(self.points)
        return [labels[index] for index in self.distances(vectors).argmin(axis=1)]

    def judge(self, targets: Sequence[np.ndarray]) -> list[dict[str, float]]:
        """Each label's probability, from the mean distance of each target's words."""
        ends = np.cumsum([len(words) for words in targets])
        means = np.array([own.mean(axis=0) for own in np.split(self.distances(np.vstack(targets)), ends[:-1])])
        return [dict(zip(self.points, own, strict=True)) for own in np.exp(log_softmax(-_SHARPNESS * means)).tolist()]

    def targets(self, reading: Reading) -> list[Span]:
        tags = np.array([NO_TARGET, *self.tag(reading.vectors)])
        return reading.joined(tags[1:] != NO_TARGET, tags[1:] != tags[:-1])


def word_labels(words: Sequence[Span], tags: Sequence[tuple[Span, str]]) -> list[str]:
    labels = [NO_TARGET] * len(words)
    for span, label in tags:
        for index in words_in(words, [span]):
            labels[index] = label
    return labels
