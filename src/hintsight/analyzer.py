"""The public API. The command line, the chat and the evaluation harness all call this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from hintsight import limits
from hintsight.errors import InputError, ModelError, OutOfMemoryError
from hintsight.findings import POLARITIES, Finding, Hop, Result
from hintsight.methods.chains import aep
from hintsight.models.encoder import TokenEncoder
from hintsight.models.guards import Budget
from hintsight.models.load import load_model
from hintsight.models.protocol import Model
from hintsight.orchestrator.plan import Orchestrator, Policy
from hintsight.orchestrator.tasks import Task
from hintsight.orchestrator.teacher import Teacher
from hintsight.orchestrator.team import EXAMPLE_METHODS, Shelf, assemble, method_for
from hintsight.progress import notify
from hintsight.reviews import Review, ReviewLike, TargetLike, check_review, check_reviews
from hintsight.settings import load_settings
from hintsight.store import AnswerStore
from hintsight.store.examples import ExampleStore
from hintsight.text.language import load_language_identifier

# The encoder's vectors for this much text take about 20 MB.
_CHARACTERS_AT_ONCE = 30_000


class Analyzer:
    """Judges reviews with one model and method. Models load on first use. Safe to share between threads."""

    def __init__(
        self,
        model: str | Path | Model = "local",
        method: str = "thor",
        votes: int | None = None,
        *,
        examples: str | None = None,
        discover: bool = True,
        fallback: bool | Model = True,
        escalate_to: str | Path | Model | None = None,
        max_cost: float | Budget | None = None,
        device: str = "auto",
        seed: int = 0,
        labels: Sequence[str] = POLARITIES,
        store: AnswerStore | None = None,
        encoder: TokenEncoder | None = None,
        api_key: SecretStr | None = None,
        shelf: Shelf | None = None,
        example_store: ExampleStore | None = None,
        send_examples: bool = True,
    ) -> None:
        model = str(model.expanduser().absolute()) if isinstance(model, Path) else model
        escalate_to = str(escalate_to.expanduser().absolute()) if isinstance(escalate_to, Path) else escalate_to
        self.method = method_for(model, method)
        if votes is None:  # `auto` is for speed, and five votes take three times as long for no measured gain
            votes = 1 if self.method == "auto" else 5
        if not isinstance(votes, int) or votes < 1:
            raise InputError(f"Votes must be a whole number from 1 to {limits.VOTES}.")
        limits.check_limit(votes, limits.VOTES, "votes", "Ask for fewer.")
        self.votes = votes if self.method in ("thor", "auto") else 1
        self.labels = tuple(label for label in POLARITIES if label in labels)
        if len(self.labels) < max(2, len(labels)):
            raise InputError(f"Labels must be two or three of: {', '.join(POLARITIES)}.")
        if escalate_to and self.method != "auto":
            raise InputError("Only auto escalates. Add --method auto, or leave out --escalate-to.")
        if self.method in EXAMPLE_METHODS and not examples:
            raise InputError(f"{self.method} judges by examples. Teach a set, and name it with --examples.")
        budget = Budget(max_cost) if isinstance(max_cost, int | float) else max_cost
        load = partial(load_model, store=store, budget=budget, api_key=api_key)
        self.team = assemble(model, self.method, escalate_to, fallback, encoder, device, seed, load, shelf or Shelf())
        below = load_settings().escalate_below
        self.policy = Policy(self.method, self.votes, self.labels, bool(fallback), below, bool(budget), send_examples)
        self.model_name = (self.team.main or self.team.encoder).name
        self.remote_models = sorted(self.team.remote_models)
        self.remote = bool(self.remote_models)
        self.examples, self.discover, self.seed = examples, discover, seed
        example_store = example_store or ExampleStore(store.path if store else None)
        self.teacher = Teacher(example_store, examples, self.team) if examples else None
        # Enough to make the same analyzer in another process.
        self.options: dict[str, Any] = {"model": model, "method": method, "votes": votes, "examples": examples}
        self.options |= {"discover": discover, "fallback": fallback, "escalate_to": escalate_to, "device": device}
        self.options |= {"seed": seed, "labels": labels, "encoder": encoder, "send_examples": send_examples}
        self._ready = False

    def load(self) -> Model | TokenEncoder:
        """Loads the model now, not on first use. With a remote model, the fallback is made ready too."""
        self._prepare()
        return (self.team.main or self.team.encoder)()

    def load_helpers(self) -> None:
        """Loads now what only some reviews need. What cannot be loaded is left for those to tell of."""
        load_language_identifier()
        for standby in self.team.standbys[:1] if self.method in ("thor", "auto") else ():
            with suppress(ModelError):
                aep(standby(), 1)  # making its chain imports scikit-learn, which takes longer than an answer

    def analyze(
        self,
        text: str,
        targets: Iterable[TargetLike] | None = None,
        on_hop: Callable[[int, Hop], None] | None = None,
        on_tasks: Callable[[list[Task]], None] | None = None,
    ) -> Result:
        """One finding for each target. Without any, the review's own targets are found.

        `on_tasks` gets what will be judged. `on_hop` gets an index into that, and each hop as it ends.
        """
        return self._analyze([check_review(text, targets)], on_hop, on_tasks)[0]

    def analyze_many(self, reviews: Iterable[ReviewLike], targets: Iterable[TargetLike] | None = None) -> list[Result]:
        """One result for each review, in order. A review is a string, or `{"text", "targets"}` with its own targets."""
        return [result for batch in _batches(check_reviews(reviews, targets)) for result in self._analyze(batch)]

    def tasks_of(self, reviews: Iterable[ReviewLike]) -> list[Task]:
        """What would be judged in these reviews. Nothing is sent anywhere."""
        return [task for group in self._plan(check_reviews(reviews))[1] for task in group]

    def judge(self, tasks: Sequence[Task]) -> list[Finding]:
        """Exactly one finding for each task, so that several analyzers' answers line up."""
        return _marked(tasks, self._orchestrator().judge(tasks))

    def _orchestrator(self) -> Orchestrator:
        self._prepare()
        return Orchestrator(self.team, self.policy, self.teacher.lessons() if self.teacher else None)

    def _plan(self, reviews: Sequence[Review]) -> tuple[Orchestrator, list[list[Task]]]:
        orchestrator = self._orchestrator()
        open_ = [review.text for review in reviews if self.discover and not review.targets]
        found = dict(zip(open_, orchestrator.discover(open_), strict=True))
        return orchestrator, [
            [Task(text, own.target, own.start) for own in targets] or found.get(text, [Task(text)])
            for text, targets in reviews
        ]

    def _analyze(
        self,
        reviews: Sequence[Review],
        on_hop: Callable[[int, Hop], None] | None = None,
        on_tasks: Callable[[list[Task]], None] | None = None,
    ) -> list[Result]:
        orchestrator, groups = self._plan(reviews)
        tasks = [task for group in groups for task in group]
        if on_tasks:
            on_tasks(tasks)
        if on_hop:
            tasks = [task._replace(on_hop=partial(on_hop, i)) for i, task in enumerate(tasks)]
        findings = iter(orchestrator.judge(tasks))
        views = [_with_a_view(group, list(islice(findings, len(group)))) for group in groups]
        bare = [i for i, (kept, _) in enumerate(views) if not kept]
        for i, whole in zip(bare, orchestrator.judge([Task(reviews[i].text) for i in bare]), strict=True):
            views[i][0].append(whole)
        return [Result(text=review.text, findings=_charged(*own)) for review, own in zip(reviews, views, strict=True)]

    def _prepare(self) -> None:
        """A missing key or model is an error, and shows at once. Lack of memory is left to the fallback."""
        if self._ready:
            return
        for model in filter(None, (self.team.main, self.team.senior)):
            with suppress(OutOfMemoryError):
                model()
        if self.remote and self.team.standbys:
            try:
                self.team.standbys[0]()
            except ModelError as error:
                notify(f"The fallback is not ready, so rows that the model fails on may stay unanswered. {error}")
        self._ready = True


def _marked(tasks: Sequence[Task], findings: Sequence[Finding]) -> list[Finding]:
    return [own.changed(one_sentence=True) if task.sentence else own for task, own in zip(tasks, findings, strict=True)]


def _with_a_view(tasks: Sequence[Task], findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """What is kept, and what is dropped: a sentence with no target was taken up only for its view."""
    marked = _marked(tasks, findings)
    empty = [own.one_sentence and own.polarity == "neutral" for own in marked]
    return [own for own, drop in zip(marked, empty, strict=True) if not drop], list(compress(marked, empty))


def _charged(kept: list[Finding], dropped: Sequence[Finding]) -> list[Finding]:
    """The first finding carries what the dropped ones cost, and whether they must be asked again."""
    for own in dropped:
        kept[0] = kept[0].changed(usage=kept[0].usage + own.usage, provisional=kept[0].provisional or own.provisional)
    return kept


def _batches(reviews: Sequence[Review]) -> Iterator[Sequence[Review]]:
    first = size = 0
    for index, review in enumerate(reviews, 1):
        size += len(review.text)
        if size >= _CHARACTERS_AT_ONCE or index == len(reviews):
            yield reviews[first:index]
            first, size = index, 0
