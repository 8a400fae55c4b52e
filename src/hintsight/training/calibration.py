"""Fitting label probabilities to dev rows, so that a confidence of 0.8 is right four times in five."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import batched

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hintsight.corpora.rows import Row
from hintsight.findings import ABSENT, POLARITIES
from hintsight.methods.chains import run_chain
from hintsight.methods.steps import Case, answer_step
from hintsight.models.local import LocalModel
from hintsight.models.manifest import Calibration
from hintsight.progress import progress
from hintsight.training.lessons import question_for

_LABELS = (*POLARITIES, ABSENT)
# Pulls the fit towards no change, as strongly as a handful of rows would. It matters for small dev splits.
_CAUTION = 5.0
# One row of a rare class must not decide the fit.
_HEAVIEST_ROW = 3.0
_ROWS_AT_ONCE = 256
_UNANSWERED = {"aspect": "", "opinion": ""}


def calibrate(model: LocalModel, rows: Sequence[Row]) -> dict[str, Calibration]:
    """`model` must be uncalibrated. The last hop is fitted under the model's own answers to the first two."""
    hops = answer_step(model, "aspect", "aspect", 1) | answer_step(model, "opinion", "opinion", 1)
    tasks = ("direct", "polarity")
    scores: dict[str, list[Mapping[str, float]]] = {task: [] for task in tasks}
    with progress("Calibrating", len(rows)) as advance:
        for batch in batched(rows, _ROWS_AT_ONCE):
            cases = run_chain(hops, [Case(question_for(model, row)) for row in batch])
            for task in tasks:
                queries = [own.question.query(model, task, 0, **_UNANSWERED | own.answers) for own in cases]
                scores[task] += [verdict.probabilities for verdict in model.classify(queries)]
            advance(len(batch))
    fitted = {task: fit_calibration(own, [row.label for row in rows]) for task, own in scores.items()}
    return fitted | {"conclusion": fitted["polarity"]}


def fit_calibration(probabilities: Sequence[Mapping[str, float]], gold: Sequence[str]) -> Calibration:
    """Each polarity weighs the same, since the share of each differs by domain and is not known in advance."""
    offered = np.array([[label in row for label in _LABELS] for row in probabilities])
    scores = np.log([[max(row.get(label, 1.0), 1e-12) for label in _LABELS] for row in probabilities])
    answers = [_LABELS.index(label) for label in gold]
    counts = Counter(gold)
    weights = np.array([1.0 if label == ABSENT else len(gold) / len(POLARITIES) / counts[label] for label in gold])
    weights = weights.clip(max=_HEAVIEST_ROW)

    def loss(parameters: np.ndarray) -> float:
        logits = np.where(offered, scores * np.exp(parameters[0]) + parameters[1:], -1e9)
        return -weights @ log_softmax(logits, axis=1)[range(len(gold)), answers] + _CAUTION * parameters @ parameters

    log_scale, *bias = minimize(loss, np.zeros(1 + len(_LABELS))).x.tolist()
    return Calibration(
        scale=round(float(np.exp(log_scale)), 4),
        bias={label: round(value, 4) for label, value in zip(_LABELS, bias, strict=True)},
    )
