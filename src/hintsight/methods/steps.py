"""The steps that methods are composed of. Each is a LangChain runnable over a whole batch of cases."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

from langchain_core.runnables import Runnable, RunnableLambda

from hintsight.findings import Ballot, Candidate, Hop, HopName, Usage
from hintsight.methods.question import Question
from hintsight.methods.voting import count_answers, count_labels
from hintsight.models.protocol import LabelQuery, Model, Verdict
from hintsight.text.spans import Span

# How much more probability the label must get under another opinion for that one to explain the finding.
_CLEARLY_BETTER = 0.05


@dataclass
class Case:
    """A question on its way through a method. Once it has an `error`, later steps pass it by."""

    question: Question
    on_hop: Callable[[Hop], None] | None = None
    hops: list[Hop] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    label: str | None = None
    probabilities: dict[str, float] | None = None
    implicit: bool | None = None
    evidence: Span | None = None
    # Other windows of the review hold the opposite view, or could not be read.
    disputed: bool = False
    usage: Usage = field(default_factory=Usage)
    error: str | None = None

    def record(self, hop: Hop) -> None:
        self.hops.append(hop)
        if hop.chosen is None:
            self.error = next(ballot.error for ballot in hop.ballots if ballot.error)
        if self.on_hop:
            self.on_hop(hop)


Step = Runnable[list[Case], list[Case]]


def answer_step(model: Model, name: HopName, task: str, votes: int) -> Step:
    """Ask an open question `votes` times, and keep the answer that most votes agree on."""

    def run(cases: list[Case]) -> list[Case]:
        live = [case for case in cases if not case.error]
        prompts = [case.question.prompt(model, task, **case.answers) for case in live]
        generations = model.generate(prompts, votes, model.prompts.max_tokens[task])
        for case, prompt, generation in zip(live, prompts, generations, strict=True):
            candidates = count_answers(generation.ballots)
            chosen = candidates[0].text if candidates else None
            if chosen:
                case.answers[name] = chosen
            case.usage += generation.usage
            case.record(Hop(name=name, prompt=prompt, chosen=chosen, candidates=candidates, ballots=generation.ballots))
        return cases

    return RunnableLambda(run, name=name)


def label_step(model: Model, task: str) -> Step:
    """Score the label once under each opinion candidate (or just once, without any), and let those answers vote."""

    def run(cases: list[Case]) -> list[Case]:
        live = [(case, _opinions(case)) for case in cases if not case.error]
        queries = [
            [case.question.query(model, task, vote, **case.answers | opinion) for vote, opinion in enumerate(opinions)]
            for case, opinions in live
        ]
        verdicts = iter(model.classify([query for own in queries for query in own]))
        for (case, opinions), own in zip(live, queries, strict=True):
            _decide(case, opinions, own, [next(verdicts) for _ in own])
        return cases

    return RunnableLambda(run, name="polarity")


def _opinions(case: Case) -> list[dict[str, str]]:
    """The opinion to assume for each vote, the chosen one first."""
    ballots = case.hops[-1].ballots if "opinion" in case.answers else []
    texts = [ballot.text for ballot in ballots if ballot.text and not ballot.error]
    return [{"opinion": text} for text in sorted(texts, key=lambda text: text != case.answers["opinion"])] or [{}]


def _decide(case: Case, opinions: list[dict[str, str]], queries: list[LabelQuery], verdicts: list[Verdict]) -> None:
    conclude(case, queries, verdicts, count_labels(verdicts))
    if case.label:
        # The finding must not be explained by an opinion that points elsewhere.
        support = [verdict.support(case.label) for verdict in verdicts]
        if verdicts[0].label != case.label or support[0] < max(support) - _CLEARLY_BETTER:
            case.answers |= opinions[support.index(max(support))]


def conclude(case: Case, queries: list[LabelQuery], verdicts: list[Verdict], candidates: list[Candidate]) -> None:
    """Records the last hop. The first candidate wins."""
    # Equal prompts may share one verdict, whose work is counted once.
    case.usage = sum((verdict.usage for verdict in {id(verdict): verdict for verdict in verdicts}.values()), case.usage)
    if candidates:
        label = case.label = candidates[0].text
        counted = [verdict for verdict in verdicts if verdict.label]
        if len(counted) > 1 or counted[0].probabilities:
            case.probabilities = {own: fmean(v.support(own) for v in counted) for own in case.question.labels}
        flags = [verdict.implicit for verdict in counted if verdict.label == label and verdict.implicit is not None]
        case.implicit = fmean(flags) >= 0.5 if flags else None
    ballots = [
        Ballot(
            text=verdict.reply or verdict.label,
            score=round(verdict.support(verdict.label), 4) if verdict.label and verdict.probabilities else None,
            prompt=query.prompt if query.prompt != queries[0].prompt else None,
            error=verdict.error,
        )
        for query, verdict in zip(queries, verdicts, strict=True)
    ]
    case.record(
        Hop(name="polarity", prompt=queries[0].prompt, chosen=case.label, candidates=candidates, ballots=ballots)
    )
