"""A conversation's turns, and the hops of one that is under way, as the chat's messages."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hintsight.orchestrator.tasks import Task
from hintsight_eval.comparison import Comparison, lined_up
from hintsight_ui import wording
from hintsight_ui.chat.dialogue import SUGGESTIONS
from hintsight_ui.chat.thread import Turn
from hintsight_ui.web.html import render

Message = dict[str, Any]


def messages_of(turn: Turn) -> list[Message]:
    names = wording.distinct([wording.name_of(own) for own in turn.findings])
    named = list(zip(names, turn.findings, strict=True))
    lines = lined_up([Task("", name) for name in names], turn.sides)
    comparison = Comparison(turn.sides, lines)
    shown = {"role": turn.role, "content": render("turn", turn=turn, named=named, comparison=comparison)}
    stepped = [(name, wording.steps(own)) for name, own in named if own.label and turn.view == "findings"]
    return [*step_messages(stepped), shown]


def step_messages(stepped: Iterable[tuple[str, Mapping[str, Sequence[str]]]], pending: bool = False) -> list[Message]:
    """One collapsible step for each hop, with every target's votes. They stay open while the answer is on its way."""
    by_title: dict[str, list[tuple[str, Sequence[str]]]] = {}
    for name, steps in stepped:
        for title, lines in steps.items():
            by_title.setdefault(title, []).append((name, lines))
    return [
        {
            "role": "assistant",
            "content": render("step", votes=votes),
            "metadata": {"title": title, "status": "pending" if pending else "done"},
        }
        for title, votes in by_title.items()
    ]


def with_choices(messages: list[Message], turns: Sequence[Turn]) -> list[Message]:
    """The last message offers what may be said next."""
    if not turns or turns[-1].role == "user":
        return messages
    last = turns[-1]
    choices = last.choices or (SUGGESTIONS if any(own.label for own in last.findings) else ())
    return [*messages[:-1], messages[-1] | {"options": [{"value": choice} for choice in choices]}]
