"""The HTML report: one file that works offline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from hintsight.files import replacing
from hintsight_eval.grids import Grid, class_grid, grids
from hintsight_eval.plots import draw_plots
from hintsight_eval.runlog import Entry, Run
from hintsight_eval.summary import by_exam, pairs

_MOST_DISAGREEMENTS = 300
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
    for group in by_exam(runs):
        scored = [run for run in summary["runs"] if run["data_hash"] == group[0].header.data_hash]
        provenance = [["-" if run[key] is None else str(run[key]) for key in _PROVENANCE] for run in scored]
        details = [*map(class_grid, scored), *(_disagreements(*pair) for pair in pairs(group))]
        exams.append(
            {
                "name": group[0].header.data,
                "grids": [*grids(summary | {"runs": scored}), Grid("What ran", list(_PROVENANCE.values()), provenance)],
                "plots": draw_plots(scored),
                "details": details,
            }
        )
    template = Environment(loader=PackageLoader("hintsight_eval", "."), autoescape=True).get_template("report.html")
    with replacing(path) as scratch:
        scratch.write_text(template.render(exams=exams), encoding="utf-8")


def _disagreements(first: Run, second: Run) -> Grid:
    rows = [
        [one.text, one.finding.target or "(whole review)", one.label, _answer(one), _answer(other)]
        for one, other in zip(first.entries, second.entries, strict=True)
        if one.predicted != other.predicted
    ]
    cut = f" (the first {_MOST_DISAGREEMENTS} are shown)" if len(rows) > _MOST_DISAGREEMENTS else ""
    title = f"{first.name} and {second.name} disagree on {len(rows):,} rows{cut}"
    return Grid(title, ["Review", "Target", "Gold", first.name, second.name], rows[:_MOST_DISAGREEMENTS])


def _answer(entry: Entry) -> str:
    finding = entry.finding
    why = finding.opinion or finding.reason
    return f"{finding.polarity or finding.status}{f' ({why})' if why else ''}"
