"""What the operator configured. A visitor or a REST caller chooses only within it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any

from hintsight import Analyzer, InputError
from hintsight.models.guards import Budget
from hintsight.models.names import parse_model_name
from hintsight.orchestrator.tasks import Task
from hintsight.orchestrator.team import Shelf, method_for
from hintsight.reviews import ReviewLike

_REVIEWS_AT_ONCE = 32
_METHODS = ("thor", "direct", "auto", "cot")
_METHODS_OF_LOCAL = ("aep", "tagger")


@dataclass(frozen=True)
class Choice:
    model: str = "local"
    method: str = "thor"
    votes: int | None = None
    examples: str | None = None
    send_examples: bool = False

    @property
    def name(self) -> str:
        return f"{self.model} · {self.method}"


@dataclass(frozen=True)
class Offer:
    """`default` names the first of the `models`. The `budget` is for the server as a whole."""

    models: Sequence[str] = ("local",)
    default: Choice = field(default_factory=Choice)
    escalate_to: str | None = None
    fallback: bool = True
    discover: bool = True
    budget: Budget | None = None
    device: str = "auto"
    seed: int = 0
    data_dir: Path | None = None
    shelf: Shelf = field(default_factory=Shelf)

    def analyzer(self, choice: Choice, **options: Any) -> Analyzer:
        self._check(choice.model)
        own: dict[str, Any] = {"examples": choice.examples, "send_examples": choice.send_examples}
        own |= {"fallback": self.fallback, "discover": self.discover, "escalate_to": self._senior(choice)}
        own |= {"max_cost": self.budget, "device": self.device, "seed": self.seed, "shelf": self.shelf}
        return Analyzer(choice.model, choice.method, choice.votes, **own | options)

    def tasks_of(self, reviews: Sequence[ReviewLike]) -> list[Task]:
        """What every model would be asked about them. It needs no language model, so none can make it fail."""
        finder = Analyzer("local", "tagger", discover=self.discover, device=self.device, shelf=self.shelf)
        return [task for batch in batched(reviews, _REVIEWS_AT_ONCE) for task in finder.tasks_of(batch)]

    def remote(self, *choices: Choice) -> list[str]:
        """The models to which these would send text."""
        used = {model for own in choices for model in (self._check(own.model), self._senior(own)) if model}
        return sorted(filter(is_remote, used))

    def methods(self, model: str) -> list[str]:
        self._check(model)
        asked = [self.default.method] * (model == self.default.model)
        asked += [*_METHODS, *(_METHODS_OF_LOCAL if model == "local" else ())]
        return list(dict.fromkeys(method_for(model, method) for method in asked))

    def contenders(self) -> dict[str, Choice]:
        """Every model with every method that it has, by name."""
        choices = [Choice(model, method) for model in self.models for method in self.methods(model)]
        return {choice.name: choice for choice in choices}

    def _senior(self, choice: Choice) -> str | None:
        return self.escalate_to if choice.method == "auto" else None

    def _check(self, model: str) -> str:
        if model not in self.models:
            raise InputError(f"This server does not offer that model. Choose one of: {', '.join(self.models)}.")
        return model


def is_remote(model: str) -> bool:
    return parse_model_name(model).remote
