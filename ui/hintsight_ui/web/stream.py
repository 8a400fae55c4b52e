"""An answer as it forms: what the answering thread tells, as the chat's messages."""

from collections.abc import Callable
from typing import Any

from hintsight.findings import Hop
from hintsight.orchestrator.tasks import Task
from hintsight_ui import wording
from hintsight_ui.chat.thread import Turn
from hintsight_ui.chat.tools import Listener
from hintsight_ui.web.html import notice
from hintsight_ui.web.messages import Message, messages_of, step_messages


class Stream(Listener):
    """`wake` is called at each change."""

    def __init__(self, history: list[Message], wake: Callable[[], Any]) -> None:
        self.history, self._wake = history, wake
        self._steps: list[tuple[str, dict[str, list[str]]]] = []
        self._notice = ""

    def messages(self) -> list[Message]:
        steps = step_messages([(name, dict(own)) for name, own in self._steps], pending=True)
        waiting = [{"role": "assistant", "content": notice(self._notice)}] if self._notice and not steps else []
        return [*self.history, *steps, *waiting]

    def notice(self, message: str) -> None:
        self._notice = message
        self._wake()

    def planned(self, tasks: list[Task]) -> None:
        self._steps = [(name, {}) for name in wording.distinct(list(map(wording.name_of_task, tasks)))]

    def hopped(self, index: int, hop: Hop) -> None:
        if hop.chosen is not None:  # a failure is told once, with the finding
            own = self._steps[index][1]
            own[f"Hop {len(own) + 1}: {hop.name}"] = wording.tally(hop)
            self._wake()

    def said(self, turn: Turn) -> None:
        self._steps, self._notice, self.history = [], "", [*self.history, *messages_of(turn)]
        self._wake()
