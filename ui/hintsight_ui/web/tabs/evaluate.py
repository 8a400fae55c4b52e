"""Evaluate: score models on a suite or on uploaded labels, and open past runs."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from hintsight import Analyzer, InputError
from hintsight.store import AnswerStore
from hintsight.tables.reading import SUFFIXES
from hintsight_eval.grids import grids
from hintsight_eval.judging import run_suite
from hintsight_eval.report import error_grid
from hintsight_eval.runlog import past_runs, read_finished_run
from hintsight_eval.suite import Selection, load_suite, suite_names
from hintsight_eval.summary import scores_by_exam, summarise
from hintsight_ui import wording
from hintsight_ui.service.host import Host
from hintsight_ui.service.offer import Choice
from hintsight_ui.service.visitor import Visitor
from hintsight_ui.web.html import render
from hintsight_ui.web.tabs.parts import QUIETLY, delete_button, telling_errors, upload_box, view
from hintsight_ui.web.tabs.runner import Runner
from hintsight_ui.web.tabs.settings import SettingsTab

_PUBLIC = "starter is built in. The others are public sets, which the server downloads once unless it has them."
_KEPT = "A run is kept, with the text of its rows, until you delete it."
_MOST_OPEN = 12


class EvaluateTab:
    def __init__(self, host: Host, page: Any, settings: SettingsTab, tab: Any) -> None:
        self._host = host
        suites = [name for name in suite_names() if load_suite(name).protocol == "judging"]
        with gr.Row():
            suite = gr.Dropdown(suites, value="starter", label="Suite", info=_PUBLIC, scale=3)
            limit = gr.Number(0, minimum=0, precision=0, label="Rows of each set", info="A fixed sample. 0 is all.")
        with gr.Accordion("Or your own labels", open=False):
            _, upload, _ = upload_box(host, "With columns text, target and label. While it is here, it is the suite")
        self.runner = Runner(host, settings, "evaluate", "Models and methods", list(host.offer.contenders())[:2])
        self.runner.buttons("Run")
        with gr.Row():
            past = gr.Dropdown([], multiselect=True, max_choices=_MOST_OPEN, label="Runs shown", info=_KEPT, scale=6)
            deleted = delete_button("Delete these runs")
        shown = []
        for name in ("Scores", "Plots", "Errors"):
            with gr.Accordion(name, open=name != "Errors"):
                shown.append(view(elem_id=name.lower()))
        self.runner.runs(page, _prepare, [suite, upload, limit], self._latest, [past])
        tab.select(self._listed, None, past, **QUIETLY)
        # One at a time, since matplotlib's style is shared between threads.
        past.change(self._open, past, shown, trigger_mode="always_last", concurrency_limit=1, **QUIETLY)
        deleted.then(self._delete, past, past, **QUIETLY)

    def _listed(self, request: gr.Request, **more: Any) -> Any:
        return gr.update(choices=[(own, log.name) for log, own in past_runs(self._folder(request)).items()], **more)

    def _latest(self, request: gr.Request) -> Any:
        logs = self.runner.result(self._host.visitor(request.username))
        if not logs:
            return gr.skip()
        return self._listed(request, value=[log.name for log in logs if log.exists()][:_MOST_OPEN])

    @telling_errors
    def _open(self, request: gr.Request, names: list[str]) -> tuple[str, str, str]:
        from hintsight_eval.plots import draw_plots

        if not (runs := list(map(read_finished_run, self._logs(request, names)))):
            return "", "", ""
        summary = summarise(runs)
        exams = [(scored[0]["data"], draw_plots(scored)) for scored in scores_by_exam(summary)]
        notes = [line for run in summary["runs"] for line in wording.mishaps(run)]
        errors = render("grids", notes=[], grids=map(error_grid, runs))
        return render("grids", notes=notes, grids=grids(summary)), render("plots", exams=exams), errors

    @telling_errors
    def _delete(self, request: gr.Request, names: list[str]) -> Any:
        for log in self._logs(request, names):
            log.unlink()
        return self._listed(request, value=[])

    def _folder(self, request: gr.Request) -> Path:
        return self._host.visitor(request.username).home / "runs"

    def _logs(self, request: gr.Request, names: list[str] | None) -> list[Path]:
        """Only what the folder itself lists, whatever is asked for."""
        return [log for log in sorted(self._folder(request).glob("*.jsonl")) if log.name in (names or ())]


def _prepare(
    visitor: Visitor, choices: list[Choice], suite: str, key: str, limit: float | None
) -> Callable[[], list[Path]]:
    if not choices:
        raise InputError("There is nothing to score. Pick a model and method.")
    upload = visitor.upload(key)
    if upload and upload.path.suffix.lower() not in SUFFIXES:  # a suite's file could name any path
        raise InputError(f"Labels come as one of: {', '.join(SUFFIXES)}. Save the file as one of those.")
    if not upload and suite not in suite_names():
        raise InputError("Pick a suite, or upload labels.")
    store = AnswerStore((upload.folder if upload else visitor.home) / "store.sqlite")

    def make(**options: Any) -> list[Analyzer]:
        return [visitor.new_analyzer(replace(own, examples=None), store=store, **options) for own in choices]

    selection = Selection(visitor.offer.data_dir, limit=int(limit or 0) or None)
    source, seed, logs = str(upload.path) if upload else suite, visitor.offer.seed, visitor.home / "runs"
    return lambda: [run.path for run in run_suite(source, selection, make, [], seed, logs)]
