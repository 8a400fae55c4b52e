"""The public API. The command line, the chat and the evaluation harness all call this."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from hintsight import limits
from hintsight.errors import InputError
from hintsight.findings import POLARITIES, Finding, Hop, Result
from hintsight.methods.chains import METHODS, VOTING_METHODS
from hintsight.models.load import load_model
from hintsight.models.names import parse_model_name
from hintsight.models.protocol import Model
from hintsight.orchestrator import Orchestrator, Task
from hintsight.reviews import Review, ReviewLike, TargetLike, check_review, check_reviews
from hintsight.store import AnswerStore

# Targets judged at once: enough to fill the model's batches, and few enough to keep memory flat.
_TASKS_AT_ONCE = 256


class Analyzer:
    """Judges reviews with one model and method. The model loads on first use. Safe to share between threads."""

    def __init__(
        self,
        model: str | Model = "local",
        method: str = "thor",
        votes: int = 5,
        *,
        device: str = "auto",
        seed: int = 0,
        labels: Sequence[str] = POLARITIES,
        store: AnswerStore | None = None,
    ) -> None:
        self.method = "direct" if method == "auto" else method
        if self.method not in METHODS:
            raise InputError(f"Unknown method {method!r}. Use one of: {', '.join(METHODS)}, auto.")
        if not isinstance(votes, int) or votes < 1:
            raise InputError(f"Votes must be a whole number from 1 to {limits.VOTES}.")
        limits.check_limit(votes, limits.VOTES, "votes", "Ask for fewer.")
        self.votes = votes if self.method in VOTING_METHODS else 1
        self.labels = tuple(label for label in POLARITIES if label in labels)
        if len(self.labels) < max(2, len(labels)):
            raise InputError(f"Labels must be two or three of: {', '.join(POLARITIES)}.")
        self.model_name = model if isinstance(model, str) else model.name
        self.remote = parse_model_name(model).remote if isinstance(model, str) else model.remote
        self._model = None if isinstance(model, str) else model
        self._load = partial(load_model, self.model_name, device, seed, store)
        self._loading = threading.Lock()

    def load(self) -> Model:
        """Loads the model now, not on first use."""
        with self._loading:
            if self._model is None:
                self._model = self._load()
            return self._model

    def analyze(
        self, text: str, targets: Iterable[TargetLike] | None = None, on_hop: Callable[[int, Hop], None] | None = None
    ) -> Result:
        """One finding for each target or, without any, one for the whole review.

        `on_hop` gets the target's index and each hop as it ends.
        """
        review = check_review(text, targets)
        return Result(text=review.text, findings=self._judge(_tasks(review, on_hop)))

    def analyze_many(self, reviews: Iterable[ReviewLike], targets: Iterable[TargetLike] | None = None) -> list[Result]:
        """One result for each review, in order. A review is a string, or `{"text", "targets"}` with its own targets."""
        checked = check_reviews(reviews, targets)
        findings = iter(self._judge([task for review in checked for task in _tasks(review)]))
        return [Result(text=text, findings=list(islice(findings, len(own) or 1))) for text, own in checked]

    def _judge(self, tasks: Sequence[Task]) -> list[Finding]:
        return [
            finding
            for first in range(0, len(tasks), _TASKS_AT_ONCE)
            for finding in Orchestrator(self.load(), self.method, self.votes, self.labels).judge(
                tasks[first : first + _TASKS_AT_ONCE]
            )
        ]


def _tasks(review: Review, on_hop: Callable[[int, Hop], None] | None = None) -> list[Task]:
    tasks = [Task(review.text, own.target, own.start) for own in review.targets] or [Task(review.text, None, None)]
    return [task._replace(on_hop=partial(on_hop, i)) for i, task in enumerate(tasks)] if on_hop else tasks
