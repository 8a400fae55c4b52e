"""One target, and the part of its review that a model is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from hintsight.findings import ABSENT, POLARITIES
from hintsight.models.protocol import LabelQuery, Model
from hintsight.text.spans import Span, find_mentions, split_sentences
from hintsight.text.windows import render, windows_across, windows_around


@dataclass(frozen=True)
class Question:
    review: str
    target: str | None
    mentions: Sequence[Span]
    window: Sequence[Span]
    labels: tuple[str, ...]
    passage: str
    subject: str
    # Taught examples, for a model that can learn from its prompt.
    preface: str = ""
    one_sentence: bool = False

    @property
    def window_text(self) -> str:
        return " ".join(self.review[start:end] for start, end in self.window)

    def prompt(self, model: Model, task: str, **answers: str) -> str:
        *others, last = (model.prompts.label_words[label] for label in self.labels)
        options = f"{', '.join(others)} or {last}"
        template = model.prompts.templates[task]
        subject = model.prompts.unnamed_target if self.one_sentence and task == "aspect" else self.subject
        return self.preface + template.format(review=self.passage, target=subject, options=options, **answers)

    def query(self, model: Model, task: str, vote: int = 0, **answers: str) -> LabelQuery:
        return LabelQuery(self.prompt(model, task, **answers), self.labels, task, vote)


def pose(
    model: Model,
    review: str,
    target: str | None,
    start: int | None = None,
    labels: Sequence[str] = POLARITIES,
    sentence: Span | None = None,
) -> list[Question]:
    """One question for each window that may bear on the target. A short review, or one `sentence` of it, gives one."""
    sentences = [sentence] if sentence else split_sentences(review)
    mentions = find_mentions(review, target, start) if target else []
    if mentions:
        windows = windows_around(sentences, mentions, model.target_window)
    else:
        windows = windows_across(sentences, model.target_window if target else model.review_window)
    offered = (*labels, ABSENT) if target and not mentions else tuple(labels)
    subject = model.prompts.whole_review
    if target:
        subject = model.prompts.named_target.format(target=" ".join(model.clean(target).split()))
    passages = [render(review, window, mentions, model.clean, model.prompts.mention) for window in windows]
    return [
        Question(review, target, mentions, window, offered, passage, subject, one_sentence=bool(sentence))
        for window, passage in zip(windows, passages, strict=True)
    ]
