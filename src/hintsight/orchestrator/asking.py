"""Asking one language model: what it can read, which window it sees, and what its answers amount to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from hintsight.findings import ABSENT, Finding, Neighbour
from hintsight.methods.chains import METHODS, run_chain
from hintsight.methods.evidence import find_evidence
from hintsight.methods.question import Question, pose
from hintsight.methods.screening import screen
from hintsight.methods.steps import Case, answer_step
from hintsight.models.protocol import Model
from hintsight.orchestrator.tasks import Task, answer, place, unanswered
from hintsight.text.language import is_foreign

_EXAMPLE_CHARACTERS = 500


@dataclass(frozen=True)
class Asker:
    model: Model
    method: str
    votes: int
    labels: tuple[str, ...]

    def __call__(self, tasks: Sequence[Task]) -> list[Finding]:
        posed = [self._pose(task) for task in tasks]
        foreign = cache(is_foreign)
        readable = {i: own for i, questions in enumerate(posed) if (own := self._readable(questions, foreign))}
        cases = dict(zip(readable, screen(self.model, list(readable.values())), strict=True))
        for i, case in cases.items():
            case.on_hop = tasks[i].on_hop
            case.disputed |= len(readable[i]) < len(posed[i])
        run_chain(METHODS[self.method](self.model, self.votes), list(cases.values()))
        if self.method in ("direct", "cot"):
            self._name_aspects(list(cases.values()))
        find_evidence(self.model, list(cases.values()))
        return [self._finding(cases[i]) if i in cases else self._unreadable(task) for i, task in enumerate(tasks)]

    def _name_aspects(self, cases: Sequence[Case]) -> None:
        """A view with no target is known by its aspect, so it gets hop 1 even where the method has none."""
        nameless = [case for case in cases if case.question.one_sentence and case.label in ("positive", "negative")]
        for case in run_chain(answer_step(self.model, "aspect", "aspect", 1), nameless):
            case.hops.insert(0, case.hops.pop())
            case.error = None  # the label stands without an aspect

    def _pose(self, task: Task) -> list[Question]:
        questions = pose(self.model, task.review, task.target, task.start, self.labels, task.sentence)
        if not (task.neighbours and "examples" in self.model.prompts.templates):
            return questions
        preface = self.model.prompts.templates["examples"].format(examples="\n".join(map(self._shown, task.neighbours)))
        return [replace(question, preface=preface) for question in questions]

    def _shown(self, example: Neighbour) -> str:
        prompts, question = self.model.prompts, pose(self.model, example.text, example.target, example.start)[0]
        first = max(question.passage.find("[") - _EXAMPLE_CHARACTERS // 2, 0)
        passage, label = question.passage[first : first + _EXAMPLE_CHARACTERS], prompts.label_words[example.label]
        return prompts.templates["example"].format(review=passage, target=question.subject, label=label)

    def _readable(self, questions: list[Question], foreign: Callable[[str], bool]) -> list[Question]:
        if not self.model.english_only:
            return questions
        # One short sentence is too little to tell a language by.
        return [
            own for own in questions if not (foreign(own.window_text) or (own.one_sentence and foreign(own.review)))
        ]

    def _unreadable(self, task: Task) -> Finding:
        fix = "Teach it examples, or use openai or a multilingual compatible:NAME@URL."
        return unanswered(
            task, "unreadable", self.method, self.model.name, f"{self.model.name} cannot read this language. {fix}"
        )

    def _finding(self, case: Case) -> Finding:
        question, span = case.question, case.evidence
        seen = [mention for mention in question.mentions if any(map(mention.overlaps, question.window))]
        cited = [mention for mention in seen if span and mention.overlaps(span)]
        fields = place(question.target, cited or seen)
        fields |= {"method": self.method, "model": self.model.name, "usage": case.usage, "hops": case.hops}
        if case.error or not case.label:
            return Finding(**fields, status="failed", reason=case.error, provisional=True)
        split = case.disputed or len(case.hops[-1].candidates) > 1
        fields |= answer(question.review, case.label, case.probabilities, span, split)
        if case.label != ABSENT:
            opinion = self._without_stance(case.answers.get("opinion"))
            fields |= {"implicit": case.implicit, "aspect": case.answers.get("aspect"), "opinion": opinion}
        return Finding(**fields, provisional=any(ballot.unanswered for hop in case.hops for ballot in hop.ballots))

    def _without_stance(self, opinion: str | None) -> str | None:
        stance, _, rest = (opinion or "").partition(":")
        return rest.strip() or opinion if stance in self.model.prompts.stance_words.values() else opinion
