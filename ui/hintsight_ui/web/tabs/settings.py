"""Settings. The other tabs read these very controls, so what a page shows is what it does."""

from typing import Any

import gradio as gr

from hintsight import limits
from hintsight_ui.service.host import Host
from hintsight_ui.service.offer import Choice
from hintsight_ui.service.visitor import Visitor
from hintsight_ui.web.html import notice
from hintsight_ui.web.tabs.parts import QUIETLY, view

_METHODS = "thor reasons in three voted hops. direct is one prompt, and much faster. auto uses thor only when unsure."
_VOTES = (1, 3, 5, 9, 15, limits.VOTES)
_SETS = "Corrections go to this set, and it shapes later answers. Type a new name to start one, or clear it for none."


class SettingsTab:
    def __init__(self, host: Host, page: Any) -> None:
        self._host, self._page, offer, first = host, page, host.offer, host.owner.choice
        methods = list(dict.fromkeys(own.method for own in offer.contenders().values()))
        self.model = gr.Radio(offer.models, value=first.model, label="Model", render=False)
        self.method = gr.Radio(methods, value=first.method, label="Method", info=_METHODS, render=False)
        counts = [(str(count), count) for count in sorted({*_VOTES, first.votes or 1})]
        self._votes = gr.Radio(
            [("usual: 5, or 1 in auto", 0), *counts], value=first.votes or 0, label="Votes", render=False
        )
        self._examples = gr.Dropdown(
            [first.examples], label="Example set to follow", info=_SETS, allow_custom_value=True, render=False
        )
        # It holds the names of the models that may see them, so a tick cannot outlast a change of model.
        self._sending = gr.CheckboxGroup(label="Taught examples", render=False, **self._permission(first))
        self.controls = [self.model, self.method, self._votes, self._examples, self._sending]

    def choice(self, model: str, method: str, votes: float = 0, examples: Any = None, sending: Any = ()) -> Choice:
        methods = self._host.offer.methods(model)
        plain = Choice(model, method if method in methods else methods[0])
        remote = self._host.offer.remote(plain)
        allowed = bool(remote) and set(remote) <= set(sending or ())
        return Choice(model, plain.method, int(votes or 0) or None, str(examples or "").strip() or None, allowed)

    def show(self) -> None:
        for control in self.controls:
            control.render()
        with gr.Group():
            key = gr.Textbox(type="password", label="OpenAI key", info="Kept in the server's memory, for you alone.")
            with gr.Row():
                keep, forget = gr.Button("Use this key"), gr.Button("Forget my key")
        about_key = view()
        gr.on([keep.click, key.submit], self._set_key, key, [key, about_key], **QUIETLY)
        forget.click(self._forget_key, None, [key, about_key], **QUIETLY)
        changes = [control.input for control in self.controls]
        gr.on(
            changes, self._remember, self.controls, [self.method, self._sending], trigger_mode="always_last", **QUIETLY
        )
        self._page.load(self._restore, None, [*self.controls, about_key], **QUIETLY)

    def _permission(self, choice: Choice) -> dict[str, Any]:
        remote = self._host.offer.remote(choice)
        choices = [(f"Show {model} the nearest ones with each review", model) for model in remote]
        return {"choices": choices, "value": remote if choice.send_examples else [], "visible": bool(remote)}

    def _remember(self, request: gr.Request, *values: Any) -> tuple[Any, ...]:
        choice = self._host.visitor(request.username).choice = self.choice(*values)
        return gr.skip() if choice.method == values[1] else choice.method, gr.update(**self._permission(choice))

    def _restore(self, request: gr.Request) -> tuple[Any, ...]:
        visitor = self._host.visitor(request.username)
        own = visitor.choice
        sets = gr.update(choices=sorted({*visitor.examples.sets(), own.examples or ""} - {""}), value=own.examples)
        return own.model, own.method, own.votes or 0, sets, gr.update(**self._permission(own)), _about_key(visitor)

    def _set_key(self, request: gr.Request, key: str) -> tuple[str, str]:
        (visitor := self._host.visitor(request.username)).set_key(key or "")
        return "", _about_key(visitor)

    def _forget_key(self, request: gr.Request) -> tuple[str, str]:
        return self._set_key(request, "")


def _about_key(visitor: Visitor) -> str:
    return notice("Your key is in use, until the server stops." if visitor.has_key else "You have given no key.")
