"""Rows from unlabelled reviews: the token encoder finds the targets, and a larger model labels them."""

from collections.abc import Collection, Iterable
from itertools import batched
from pathlib import Path

from hintsight.analyzer import Analyzer
from hintsight.corpora.rows import Row
from hintsight.errors import InputError, ModelError
from hintsight.findings import POLARITIES
from hintsight.progress import notify, progress
from hintsight.tables import read_table
from hintsight.text.normalise import fingerprint
from hintsight.text.spans import split_sentences
from hintsight.training.mix import Mix

_TEACHER = "local-large"
_SURE_ENOUGH = 0.6
_SENTENCE_WORDS = range(4, 46)
_SENTENCES_AT_ONCE = 128


def with_distilled(mix: Mix, file: Path, tests: set[str], device: str) -> Mix:
    """No sentence of `tests`, or of the mix's dev rows, is learnt from."""
    table, teacher = read_table(file), Analyzer(_TEACHER, "direct", fallback=False, device=device)
    notify(table.describe())
    barred = tests | {fingerprint(sentence) for row in mix.dev for sentence in _sentences(row.text)}
    return mix.around(labelled_by(teacher, map(table.text, table.records), barred))


def labelled_by(teacher: Analyzer, reviews: Iterable[str], barred: Collection[str]) -> list[Row]:
    """A row for each target that the teacher is sure of. `barred` are the fingerprints of sentences to leave out."""
    sentences = {
        key: sentence
        for review in reviews
        for sentence in _sentences(review)
        if len(sentence.split()) in _SENTENCE_WORDS and (key := fingerprint(sentence)) not in barred
    }
    rows = []
    with progress("Labelling", len(sentences)) as advance:
        for batch in batched(sentences.values(), _SENTENCES_AT_ONCE):
            tasks = [task for task in teacher.tasks_of(batch) if task.target]
            for task, finding in zip(tasks, teacher.judge(tasks), strict=True):
                if finding.status == "failed":
                    raise ModelError(f"{teacher.model_name} could not label the reviews: {finding.reason}")
                if finding.polarity in POLARITIES and (finding.confidence or 0) >= _SURE_ENOUGH:
                    rows.append(Row(task.review, task.target, task.start, finding.polarity, finding.implicit))
            advance(len(batch))
    if not rows:
        raise InputError("No target in the unlabelled reviews could be labelled. Give more reviews, in English.")
    return rows


def _sentences(review: str) -> list[str]:
    return [review[span.start : span.end] for span in split_sentences(review)]
