"""Of a long review's windows, choosing the one to reason about. Every window is read, so nothing is cut unseen."""

from collections.abc import Sequence

from hintsight.findings import ABSENT, Usage
from hintsight.methods.question import Question
from hintsight.methods.steps import Case
from hintsight.methods.voting import count_labels
from hintsight.models.protocol import Model, Verdict


def screen(model: Model, choices: Sequence[Sequence[Question]]) -> list[Case]:
    """One case for each target's questions."""
    queries = [question.query(model, "direct") for questions in choices if len(questions) > 1 for question in questions]
    verdicts = iter(model.classify(queries))
    return [
        _choose(questions, [next(verdicts) for _ in questions]) if len(questions) > 1 else Case(questions[0])
        for questions in choices
    ]


def _choose(questions: Sequence[Question], verdicts: Sequence[Verdict]) -> Case:
    usage = sum((verdict.usage for verdict in verdicts), Usage())
    if error := next((verdict.error for verdict in verdicts if verdict.error), None):
        return Case(questions[0], usage=usage, error=error)
    # One view outweighs any number of plain mentions, and one mention any number of silences.
    views = [verdict for verdict in verdicts if verdict.label in ("positive", "negative")]
    ranked = count_labels(views or [verdict for verdict in verdicts if verdict.label != ABSENT] or verdicts)
    label = ranked[0].text
    best = max(range(len(verdicts)), key=lambda i: (verdicts[i].label == label, verdicts[i].support(label)))
    return Case(questions[best], usage=usage, disputed=len(ranked) > 1)
