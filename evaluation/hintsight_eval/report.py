"""The HTML report: one file that works offline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from hintsight.files import replacing
from hintsight_eval.grids import Grid, class_grid, grids
from hintsight_eval.plots import draw_plots
from hintsight_eval.runlog import Entry, Run
from hintsight_eval.summary import by_exam, pairs, scores_by_exam

_MOST_ROWS = 300
_PROVENANCE = {
    "name": "Run",
    "model_revision": "Model revision",
    "prompts_revision": "Prompts",
    "seed": "Seed",
    "data_hash": "Data hash",
    "hintsight_version": "Hintsight",
}


def write_report(path: Path, runs: Sequence[Run], summary: dict[str, Any]) -> None:
    exams = []
    for group, scored in zip(by_exam(runs), scores_by_exam(summary), strict=True):
        provenance = [["-" if run[key] is None else str(run[key]) for key in _PROVENANCE] for run in scored]
        details = [*map(class_grid, scored), *(_disagreements(*pair) for pair in pairs(group))]
        exams.append(
            {
                "name": scored[0]["data"],
                "grids": [*grids(summary | {"runs": scored}), Grid("What ran", list(_PROVENANCE.values()), provenance)],
                "plots": draw_plots(scored),
                "details": details,
            }
        )
    template = Environment(loader=PackageLoader("hintsight_eval", "."), autoescape=True).get_template("report.html")
    with replacing(path) as scratch:
        scratch.write_text(template.render(exams=exams), encoding="utf-8")


def error_grid(run: Run) -> Grid:
    wrong = [entry for entry in run.entries if entry.predicted != entry.label]
    wrong.sort(key=lambda entry: -(entry.finding.confidence or 0))
    rows = [[*_asked(entry), _answer(entry)] for entry in wrong[:_MOST_ROWS]]
    title = f"{run.header.data}: {run.name} is wrong on {len(wrong):,} rows, the surest first{_cut(len(wrong))}"
    return Grid(title, ["Review", "Target", "Gold", "Answer"], rows)


def _cut(rows: int) -> str:
    return f" (the first {_MOST_ROWS} are shown)" if rows > _MOST_ROWS else ""


def _asked(entry: Entry) -> list[str]:
    return [entry.text, entry.finding.target or "(whole review)", entry.label]


def _disagreements(first: Run, second: Run) -> Grid:
    rows = [
        [*_asked(one), _answer(one), _answer(other)]
        for one, other in zip(first.entries, second.entries, strict=True)
        if one.predicted != other.predicted
    ]
    title = f"{first.name} and {second.name} disagree on {len(rows):,} rows{_cut(len(rows))}"
    return Grid(title, ["Review", "Target", "Gold", first.name, second.name], rows[:_MOST_ROWS])


def _answer(entry: Entry) -> str:
    finding = entry.finding
    why = finding.opinion or finding.reason
    return f"{finding.polarity or finding.status}{f' ({why})' if why else ''}"
