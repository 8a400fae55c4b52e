"""The controls of a tab that runs a job: which models, whether text may leave, start, cancel and progress."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from hintsight import InputError
from hintsight.bulk.estimate import duration
from hintsight_ui.service.host import Host
from hintsight_ui.service.offer import Choice
from hintsight_ui.service.visitor import Visitor
from hintsight_ui.web.html import notice, render
from hintsight_ui.web.tabs.parts import QUIETLY, for_the_page, telling_errors, view
from hintsight_ui.web.tabs.settings import SettingsTab

_SECONDS_BETWEEN_LOOKS = 0.5
_MOST_PICKED = 6

# Given the visitor, the picked choices and the values of the tab's inputs, it checks them and returns the work.
Prepare = Callable[..., Callable[[], Any]]


class Runner:
    def __init__(self, host: Host, settings: SettingsTab, kind: str, label: str, picked: str | list[str]) -> None:
        self._host, self._settings, self._kind = host, settings, kind
        self._contenders = host.offer.contenders()
        # The events that end when a job does.
        self.following: list[Any] = []
        several = isinstance(picked, list)
        self.picker = gr.Dropdown(
            list(self._contenders),
            value=picked,
            multiselect=several,
            max_choices=_MOST_PICKED if several else None,
            label=label,
        )
        # Its choices are the remote models themselves, so a tick cannot outlast a change of model.
        remote = host.offer.remote(*self.choices(picked))
        self._agreed = gr.CheckboxGroup(
            _permissions(remote), label="Text would leave this machine", visible=bool(remote)
        )
        self.picker.change(self._ask, self.picker, self._agreed, trigger_mode="always_last", **QUIETLY)

    def choices(self, picked: str | Sequence[str]) -> list[Choice]:
        return [self._contenders[name] for name in ([picked] if isinstance(picked, str) else picked)]

    def settled(self, picked: str | Sequence[str], *settings: Any) -> list[Choice]:
        """With the settings' votes and examples. Examples go only to the model that they were allowed for."""
        own = self._settings.choice(*settings)
        return [
            replace(
                own, model=it.model, method=it.method, send_examples=own.send_examples and self._same_remote(own, it)
            )
            for it in self.choices(picked)
        ]

    def buttons(self, verb: str) -> None:
        with gr.Row():
            self._start = gr.Button(verb, variant="primary")
            self._cancel = gr.Button("Cancel", interactive=False)
        self._status = view(elem_id=f"{self._kind}-status")

    def runs(self, page: Any, prepare: Prepare, inputs: list[Any], show: Any, outputs: list[Any]) -> None:
        """`show` fills the outputs when a job starts and when it ends, also on a later page."""

        @telling_errors
        def start(request: gr.Request, picked: Any, agreed: list[str], *values: Any) -> Any:
            visitor, own = self._host.visitor(request.username), len(inputs)
            choices = self.settled(picked, *values[own:])
            work, remote = prepare(visitor, choices, *values[:own]), self._host.offer.remote(*choices)
            if unasked := [model for model in remote if model not in (agreed or ())]:
                raise InputError(f"This sends text to {unasked[0]}. Tick the box to allow that, or pick a local model.")
            self._host.start(visitor, self._kind, work, remote)
            return []

        controls = [self.picker, self._agreed, *inputs, *self._settings.controls]
        started = self._start.click(start, controls, self._agreed, **QUIETLY)
        for event in (started.success(telling_errors(show), None, outputs, **QUIETLY).then, page.load):
            followed = event(
                self._follow, None, [self._status, self._start, self._cancel], concurrency_limit=None, **QUIETLY
            )
            followed.then(telling_errors(show), None, outputs, **QUIETLY)
            self.following.append(followed)
        self._cancel.click(self._stop, **QUIETLY)

    def result(self, visitor: Visitor) -> Any:
        return visitor.jobs[self._kind].result if self._kind in visitor.jobs else None

    def _same_remote(self, one: Choice, other: Choice) -> bool:
        return self._host.offer.remote(one) == self._host.offer.remote(other)

    def _ask(self, picked: Any) -> Any:
        remote = self._host.offer.remote(*self.choices(picked))
        return gr.update(choices=_permissions(remote), value=[], visible=bool(remote))

    def _stop(self, request: gr.Request) -> None:
        if job := self._host.visitor(request.username).jobs.get(self._kind):
            job.stop()

    async def _follow(self, request: gr.Request) -> AsyncIterator[tuple[Any, ...]]:
        job = self._host.visitor(request.username).jobs.get(self._kind)
        while job and job.running:  # only at a yield does Gradio notice that the page has gone
            left = job.standing.seconds_left
            bar = render("progress", standing=job.standing, left=left and duration(left))
            yield bar, gr.update(interactive=False), gr.update(interactive=True)
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        ending = notice("Cancelled.") if job and job.stopped else ""
        ending = notice(for_the_page(job.error), "error") if job and job.error else ending
        yield ending, gr.update(interactive=True), gr.update(interactive=False)


def _permissions(remote: Sequence[str]) -> list[tuple[str, str]]:
    return [(f"Send it to {model}", model) for model in remote]
