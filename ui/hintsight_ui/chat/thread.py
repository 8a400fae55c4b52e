"""A conversation's turns, what they leave under discussion, and which remote models may see them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import BaseModel

from hintsight.findings import Finding
from hintsight.store.conversations import ConversationStore
from hintsight_eval.comparison import Side
from hintsight_ui import wording

_TITLE_CHARACTERS = 60


class Permission(BaseModel):
    """To send text that has stayed on this machine so far."""

    models: list[str]
    scope: Literal["review", "conversation", "file"]


class CitedRow(BaseModel):
    line: int
    subject: str
    polarity: str
    quote: str


class Turn(BaseModel):
    """`pending` is a message that waits for the user's answer to this turn, and `choices` are answers to offer."""

    role: Literal["user", "assistant"] = "assistant"
    text: str = ""
    footnote: str = ""
    view: Literal["text", "findings", "reasons", "confidence", "comparison", "rows"] = "text"
    # Set only on the turn that brings a review in.
    review: str | None = None
    findings: list[Finding] = []
    sides: list[Side] = []
    rows: list[CitedRow] = []
    choices: list[str] = []
    pending: str | None = None
    pending_targets: list[str] = []
    asks: Permission | None = None
    grants: Permission | None = None
    # The remote models that were chosen when it was said.
    shared_with: list[str] = []


@dataclass
class Thread:
    store: ConversationStore
    id: str
    turns: list[Turn] = field(default_factory=list)

    @classmethod
    def open(cls, store: ConversationStore, id: str) -> Self:
        return cls(store, id, [Turn.model_validate_json(turn) for turn in store.turns(id)])

    def add(self, turn: Turn) -> None:
        if not self.turns:
            self.store.start(self.id, wording.shortened(" ".join(turn.text.split()), _TITLE_CHARACTERS))
        self.store.add(self.id, turn.model_dump_json())
        self.turns.append(turn)

    @property
    def review(self) -> str | None:
        return self.turns[self._review_at()].review if self.turns else None

    @property
    def findings(self) -> dict[str, Finding]:
        """The latest for each thing in the last review, by a name that is its alone."""
        latest = {_place(own): own for turn in self.turns[self._review_at() :] for own in turn.findings}
        return dict(zip(wording.distinct(list(map(wording.name_of, latest.values()))), latest.values(), strict=True))

    @property
    def focus(self) -> list[str]:
        """The names of the findings that were spoken of last."""
        last = {_place(own) for own in next((turn.findings for turn in self.turns[::-1] if turn.findings), [])}
        return [name for name, own in self.findings.items() if _place(own) in last]

    def hidden_from(self, models: Sequence[str], scope: str) -> list[str]:
        """Those that may not yet see the last review, or the whole conversation."""
        wanted = [self._review_at()] if scope == "review" else range(len(self.turns))
        return [model for model in models if not self._seen_by(model).issuperset(wanted)]

    def _seen_by(self, model: str) -> set[int]:
        seen = {i for i, turn in enumerate(self.turns) if model in turn.shared_with}
        for i, turn in enumerate(self.turns):
            if turn.grants and model in turn.grants.models and turn.grants.scope != "file":
                seen.update(range(i + 1) if turn.grants.scope == "conversation" else [self._review_at(i)])
        return seen

    def _review_at(self, before: int | None = None) -> int:
        return max((i for i, turn in enumerate(self.turns[:before]) if turn.review is not None), default=0)


def _place(finding: Finding) -> tuple[Any, ...]:
    sentence = finding.one_sentence and finding.evidence
    return (finding.target or "").casefold(), sentence.start if sentence else finding.start
