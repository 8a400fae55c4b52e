"""Files: upload, confirm the column, see the estimate, and run."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import gradio as gr

from hintsight import Analyzer, HintsightError, InputError
from hintsight.bulk.analysed import AnalysedTable
from hintsight.bulk.estimate import duration, local_seconds, remote_estimate
from hintsight.bulk.identity import identity_of
from hintsight.bulk.ledger import Ledger
from hintsight.errors import ChoiceError
from hintsight.progress import watching
from hintsight.reviews import check_targets
from hintsight.store.answers import AnswerStore, ResultStore
from hintsight.tables import Table, read_table
from hintsight_eval.grids import Grid
from hintsight_ui import wording
from hintsight_ui.service.host import Host
from hintsight_ui.service.offer import Choice
from hintsight_ui.service.uploads import Upload
from hintsight_ui.service.visitor import AnalysedFile, Visitor
from hintsight_ui.web.html import notice, render
from hintsight_ui.web.tabs.findings import FindingsPanel
from hintsight_ui.web.tabs.parts import QUIETLY, for_the_page, upload_box, view
from hintsight_ui.web.tabs.runner import Runner
from hintsight_ui.web.tabs.settings import SettingsTab

_ROWS_PREVIEWED = 3


class _Reading(NamedTuple):
    """The controls that say how a file is read."""

    upload: Upload
    text_column: str | None
    target_column: str | None
    sheet: str | None
    encoding: str | None
    topics: str | None

    @classmethod
    def of(cls, visitor: Visitor, key: str, *values: Any) -> Self:
        if not (upload := visitor.upload(key)):
            raise InputError("There is no file yet. Upload one first.")
        return cls(upload, *values)

    def table(self) -> Table:
        given = (self.text_column, self.target_column, self.encoding, self.sheet)
        return read_table(self.upload.path, *(own or None for own in given))

    def ledger(self, visitor: Visitor, choice: Choice) -> tuple[Analyzer, Ledger]:
        """What is stored lies beside the upload, and expires with it."""
        store, topics = self.upload.folder / "store.sqlite", wording.split_list(self.topics or "")
        check_targets(topics)
        analyzer = visitor.new_analyzer(choice, store=AnswerStore(store))
        return analyzer, Ledger(ResultStore(store), identity_of(analyzer), self.table(), topics)


class FilesTab:
    def __init__(self, host: Host, page: Any, settings: SettingsTab) -> None:
        self._host = host
        box, upload, kept = upload_box(
            host, "Reviews as .xlsx, .csv, .tsv, .json, .jsonl, .parquet or .txt, up to 200 MB"
        )
        with gr.Row():
            column = gr.Dropdown([], label="Reviews column")
            topics = gr.Textbox(label="Topics", placeholder="price, delivery (found unless named)", max_lines=1)
        with gr.Accordion("More about the file", open=False), gr.Row():
            others = [gr.Textbox(label=name, max_lines=1) for name in ("Targets column", "Sheet", "Encoding")]
        contenders, default = host.offer.contenders(), host.offer.default
        quick = Choice(default.model, "auto").name
        first = quick if quick in contenders and not host.offer.escalate_to else default.name
        self.runner = Runner(host, settings, "files", "Model and method", first)
        preview, estimate = view(elem_id="preview"), view(elem_id="estimate")
        self.runner.buttons("Analyse the file")
        panel = FindingsPanel(host, settings)

        reading = [upload, column, *others, topics]
        self.runner.runs(page, _prepare, reading, panel.show, panel.outputs)
        last: dict[str, Any] = {"trigger_mode": "always_last", **QUIETLY}
        blank = (gr.update(choices=[], value=None), "", "", "", "", "")
        box.clear(lambda: blank, None, [column, *others, preview, estimate], **QUIETLY)
        edits = [column.input, *(own.submit for own in (*others, topics)), self.runner.picker.input]
        others[1].input(lambda: blank[0], None, column, **QUIETLY)  # another sheet has other columns
        told = [column, preview, estimate]
        for read in (
            kept.success(self._preview, reading, told, **last),
            gr.on(edits, self._preview, reading, told, **last),
        ):
            read.then(self._estimate, [*reading, self.runner.picker, *settings.controls], estimate, **last)

    def _preview(self, request: gr.Request, key: str, *values: Any) -> tuple[Any, ...]:
        if not key:
            return gr.skip(), "", ""
        try:
            table = _Reading.of(self._host.visitor(request.username), key, *values).table()
        except HintsightError as error:
            unclear = isinstance(error, ChoiceError) and error.option == "text_column" and error.choices
            return gr.update(choices=unclear or [], value=None), notice(for_the_page(error), "error"), ""
        rows = [
            [str(own.line), wording.shortened(table.text(own), 200)] for own in table.records.spread(_ROWS_PREVIEWED)
        ]
        shown = render("grids", notes=[table.describe()], grids=[Grid("", ["Row", table.roles["text"]], rows)])
        return gr.update(choices=table.columns, value=table.roles["text"]), shown, notice("Working out the estimate…")

    def _estimate(self, request: gr.Request, *values: Any) -> str:
        own, visitor = len(_Reading._fields), self._host.visitor(request.username)
        if not all(values[:2]):  # no file, or no column yet
            return ""
        try:
            with watching(self._host.priority):
                reading, (choice,) = _Reading.of(visitor, *values[:own]), self.runner.settled(*values[own:])
                analyzer, ledger = reading.ledger(visitor, choice)
                if not (missing := ledger.missing()):
                    return notice("Every row has been answered already, or is blank.")
                if analyzer.remote:
                    return notice(f"{len(missing):,} reviews to analyse. {remote_estimate(analyzer, missing)}")
                seconds = local_seconds(analyzer, missing)
        except HintsightError as error:
            return notice(for_the_page(error), "error")
        return notice(f"{len(missing):,} reviews to analyse. Expect about {duration(seconds)}, at no cost.")


def _prepare(visitor: Visitor, choices: list[Choice], *values: Any) -> Callable[[], None]:
    reading, (choice,) = _Reading.of(visitor, *values), choices

    def work() -> None:
        analysed = AnalysedTable.of(*reading.ledger(visitor, choice))
        visitor.file = AnalysedFile(reading.upload, analysed, {choice.model})

    return work
