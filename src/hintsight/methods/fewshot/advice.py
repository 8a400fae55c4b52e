"""What a set of examples has to say about a target. The constants were chosen on dev rows: see docs/method.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

# Cosine similarities between which each effect grows from nothing to all.
_SAME_DOMAIN = (0.25, 0.4)
_SAME_PASSAGE = (0.75, 0.85)
_SAME_TARGET = (0.8, 0.88)
_NEIGHBOURS = 60
_DOMAIN_WITNESSES = 3
_WIDTH = 0.4
_RIDGE = 2.0


class Points(NamedTuple):
    """A row for each target: what its passage is about, and the mean of its words. Both have unit length."""

    topics: np.ndarray
    targets: np.ndarray

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        return type(self)(self.topics[rows], self.targets[rows])


class Advice(NamedTuple):
    """`rows` are the nearest examples, with their `likeness`, and how nearly each is a `twin` that says the same.

    `kinship` is how surely the set is of this domain, from 0 to 1. `correction` adds to the label probabilities.
    """

    rows: np.ndarray
    likeness: np.ndarray
    twin: np.ndarray
    kinship: float
    correction: np.ndarray


@dataclass(frozen=True)
class Adviser:
    """`errors` has each example's label less the encoder's own probabilities, so only what surprises it teaches."""

    examples: Points
    errors: np.ndarray

    def advise(self, asked: Points) -> list[Advice]:
        topics, targets = asked.topics @ self.examples.topics.T, asked.targets @ self.examples.targets.T
        return list(map(self._advice, topics, targets, strict=True))

    def _advice(self, topic: np.ndarray, target: np.ndarray) -> Advice:
        likeness = _likeness(topic, target)
        rows = np.argpartition(-likeness, min(_NEIGHBOURS, len(topic)) - 1)[:_NEIGHBOURS]
        rows = rows[np.argsort(-likeness[rows], kind="stable")]
        near = self.examples.take(rows)
        # Kernel ridge regression, so that many examples of one kind do not count many times.
        among = _likeness(near.topics @ near.topics.T, near.targets @ near.targets.T) + _RIDGE * np.eye(len(rows))
        correction = likeness[rows] @ np.linalg.solve(among, self.errors[rows])
        witnesses = np.partition(topic, -min(_DOMAIN_WITNESSES, len(topic)))[-_DOMAIN_WITNESSES:]
        kinship = float(np.interp(witnesses.sum() / _DOMAIN_WITNESSES, _SAME_DOMAIN, (0, 1)))
        twin = np.interp(topic[rows], _SAME_PASSAGE, (0, 1)) * np.interp(target[rows], _SAME_TARGET, (0, 1))
        return Advice(rows, likeness[rows], twin, kinship, correction)


def _likeness(topic: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp((target - 1) / _WIDTH + topic - 1))
