"""Scores, their intervals, and paired tests."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn import metrics
from sklearn.utils.class_weight import compute_sample_weight

# What a failed, unreadable or missing answer, or one outside the label set, is scored as. It is always wrong.
NO_ANSWER = "no answer"
RESAMPLES = 2000
_BINS = 10


class Answer(NamedTuple):
    """Answers about one `sentence` are not independent, so they are resampled together."""

    sentence: str
    gold: str
    predicted: str | None
    confidence: float | None = None


class Bin(NamedTuple):
    confidence: float
    accuracy: float
    share: float


@dataclass(frozen=True)
class Sheet:
    """Answers to score. With `balanced`, each gold class weighs the same, as if resampled to equal sizes."""

    answers: Sequence[Answer]
    labels: Sequence[str]
    balanced: bool = False

    def scores(self) -> dict[str, Any]:
        gold, predicted = self._gold(), self._predicted()
        options = {"labels": list(self.labels), "sample_weight": self._weights(), "zero_division": np.nan}
        scores = metrics.precision_recall_fscore_support(gold, predicted, average=None, **options)
        per_class = zip(self.labels, *scores, strict=True)
        confusion = metrics.confusion_matrix(gold, predicted, labels=[*self.labels, NO_ANSWER])[:-1]
        bins, counts = self.reliability(), self._counts_by_sentence()
        return {
            "n": len(gold),
            "accuracy": metrics.accuracy_score(gold, predicted, sample_weight=self._weights()),
            "accuracy_interval": _interval(len(counts), partial(_resampled, _accuracy, counts)),
            "macro_f1": metrics.f1_score(gold, predicted, average="macro", **options),
            "macro_f1_interval": _interval(len(counts), partial(_resampled, _macro_f1, counts)),
            "classes": {
                label: {
                    "precision": _known(precision),
                    "recall": _known(recall),
                    "f1": _known(f1),
                    "n": gold.count(label),
                }
                for label, precision, recall, f1, _ in per_class
            },
            "confusion": {"gold": self.labels, "predicted": [*self.labels, NO_ANSWER], "counts": confusion.tolist()},
            "calibration_error": sum(b.share * abs(b.accuracy - b.confidence) for b in bins) if bins else None,
            "reliability": [b._asdict() for b in bins],
            "majority": self._majority(options),
        }

    def macro_f1(self) -> float:
        return float(_macro_f1(self._counts_by_sentence().sum(axis=0)))

    def reliability(self) -> list[Bin]:
        """Ten bins of equal width, over the answers that have a confidence."""
        rated = [
            (answer.confidence, answer.gold == answer.predicted, weight)
            for answer, weight in zip(self.answers, self._weights(), strict=True)
            if answer.confidence is not None
        ]
        if not rated:
            return []
        confidence, right, weight = np.array(rated).T
        sums = stats.binned_statistic(confidence, [confidence * weight, right * weight, weight], "sum", _BINS, (0, 1))
        return [Bin(sure / size, hits / size, size / weight.sum()) for sure, hits, size in sums.statistic.T if size]

    def against(self, other: Sheet) -> dict[str, Any]:
        """Our macro-F1 less the other's, on the same rows. The test swaps the runs' answers by sentence."""
        counts = np.concatenate([self._counts_by_sentence(), other._counts_by_sentence()])
        size = len(counts) // 2

        def gain(ours: np.ndarray, theirs: np.ndarray, axis: int = -1) -> np.ndarray:
            return _resampled(_macro_f1, counts, ours) - _resampled(_macro_f1, counts, theirs)

        pair = np.arange(size), np.arange(size) + size
        options = {"permutation_type": "samples", "vectorized": True, "n_resamples": RESAMPLES, "batch": 50, "rng": 0}
        return {
            "difference": float(gain(*pair)),
            "interval": _interval(size, lambda drawn, axis: gain(drawn, drawn + size)),
            "p_value": float(stats.permutation_test(pair, gain, **options).pvalue) if size > 1 else 1.0,
        }

    def _gold(self) -> list[str]:
        return [answer.gold for answer in self.answers]

    def _predicted(self) -> list[str]:
        return [str(answer.predicted) if answer.predicted in self.labels else NO_ANSWER for answer in self.answers]

    def _weights(self) -> np.ndarray:
        return np.asarray(compute_sample_weight("balanced" if self.balanced else None, self._gold()))

    def _majority(self, options: dict[str, Any]) -> dict[str, Any]:
        gold = self._gold()
        label = max(self.labels, key=gold.count)
        always = [label] * len(gold)
        return {
            "label": label,
            "accuracy": metrics.accuracy_score(gold, always, sample_weight=self._weights()),
            "macro_f1": metrics.f1_score(gold, always, average="macro", **options),
        }

    def _counts_by_sentence(self) -> np.ndarray:
        """A confusion matrix for each sentence. Summing drawn ones is a thousand times quicker than scoring again."""
        _, sentences = np.unique(np.array([answer.sentence for answer in self.answers], object), return_inverse=True)
        columns = [*self.labels, NO_ANSWER]
        counts = np.zeros((sentences.max() + 1, len(self.labels), len(columns)))
        gold, predicted = (np.array(list(map(columns.index, labels))) for labels in (self._gold(), self._predicted()))
        np.add.at(counts, (sentences, gold, predicted), self._weights())
        return counts


def _resampled(score: Any, counts: np.ndarray, drawn: np.ndarray, axis: int = -1) -> np.ndarray:
    return np.asarray(score(counts[drawn.astype(int)].sum(axis=-3)))


def _accuracy(confusion: np.ndarray) -> np.ndarray:
    return np.asarray(confusion.trace(axis1=-2, axis2=-1) / confusion.sum(axis=(-2, -1)))


def _macro_f1(confusion: np.ndarray) -> np.ndarray:
    sizes = confusion.sum(axis=-1) + confusion.sum(axis=-2)[..., :-1]
    with np.errstate(invalid="ignore"):  # a class that is neither gold nor predicted is left out of the mean
        return np.asarray(np.nanmean(2 * confusion.diagonal(axis1=-2, axis2=-1) / sizes, axis=-1))


def _interval(sentences: int, statistic: Any) -> list[float] | None:
    if sentences < 2:
        return None
    options = {"vectorized": True, "n_resamples": RESAMPLES, "batch": 50, "method": "percentile", "rng": 0}
    return [float(end) for end in stats.bootstrap((np.arange(sentences),), statistic, **options).confidence_interval]


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def match_scores(gold: Sequence[Set[Any]], found: Sequence[Set[Any]]) -> dict[str, Any]:
    """Precision, recall and F1 of exact matches, with a set of each for every text."""
    counts = np.array([(len(own & other), len(own), len(other)) for own, other in zip(gold, found, strict=True)])

    def f1(drawn: np.ndarray, axis: int = -1) -> np.ndarray:
        totals = counts[drawn.astype(int)].sum(axis=-2)
        return np.asarray(2 * totals[..., 0] / totals[..., 1:].sum(axis=-1).clip(min=1))

    hits, wanted, given = counts.sum(axis=0).tolist()
    return {
        "n": wanted,
        "precision": hits / max(given, 1),
        "recall": hits / max(wanted, 1),
        "f1": float(f1(np.arange(len(counts)))),
        "f1_interval": _interval(len(counts), f1),
    }
