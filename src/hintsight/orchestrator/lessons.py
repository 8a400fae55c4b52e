"""A set of taught examples at work: correcting findings, and judging by itself."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from hintsight.corpora.taught import places_of
from hintsight.errors import InputError
from hintsight.findings import POLARITIES, Finding, Neighbour
from hintsight.methods.fewshot.advice import Advice, Adviser, Points
from hintsight.methods.fewshot.nearest import Nearest, word_labels
from hintsight.methods.fewshot.support import Place
from hintsight.models.embedder import Embedder, unit
from hintsight.models.encoder import TokenEncoder
from hintsight.orchestrator.reading import Reader
from hintsight.orchestrator.tasks import UNSURE_BELOW, Task, failure_of
from hintsight.store.examples import Example, review_key
from hintsight.text.language import is_foreign
from hintsight.text.spans import Span, find_mentions
from hintsight.text.words import content_words, is_negated

_SHOWN = 3
# The share of the encoder, as the examples correct it, beside a local model in the set's own domain.
_POOLED_SHARE = 0.5
# A near twin's label outweighs the surest model, but is not certain as the taught review's own is.
_TWIN_SHARE = 0.8
_UNSTATED_CONFIDENCE = 0.8


class Embedded(NamedTuple):
    example: Example
    topic: np.ndarray
    words: np.ndarray
    target: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, example: Example, topic: np.ndarray, words: np.ndarray, encoder: TokenEncoder) -> Self:
        exact = words.astype(np.float32)
        own = _encoders_view(encoder, Place(example.text, example.target, example.start), exact)
        error = (
            np.zeros(len(POLARITIES))
            if own is None
            else np.array([label == example.label for label in POLARITIES]) - own
        )
        return cls(example, topic, words, unit(exact.mean(axis=0)), error)


class Counsel(NamedTuple):
    """About one task. `taught` is an example for this very place, and `encoder` its corrected probabilities."""

    neighbours: list[Neighbour]
    taught: Example | None
    twin: tuple[str, float] | None
    kinship: float
    encoder: np.ndarray | None


@dataclass
class Lessons:
    name: str
    embedded: Sequence[Embedded]
    encoder: TokenEncoder
    embedder: Embedder
    _nearest: dict[tuple[str, bool], Nearest] = field(default_factory=dict)

    def without(self, reviews: Collection[str]) -> Self:
        keys = set(map(review_key, reviews))
        kept = [own for own in self.embedded if review_key(own.example.text) not in keys]
        return replace(self, embedded=kept, _nearest={})

    def counsel(self, reader: Reader, tasks: Sequence[Task]) -> list[Counsel]:
        words = reader.words(tasks)
        topics = self.embedder.embed([task.place.passage for task in tasks])
        advice = self._adviser.advise(Points(topics, unit(np.array([own.mean(axis=0) for own in words]))))
        return list(map(self._counsel, tasks, words, advice, strict=True))

    def apply(self, reader: Reader, task: Task, finding: Finding, counsel: Counsel, pool: bool) -> Finding:
        """Unless it may `pool`, only an example for this place, or a near twin of it, changes the finding."""
        chances = dict(finding.probabilities or ({finding.label: _UNSTATED_CONFIDENCE} if finding.label else {}))
        before = dict(chances)
        if counsel.encoder is not None and (pool and chances if finding.label else counsel.kinship == 1):
            share = counsel.kinship * _POOLED_SHARE if chances else 1
            for label, chance in zip(POLARITIES, counsel.encoder.tolist(), strict=True):
                chances[label] = max((1 - share) * chances.get(label, 0) + share * chance, 0)
        if follow := (counsel.taught.label, 1.0) if counsel.taught else counsel.twin:
            taught, share = follow
            chances = {own: (1 - share) * chances.get(own, 0) + share * (own == taught) for own in (*chances, taught)}
        finding = finding.changed(examples=counsel.neighbours)
        decided = reader.finding(task, "examples", chances) if chances != before else None
        if not decided:
            return finding
        if decided.label == finding.label:
            # Doubt that did not come from a low confidence stays, unless this very case was taught.
            split = finding.unsure and (finding.split or (finding.confidence or 0) >= UNSURE_BELOW)
            unsure = decided.unsure or bool(split and not counsel.taught)
            return finding.changed(confidence=decided.confidence, probabilities=decided.probabilities, unsure=unsure)
        why = "has this very case" if counsel.taught else "has similar cases"
        earlier = failure_of(finding) or finding.fallback
        return decided.changed(
            fallback=f"{earlier or ''} The example set {self.name!r} {why}.".strip(),
            implicit=finding.implicit if decided.polarity else None,
            aspect=finding.aspect if decided.polarity else None,
            second_opinion=finding.changed(examples=[]) if finding.label else None,
            **{name: getattr(finding, name) for name in ("examples", "usage", "provisional")},
        )

    def judge(self, reader: Reader, method: str, tasks: Sequence[Task]) -> list[Finding]:
        """By `protonet` or `nnshot`."""
        if (method, False) not in self._nearest:
            labels = [own.example.label for own in self.embedded for _ in own.words]
            if len({*labels} & {*reader.labels}) < 2:
                raise InputError(f"{method} needs examples of two polarities or more. Teach {self.name!r} another.")
            self._nearest[method, False] = Nearest.of(method, np.vstack([own.words for own in self.embedded]), labels)
        judged = zip(tasks, self._nearest[method, False].judge(reader.words(tasks)), strict=True)
        return [found for task, chances in judged if (found := reader.finding(task, method, chances))]

    def tagger(self, method: str) -> Nearest:
        """Every word of the examples supports it. One that is in no taught target stands for "no target"."""
        if (method, True) not in self._nearest:
            tags: dict[str, list[tuple[Span, str]]] = defaultdict(list)
            for own in (own.example for own in self.embedded if own.example.target):
                tags[own.text] += [(span, own.label) for span in Place(own.text, own.target, own.start).spans]
            if not any(tags.values()):
                raise InputError(f"No example of {self.name!r} names a target. Give targets, or pass --whole-review.")
            readings = self.encoder.read(list(tags))
            labels = [label for own in readings for label in word_labels(own.words, tags[own.text])]
            self._nearest[method, True] = Nearest.of(method, np.vstack([own.vectors for own in readings]), labels)
        return self._nearest[method, True]

    def with_taught_targets(self, text: str, found: Sequence[Span]) -> list[Span]:
        """A target that was taught for this very review is found in it, in place of any that overlap it."""
        examples = self._by_review.get(review_key(text), [])
        taught = {span for own in examples if own.target for span in find_mentions(text, own.target)}
        return sorted(taught.union(span for span in found if not any(map(span.overlaps, taught))))

    def with_taught_whole(self, group: list[Task]) -> list[Task]:
        """A review that was taught as a whole is judged as a whole too."""
        text = group[0].review
        covered = any(not task.target and task.place.passage.strip() == text.strip() for task in group)
        taught = any(not own.target for own in self._by_review.get(review_key(text), []))
        return [*group, Task(text)] if taught and not covered else group

    def _counsel(self, task: Task, words: np.ndarray, advice: Advice) -> Counsel:
        near = [self.embedded[row].example for row in advice.rows]
        sentence = task.review[slice(*task.sentence)] if task.sentence else None
        (mention, *whole), text = places_of(sentence or task.review, task.target, task.start), sentence or task.review
        # Asked about every mention at once, any of them counts. The latest correction wins.
        fitting = [
            own
            for own in self._by_review.get(review_key(text), [])
            if own.place in (mention, *whole) or own.place.startswith(f"{mention} #")
        ]
        taught = max(fitting, default=None)
        twins = [
            (example.label, _TWIN_SHARE * share)
            for example, share in zip(near, advice.twin.tolist(), strict=True)
            if share and _says_the_same(task.place, Place(example.text, example.target, example.start))
        ]
        shown = zip(near[:_SHOWN], advice.likeness.tolist(), strict=False) if advice.kinship or twins or taught else ()
        neighbours = [Neighbour(**own._asdict(), similarity=round(likeness, 3)) for own, likeness in shown]
        own = _encoders_view(self.encoder, task.place, words) if advice.kinship else None
        corrected = None if own is None else own + advice.correction / _POOLED_SHARE
        return Counsel(neighbours, taught, twins[0] if twins else None, advice.kinship, corrected)

    @cached_property
    def _adviser(self) -> Adviser:
        topics, targets, errors = (np.array([own[i] for own in self.embedded], np.float32) for i in (1, 3, 4))
        return Adviser(Points(topics, targets), errors)

    @cached_property
    def _by_review(self) -> dict[str, list[Example]]:
        grouped = defaultdict(list)
        for own in self.embedded:
            grouped[own.example.place.partition(" ")[0]].append(own.example)
        return grouped


def _encoders_view(encoder: TokenEncoder, place: Place, words: np.ndarray) -> np.ndarray | None:
    """None for a topic that the review does not name, which the encoder cannot judge."""
    chances = encoder.probabilities("label" if place.target else "view", words) if place.spans else {}
    return np.array(list(chances.values())) if tuple(chances) == POLARITIES else None


def _says_the_same(asked: Place, taught: Place) -> bool:
    """Embeddings hardly notice a negation, or which of two things in one review is meant."""
    if review_key(asked.review) == review_key(taught.review) and not asked.sentence:
        return False
    if is_foreign(asked.passage) and content_words(asked.passage) != content_words(taught.passage):
        return False  # its negations are not known
    same_target = content_words(asked.target or "") == content_words(taught.target or "")
    return same_target and is_negated(asked.passage) == is_negated(taught.passage)
