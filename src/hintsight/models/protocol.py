"""All that a method knows of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from hintsight.findings import Ballot, Usage
from hintsight.models.manifest import AepOptions
from hintsight_prompts import PromptSet


@dataclass(frozen=True)
class Generation:
    """The answers decoded for one prompt. A ballot's score is its log probability, where the model gives one."""

    ballots: list[Ballot]
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class LabelQuery:
    """`task` names the prompt's template. `vote` tells apart repeats of one prompt that are separate votes."""

    prompt: str
    labels: tuple[str, ...]
    task: str
    vote: int = 0


@dataclass(frozen=True)
class Verdict:
    """A label, or the error that stands in its place. `probabilities` is empty if the model gave none."""

    label: str | None
    probabilities: Mapping[str, float] = field(default_factory=dict)
    implicit: bool | None = None
    reply: str | None = None
    error: str | None = None
    usage: Usage = field(default_factory=Usage)

    def support(self, label: str) -> float:
        return self.probabilities.get(label, float(label == self.label))


class Model(Protocol):
    name: str
    revision: str
    prompts: PromptSet
    english_only: bool
    remote: bool
    # How many characters of a review go into one prompt: about a target, and about the review as a whole.
    target_window: int
    review_window: int

    def clean(self, text: str) -> str:
        """The form of a user's text that is safe to put into a prompt."""
        ...

    def generate(self, prompts: Sequence[str], count: int, max_tokens: int) -> list[Generation]: ...

    def classify(self, queries: Sequence[LabelQuery]) -> list[Verdict]: ...


class AepModel(Model, Protocol):
    """`generate` is the prompt generation model, and `classify` the sentiment classification model."""

    options: AepOptions

    def embed(self, prompts: Sequence[str]) -> np.ndarray: ...
