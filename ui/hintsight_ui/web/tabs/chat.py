"""Chat: a message goes in, and the hops and the answer stream back."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import gradio as gr

from hintsight import HintsightError
from hintsight.progress import watching
from hintsight_ui import wording
from hintsight_ui.chat.dialogue import check_message, respond
from hintsight_ui.chat.thread import Thread, Turn
from hintsight_ui.chat.tools import Listener, Tools
from hintsight_ui.service.host import Host
from hintsight_ui.service.jobs import UNEXPECTED
from hintsight_ui.service.visitor import Visitor
from hintsight_ui.web.messages import Message, messages_of, with_choices
from hintsight_ui.web.stream import Stream
from hintsight_ui.web.tabs.parts import QUIETLY, delete_button, telling_errors
from hintsight_ui.web.tabs.settings import SettingsTab

_EXAMPLES = [
    "The sound is lovely, but the battery is flat by noon.",
    "Our waiter vanished for an hour, but I would cross town again for that ramen.",
    "Third winter with this coat and it still looks new.",
]
_WELCOME = "### Paste a review, or try one of these\nThen ask “why?”, or “what about the price?”"
_CHATS_AT_ONCE = 16
# Apart from the event loop's own few threads, which chats that wait for an API would use up.
_ANSWERING = ThreadPoolExecutor(_CHATS_AT_ONCE)


@dataclass
class _Open:
    """The conversation that a page shows. It changes in place, so that an answer under way sees it change."""

    id: str = ""

    def turn_to(self, visitor: Visitor, conversation: str | None) -> Thread:
        """Without one, to a new conversation."""
        self.id = conversation or secrets.token_hex(8)
        return Thread.open(visitor.conversations, self.id)


class ChatTab:
    def __init__(self, host: Host, page: Any, settings: SettingsTab) -> None:
        self._host, self._settings, current = host, settings, gr.State(_Open())
        with gr.Row(equal_height=True):
            past = gr.Dropdown([], label="Conversation", show_label=False, container=False, scale=8, min_width=140)
            new, deleted = gr.Button("New", size="md", scale=1, min_width=70), delete_button("Delete")
        log = gr.Chatbot(
            elem_id="chat",
            show_label=False,
            placeholder=_WELCOME,
            examples=[{"text": text} for text in _EXAMPLES],
            buttons=[],
            latex_delimiters=[],
            autoscroll=False,
            height="calc(100dvh - 19rem)",
            min_height=340,
        )
        with gr.Row(equal_height=True):
            plain: dict[str, Any] = {"show_label": False, "container": False}
            message = gr.Textbox(
                label="Message",
                placeholder="A review, or a question about it",
                max_lines=6,
                scale=8,
                min_width=260,
                autofocus=True,
                **plain,
            )
            targets = gr.Textbox(label="Targets", placeholder="Targets (optional)", max_lines=1, scale=2, **plain)
            send = gr.Button("Send", variant="primary", scale=1, min_width=70)

        shown, state = [past, log], [current, *settings.controls]
        answering: dict[str, Any] = {"concurrency_id": "chat", "concurrency_limit": _CHATS_AT_ONCE, **QUIETLY}
        sent = [send.click, message.submit, targets.submit]
        gr.on(sent, self._typed, [message, targets, *state], [*shown, message, targets], **answering)
        gr.on([log.example_select, log.option_select], self._clicked, state, shown, **answering)
        page.load(self._open_latest, current, shown, **QUIETLY)
        past.input(self._open, [current, past], shown, **QUIETLY)
        new.click(self._open_new, current, shown, **QUIETLY)
        deleted.then(self._delete, current, shown, **QUIETLY)

    @telling_errors
    def _open(self, request: gr.Request, current: _Open, conversation: str | None) -> tuple[Any, ...]:
        visitor = self._host.visitor(request.username)
        thread = current.turn_to(visitor, conversation)
        return _listing(visitor, thread), with_choices(_history(thread), thread.turns)

    def _open_new(self, request: gr.Request, current: _Open) -> Any:
        return self._open(request, current, None)

    @telling_errors
    def _open_latest(self, request: gr.Request, current: _Open) -> Any:
        titles = self._host.visitor(request.username).conversations.titles()
        return self._open(request, current, next(iter(titles), None))

    @telling_errors
    def _delete(self, request: gr.Request, current: _Open) -> Any:
        self._host.visitor(request.username).conversations.remove(current.id)
        return self._open(request, current, None)

    async def _typed(
        self, request: gr.Request, message: str, named: str, current: _Open, *settings: Any
    ) -> AsyncIterator[Any]:
        tools, targets = (
            await asyncio.to_thread(self._tools, request, current, *settings),
            wording.split_list(named or ""),
        )
        # A message that is refused stays in its box, to be mended.
        message, boxes = telling_errors(check_message)(message or "", targets, len(tools.thread.turns)), ("", "")
        async for shown in _answer(tools, current, message, list(dict.fromkeys(targets))):
            yield *shown, *boxes
            boxes = gr.skip(), gr.skip()

    async def _clicked(
        self, request: gr.Request, picked: gr.SelectData, current: _Open, *settings: Any
    ) -> AsyncIterator[Any]:
        tools = await asyncio.to_thread(self._tools, request, current, *settings)
        text = picked.value["text"] if isinstance(picked.value, dict) else picked.value
        async for shown in _answer(
            tools, current, telling_errors(check_message)(text, [], len(tools.thread.turns)), []
        ):
            yield shown

    @telling_errors
    def _tools(self, request: gr.Request, current: _Open, *settings: Any) -> Tools:
        visitor = self._host.visitor(request.username)
        thread = current.turn_to(visitor, current.id)
        return Tools(visitor, self._settings.choice(*settings), thread, self._host.priority, Listener())


async def _answer(tools: Tools, current: _Open, message: str, targets: list[str]) -> AsyncIterator[tuple[Any, ...]]:
    loop, changed, thread = asyncio.get_running_loop(), asyncio.Event(), tools.thread
    history = await asyncio.to_thread(_history, thread)
    tools.listener = stream = Stream(history, lambda: loop.call_soon_threadsafe(changed.set))

    def work() -> Any:
        try:
            with watching(stream):
                respond(tools, message, targets)
            return _listing(tools.visitor, thread)
        except Exception as error:  # it could not be stored, so it is only shown
            known = isinstance(error, HintsightError | OSError)
            if not known:
                logging.exception("The chat failed")
            stream.said(Turn(text=str(error) if known else UNEXPECTED))
            return gr.skip()

    working = loop.run_in_executor(_ANSWERING, work)
    working.add_done_callback(lambda _: changed.set())
    while await changed.wait() and not working.done() and current.id == thread.id:
        changed.clear()
        yield gr.skip(), stream.messages()
    shown = current.id == thread.id
    yield (working.result(), with_choices(stream.history, thread.turns)) if shown else (gr.skip(), gr.skip())


def _history(thread: Thread) -> list[Message]:
    return [message for turn in thread.turns for message in messages_of(turn)]


def _listing(visitor: Visitor, thread: Thread) -> Any:
    titles = ({} if thread.turns else {thread.id: "New conversation"}) | visitor.conversations.titles()
    return gr.update(
        choices=[(title, own) for own, title in titles.items()], value=thread.id if thread.id in titles else None
    )
