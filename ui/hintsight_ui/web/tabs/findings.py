"""The lower half of Files: an analysed file's themes, their quotes, and its unsure rows."""

from itertools import islice
from typing import Any

import gradio as gr

from hintsight import InputError
from hintsight.bulk.analysed import Hit
from hintsight.bulk.tally import quote_of
from hintsight.bulk.themes import OTHER, OVERALL
from hintsight.corpora.taught import as_taught, teach
from hintsight.findings import POLARITIES, Finding
from hintsight_ui import wording
from hintsight_ui.service.host import Host
from hintsight_ui.service.visitor import CORRECTIONS, AnalysedFile
from hintsight_ui.web.html import SIGNS, notice, render
from hintsight_ui.web.tabs.parts import QUIETLY, telling_errors, view
from hintsight_ui.web.tabs.settings import SettingsTab

_THEMES_SHOWN = 15
_QUOTES_SHOWN = 100
_UNSURE_AT_ONCE = 500


class FindingsPanel:
    def __init__(self, host: Host, settings: SettingsTab) -> None:
        self._host, self._settings, waiting = host, settings, gr.State([])
        with gr.Column(visible=False) as panel:
            themes = view(elem_id="themes")
            with gr.Accordion("Read a theme's quotes", open=False):
                with gr.Row():
                    theme = gr.Dropdown([], label="Theme")
                    polarity = gr.Radio(["all", *POLARITIES], value="all", label="Polarity")
                quotes = view(elem_id="quotes", max_height=480)
            with gr.Accordion("Correct the unsure rows", open=True):
                unsure = view(elem_id="unsure")
                with gr.Row():
                    buttons = {label: gr.Button(f"{SIGNS[label]} {label}", min_width=110) for label in POLARITIES}
                    skip = gr.Button("Skip", min_width=110)
        self.outputs = [panel, themes, theme, quotes, waiting, unsure]
        gr.on([theme.input, polarity.input], self._quotes, [theme, polarity], quotes, **QUIETLY)
        skip.click(self._skip, waiting, [waiting, unsure], **QUIETLY)
        for label, button in buttons.items():
            corrected = button.click(
                self._correct, [gr.State(label), waiting, *settings.controls], [waiting, unsure], **QUIETLY
            )
            corrected.success(self._themes, None, themes, trigger_mode="always_last", **QUIETLY)

    def show(self, request: gr.Request) -> tuple[Any, ...]:
        if not (file := self._host.visitor(request.username).file):
            return gr.update(visible=False), "", gr.skip(), "", [], ""
        (shown, names), hits = _overview(file), file.table.unsure(_UNSURE_AT_ONCE)
        return gr.update(visible=True), shown, gr.update(choices=names, value=None), "", hits, _next_unsure(hits)

    def _file(self, request: gr.Request) -> AnalysedFile:
        if not (file := self._host.visitor(request.username).file):
            raise InputError("The analysed file has expired. Upload it again.")
        return file

    @telling_errors
    def _themes(self, request: gr.Request) -> str:
        return _overview(self._file(request))[0]

    @telling_errors
    def _quotes(self, request: gr.Request, theme: str | None, polarity: str) -> str:
        found = self._file(request).table.search(polarity=None if polarity == "all" else polarity, theme=theme)
        quotes = [(own["polarity"], quote_of(own, line)) for line, _, own in islice(found, _QUOTES_SHOWN)]
        return render("quotes", quotes=quotes, more=next(found, None))

    @telling_errors
    def _correct(self, request: gr.Request, label: str, hits: list[Hit], *settings: Any) -> Any:
        if hits:
            file, hit, taught = self._file(request), hits[0], self._settings.choice(*settings).examples or CORRECTIONS
            teach(taught, [as_taught(hit.text, hit.finding, label)], self._host.visitor(request.username).examples)
            file.table.correct(hit, label)
        return self._skip(request, hits)

    @telling_errors
    def _skip(self, request: gr.Request, hits: list[Hit]) -> tuple[list[Hit], str]:
        hits = hits[1:] or self._file(request).table.unsure(_UNSURE_AT_ONCE)
        return hits, _next_unsure(hits)


def _overview(file: AnalysedFile) -> tuple[str, list[str]]:
    """The themes to show, and the names of them all."""
    summary, overview = file.table.tally()
    ranked = sorted(overview.ranked(), key=lambda pair: pair[0] in (OVERALL, OTHER))  # these name nothing to fix
    notes = wording.fallbacks(summary.fallbacks) + [f"The first failure: {summary.failure}"] * bool(summary.failure)
    notes += [wording.spending(summary.usage)] * (summary.usage.cost != 0)
    themes = ranked[:_THEMES_SHOWN]
    about = {"name": file.upload.name, "rows": len(file.table.table.records), "notes": notes}
    widest = max([1, *(theme.unhappy for _, theme in themes)])
    shown = render("themes", summary=summary, overview=overview, themes=themes, widest=widest, **about)
    return shown, [name for name, _ in ranked]


def _next_unsure(hits: list[Hit]) -> str:
    if not hits:
        return notice("No unsure row is left.")
    line, review, finding = hits[0]
    return render("unsure", line=line, review=review, finding=Finding(**finding), left=len(hits))
