"""What a set of examples gains, by cross-validation on the set itself."""

from dataclasses import dataclass

from hintsight.analyzer import Analyzer
from hintsight.corpora.rows import sample_rows
from hintsight.findings import ABSENT, POLARITIES
from hintsight.orchestrator.plan import Orchestrator
from hintsight.orchestrator.tasks import Task
from hintsight.scoring import Answer, Sheet
from hintsight.store.examples import review_key
from hintsight_eval.grids import in_points

_FOLDS = 10
_MOST_ROWS = 200


@dataclass(frozen=True)
class Gain:
    rows: int
    without: float
    taught: float
    interval: list[float] | None

    def __str__(self) -> str:
        return (
            f"On {self.rows:,} of its own rows, each judged without its tenth of the set, macro-F1 goes from "
            f"{in_points(self.without)} to {in_points(self.taught)}: "
            f"a gain of {in_points(self.taught - self.without, self.interval)}."
        )


def measure_gain(analyzer: Analyzer) -> Gain | None:
    """None for a set with too few reviews to split."""
    lessons = analyzer.teacher.lessons() if analyzer.teacher else None
    examples = sample_rows([own.example for own in lessons.embedded], _MOST_ROWS) if lessons else []
    fold_of = {key: number % _FOLDS for number, key in enumerate(sorted({review_key(own.text) for own in examples}))}
    if not lessons or len(fold_of) < _FOLDS:
        return None
    without: list[Answer] = []
    taught: list[Answer] = []
    for fold in range(_FOLDS):
        asked = [own for own in examples if fold_of[review_key(own.text)] == fold]
        tasks = [Task(own.text, own.target, own.start) for own in asked]
        for answers, known in ((without, None), (taught, lessons.without([own.text for own in asked]))):
            findings = Orchestrator(analyzer.team, analyzer.policy, known).judge(tasks)
            answers += [Answer(own.text, own.label, found.label) for own, found in zip(asked, findings, strict=True)]
    labels = [label for label in (*POLARITIES, ABSENT) if any(own.label == label for own in examples)]
    before, after = Sheet(without, labels), Sheet(taught, labels)
    return Gain(len(examples), before.macro_f1(), after.macro_f1(), after.against(before)["interval"])
