"""Examples: look at, add to and prune the sets of taught examples."""

from typing import Any

import gradio as gr

from hintsight import InputError
from hintsight.corpora.own import labelled_row, read_labelled
from hintsight.corpora.rows import Row
from hintsight.corpora.taught import teach
from hintsight.findings import POLARITIES
from hintsight.progress import Watcher, watching
from hintsight.store.examples import ExampleStore
from hintsight_ui import wording
from hintsight_ui.service.host import Host
from hintsight_ui.web.html import notice, render
from hintsight_ui.web.tabs.parts import QUIETLY, telling_errors, upload_box, view

_ROWS_SHOWN = 200
_SETS = "Type a new name to start a set. Settings says which set is followed."


class ExamplesTab:
    def __init__(self, host: Host, tab: Any) -> None:
        self._host = host
        with gr.Row():
            name = gr.Dropdown([host.owner.choice.examples], label="Set", info=_SETS, allow_custom_value=True)
            search = gr.Textbox(label="Search", info="In its reviews and targets.", max_lines=1)
        listing = view(elem_id="examples", max_height=420)
        with gr.Accordion("Add an example", open=True):
            with gr.Row():
                text = gr.Textbox(label="Its review", scale=3)
                target = gr.Textbox(label="Its target", placeholder="Without one: the whole review", max_lines=1)
            label = gr.Radio([*POLARITIES, "not mentioned"], label="Its label")
            add = gr.Button("Add", variant="primary")
        with gr.Accordion("Add a labelled file", open=False):
            box, upload, _ = upload_box(host, "With columns text, target and label")
            add_file = gr.Button("Add its rows")
        with gr.Accordion("Remove", open=False):
            numbers = gr.Textbox(
                label="Numbers to remove", placeholder="12, 13; or all, for the whole set", max_lines=1
            )
            remove = gr.Button("Remove them", variant="stop")
        edits = [
            add.click(self._add, [name, text, target, label], [text, target], **QUIETLY),
            add_file.click(self._add_file, [name, upload], [box, upload], **QUIETLY),
            remove.click(self._remove, [name, numbers], numbers, **QUIETLY),
        ]
        for event in (tab.select, name.input, search.submit, *(own.success for own in edits)):
            event(self._list, [name, search], [name, listing], **QUIETLY)

    def _store(self, request: gr.Request) -> ExampleStore:
        return self._host.visitor(request.username).examples

    @telling_errors
    def _list(self, request: gr.Request, name: str | None, search: str | None) -> tuple[Any, str]:
        store, name, wanted = self._store(request), (name or "").strip(), (search or "").casefold()
        sets = gr.update(choices=sorted({*store.sets(), name} - {""}))
        if name not in store.sets():
            return sets, notice("This set is empty. Add an example here, or correct an answer in the chat.")
        examples = store.examples(name)
        found = [own for own in examples[::-1] if wanted in f"{own.text} {own.target or ''}".casefold()]
        rows = [
            [own.id, wording.spoken(own.label), own.target or "", wording.shortened(own.text, 300)]
            for own in found[:_ROWS_SHOWN]
        ]
        return sets, render("examples", name=name, size=len(examples), rows=rows)

    def _teach(self, request: gr.Request, name: str | None, rows: list[Row]) -> None:
        teach((name or "").strip(), rows, self._store(request))

    @telling_errors
    def _add(self, request: gr.Request, name: str, text: str, target: str, label: str | None) -> tuple[str, str]:
        if not label:
            raise InputError("The example needs a label. Pick one.")
        self._teach(request, name, [labelled_row(text or "", [target] if (target or "").strip() else [], label)])
        return "", ""

    @telling_errors
    def _add_file(self, request: gr.Request, name: str, key: str) -> tuple[None, str]:
        if not (upload := self._host.visitor(request.username).upload(key)):
            raise InputError("There is no file yet. Upload one first.")
        with watching(Watcher()):  # a visitor's file is not for the server's log
            self._teach(request, name, read_labelled(upload.path))
        return None, ""

    @telling_errors
    def _remove(self, request: gr.Request, name: str, numbers: str) -> str:
        listed = (numbers or "").replace(",", " ").casefold().split()
        if listed != ["all"] and not (listed and all(own.isdecimal() and len(own) < 19 for own in listed)):
            raise InputError("Give the examples' numbers, or all for the whole set.")
        self._store(request).remove((name or "").strip(), None if listed == ["all"] else list(map(int, listed)))
        return ""
