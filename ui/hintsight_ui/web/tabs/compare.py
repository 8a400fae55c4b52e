"""Compare: one review, or a file, on several models or methods side by side."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from hintsight import InputError
from hintsight.bulk.ledger import review_of
from hintsight.reviews import check_review
from hintsight.tables import read_table
from hintsight.tables.reading import lacking
from hintsight_eval.comparison import Comparison, compare
from hintsight_ui import wording
from hintsight_ui.service.host import Host
from hintsight_ui.service.offer import Choice
from hintsight_ui.service.visitor import Visitor
from hintsight_ui.web.html import render
from hintsight_ui.web.tabs.parts import upload_box, view
from hintsight_ui.web.tabs.runner import Runner
from hintsight_ui.web.tabs.settings import SettingsTab

_EXAMPLE = "The screen is gorgeous, and I have come to know every wall socket in town."
_MOST_ROWS = 2000
_LINES_SHOWN = 50


class CompareTab:
    def __init__(self, host: Host, page: Any, settings: SettingsTab) -> None:
        self._host = host
        with gr.Row():
            review = gr.Textbox(_EXAMPLE, label="Review to compare on", max_lines=6, scale=5)
            targets = gr.Textbox(label="Its targets", placeholder="Found unless named", max_lines=1, scale=2)
        with gr.Accordion("Or a file", open=False):
            _, upload, _ = upload_box(host, "While a file is here, it is compared in the review's place")
            with gr.Row():
                column = gr.Textbox(label="Reviews column", placeholder="Found unless named", max_lines=1)
                rows = gr.Slider(1, _MOST_ROWS, 100, step=1, label="At most this many rows, spread over the file")
        self.runner = Runner(host, settings, "compare", "Sides", list(host.offer.contenders())[:2])
        self.runner.buttons("Compare")
        self.runner.runs(
            page, _prepare, [review, targets, upload, column, rows], self._show, [view(elem_id="compared")]
        )

    def _show(self, request: gr.Request) -> str:
        if not (result := self.runner.result(self._host.visitor(request.username))):
            return ""
        comparison, scope = result
        lines = sorted(comparison.lines, key=lambda own: not own.disputed) if scope else comparison.lines
        counts = {name: sum(getattr(own, name) for own in lines) for name in ("disputed", "comparable")}
        return render("comparison", comparison=comparison, lines=lines[:_LINES_SHOWN], scope=scope, **counts)


def _prepare(
    visitor: Visitor, choices: list[Choice], text: str, targets: str, key: str, column: str, rows: float
) -> Callable[[], tuple[Comparison, str]]:
    if len(choices) < 2:
        raise InputError("A comparison needs two sides or more. Pick another.")
    upload = visitor.upload(key)
    typed = [] if upload else [check_review(text or "", wording.split_list(targets or ""))]
    sides = {own.name: partial(visitor.new_analyzer, replace(own, examples=None), fallback=False) for own in choices}

    def work() -> tuple[Comparison, str]:
        reviews: list[Any] = typed
        scope = ""
        if upload:
            with lacking("--sheet", "--encoding"):
                table = read_table(upload.path, (column or "").strip() or None)
            asked = [review_of(table, record) for record in table.records.spread(min(int(rows), _MOST_ROWS))]
            reviews = [own for own in asked if not isinstance(own, str)]
            scope = f"That is in {len(reviews):,} of the {len(table.records):,} rows of {upload.name}."
        return compare(visitor.offer.tasks_of(reviews), sides), scope

    return work
