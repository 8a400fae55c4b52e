"""The token encoder's part: finding what a review talks about, and judging it without a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hintsight.errors import ModelError
from hintsight.findings import ABSENT, POLARITIES, Finding
from hintsight.methods.fewshot.support import word_vectors
from hintsight.models.encoder import Reading, TokenEncoder
from hintsight.orchestrator.tasks import Task, answer, place, unanswered
from hintsight.orchestrator.team import Lazy
from hintsight.text.spans import Span, split_sentences

# How sure the encoder must be that a sentence with no target holds a view. It is low, since the encoder
# often doubts a view that is only implied, and a sentence that proves neutral is dropped anyway.
_HOLDS_A_VIEW = 0.25


@dataclass
class Reader:
    """For one batch. It reads each text once, whatever is asked about it."""

    encoder: Lazy[TokenEncoder]
    labels: tuple[str, ...]
    _readings: dict[str, Reading] = field(default_factory=dict)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        if unread := [text for text in dict.fromkeys(texts) if text not in self._readings]:
            self._readings |= zip(unread, self.encoder(patient=False).read(unread), strict=True)
        return [self._readings[text] for text in texts]

    def words(self, tasks: Sequence[Task]) -> list[np.ndarray]:
        return word_vectors(self.read, [task.place for task in tasks])

    def discover(self, texts: Sequence[str], targets: Sequence[Sequence[Span]]) -> list[list[Task]]:
        """Each text's targets, and its sentences that have a view but no target. With neither, the whole review."""
        nameless = list(map(_sentences_without, texts, targets, strict=True))
        # Each is read alone: beside a sentence with a target, the encoder takes it for background.
        alone = iter(self.read([text[slice(*span)] for text, own in zip(texts, nameless, strict=True) for span in own]))
        groups = []
        for text, named, sentences in zip(texts, targets, nameless, strict=True):
            found = {span: Task(text, text[slice(*span)], span.start, discovered=True) for span in named}
            found |= {span: Task(text, sentence=span) for span in sentences if self._holds_a_view(next(alone))}
            groups.append([found[span] for span in sorted(found)] or [Task(text)])
        return groups

    def _holds_a_view(self, sentence: Reading) -> bool:
        chances = self.encoder().probabilities("view", sentence.vectors)
        return chances.get("positive", 0) + chances.get("negative", 0) >= _HOLDS_A_VIEW

    def __call__(self, tasks: Sequence[Task]) -> list[Finding]:
        """The method `tagger`: the labels that the encoder was trained to give."""
        encoder = self.encoder(patient=False)
        if encoder.labels != POLARITIES:
            raise ModelError(f"{encoder.name} has its own labels, not polarities. Use it with protonet or nnshot.")
        findings = []
        for task, words in zip(tasks, self.words(tasks), strict=True):
            chances = encoder.probabilities("label" if task.target else "view", words) if task.place.spans else {}
            if finding := self.finding(task, "tagger", chances):
                findings.append(finding.changed(implicit=encoder.is_implicit(words)))
            else:
                reason = "The token encoder judges only words that are in the review. Use a language model."
                findings.append(unanswered(task, "unreadable", "tagger", encoder.name, reason))
        return findings

    def finding(self, task: Task, method: str, chances: Mapping[str, float]) -> Finding | None:
        """None if no label that is on offer has a chance. The evidence is the sentence that names the target."""
        mentions, sentences = task.mentions, split_sentences(task.review)
        labels = (*self.labels, ABSENT) if task.target and not mentions else self.labels
        if not (total := sum(chances.get(label, 0) for label in labels)):
            return None
        offered = {label: chances.get(label, 0) / total for label in labels}
        cited = (
            [task.sentence] if task.sentence else [own for own in sentences if mentions and own.overlaps(mentions[0])]
        )
        evidence = Span((cited or sentences)[0].start, (cited or sentences)[-1].end)
        fields = answer(task.review, max(offered, key=offered.__getitem__), offered, evidence)
        return Finding(**place(task.target, mentions), **fields, method=method, model=self.encoder.name)


def _sentences_without(text: str, targets: Sequence[Span]) -> list[Span]:
    named = np.zeros(len(text), bool)
    for start, end in targets:
        named[start:end] = True
    return [own for own in split_sentences(text) if not named[own.start : own.end].any()]
