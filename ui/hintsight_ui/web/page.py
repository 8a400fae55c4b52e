"""The page: its header and its tabs."""

from typing import Any

import gradio as gr

from hintsight_ui.service.host import Host
from hintsight_ui.web.html import render
from hintsight_ui.web.tabs.chat import ChatTab
from hintsight_ui.web.tabs.compare import CompareTab
from hintsight_ui.web.tabs.evaluate import EvaluateTab
from hintsight_ui.web.tabs.examples import ExamplesTab
from hintsight_ui.web.tabs.files import FilesTab
from hintsight_ui.web.tabs.parts import QUIETLY, view
from hintsight_ui.web.tabs.settings import SettingsTab

_EVENTS_WAITING = 256
_EVENTS_AT_ONCE = 8
# Every page that follows a job takes one of these.
_EVENTS_IN_ALL = 200
_PAGES_KEPT = 500
_SECONDS_BETWEEN_NUDGES = 3


def build_page(host: Host, shared: bool) -> Any:
    offer = host.offer
    with gr.Blocks(title="Hintsight", analytics_enabled=False, fill_width=True) as page:
        sent = offer.remote(offer.default)
        header = view(render("header", sent={"Chat": sent} if sent else {}, shared=shared), elem_id="header")
        settings = SettingsTab(host, page)
        with gr.Tab("Chat"):
            ChatTab(host, page, settings)
        with gr.Tab("Compare"):
            compare = CompareTab(host, page, settings)
        with gr.Tab("Files"):
            files = FilesTab(host, page, settings)
        with gr.Tab("Evaluate") as tab:
            evaluate = EvaluateTab(host, page, settings, tab)
        with gr.Tab("Examples") as tab:
            ExamplesTab(host, tab)
        with gr.Tab("Settings"):
            settings.show()

        runners = {"Compare": compare.runner, "Files": files.runner, "Evaluate": evaluate.runner}

        def where_text_goes(request: gr.Request, model: str, method: str, *picked: Any) -> str:
            """From the very controls that the tabs act on, and from the jobs that are still sending."""
            sent = {"Chat": offer.remote(settings.choice(model, method))}
            for (tab, runner), names in zip(runners.items(), picked, strict=True):
                job = host.visitor(request.username).jobs.get(tab.lower())
                chosen = offer.remote(*runner.choices(names))
                sent[tab] = sorted({*chosen, *(job.remote if job and job.running else ())})
            return render("header", sent={tab: own for tab, own in sent.items() if own}, shared=shared)

        controls = [settings.model, settings.method, *(runner.picker for runner in runners.values())]
        changes = [page.load, *(control.change for control in controls)]
        gr.on(changes, where_text_goes, controls, header, trigger_mode="always_last", **QUIETLY)
        for event in (own for runner in runners.values() for own in runner.following):
            event.then(where_text_goes, controls, header, **QUIETLY)
        # Gradio's page misses an event that joins just as its stream closes, until another event opens a new one.
        gr.Timer(_SECONDS_BETWEEN_NUDGES).tick(lambda: None, trigger_mode="multiple", **QUIETLY)
    page.max_threads, page.state_session_capacity = _EVENTS_IN_ALL, _PAGES_KEPT
    page.queue(max_size=_EVENTS_WAITING, default_concurrency_limit=_EVENTS_AT_ONCE)
    # Gradio looks for events a thousand times a second, which would take a share of a core from the models.
    page._queue.sleep_when_free = page._queue.progress_update_sleep_when_free = 0.02
    return page
