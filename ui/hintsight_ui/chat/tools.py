"""What the chat can do. The rules and the agent drive the same tools, and each shows its own findings to the user."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from hintsight import InputError
from hintsight.corpora.taught import as_taught, teach
from hintsight.findings import ABSENT, CORRECTED, Evidence, Finding, Hop, Usage
from hintsight.orchestrator.tasks import Task, unanswered
from hintsight.progress import Watcher
from hintsight.text.spans import Span
from hintsight.text.words import content_words
from hintsight_eval.comparison import Side, compare
from hintsight_ui import wording
from hintsight_ui.chat.thread import CitedRow, Permission, Thread, Turn
from hintsight_ui.service.offer import Choice, is_remote
from hintsight_ui.service.priority import Priority
from hintsight_ui.service.visitor import CORRECTIONS, Visitor

_CITED_ROWS = 8
_NAMED_THEMES = 8


class Listener(Watcher):
    """Is told of an answer as it forms."""

    def planned(self, tasks: list[Task]) -> None:
        pass

    def hopped(self, index: int, hop: Hop) -> None:
        pass

    def said(self, turn: Turn) -> None:
        pass


class AskFirstError(Exception):
    def __init__(self, permission: Permission) -> None:
        self.permission = permission


@dataclass
class Tools:
    visitor: Visitor
    choice: Choice
    thread: Thread
    priority: Priority
    listener: Listener

    @property
    def remote(self) -> list[str]:
        return self.visitor.offer.remote(self.choice)

    def say(self, **fields: Any) -> Turn:
        turn = Turn.model_validate({"shared_with": self.remote} | fields)
        self.thread.add(turn)
        self.listener.said(turn)
        return turn

    def ask_first(self, models: Sequence[str], scope: Literal["review", "conversation"]) -> None:
        if hidden := self.thread.hidden_from(models, scope):
            raise AskFirstError(Permission(models=hidden, scope=scope))

    def analyse(self, review: str, targets: Sequence[str] = ()) -> Turn:
        findings = self._judge(review, targets)
        return self.say(view="findings", review=review, findings=findings, footnote=self._spending(findings))

    def look_at(self, topics: Sequence[str]) -> Turn:
        """In the last review. What has been judged already is only shown again."""
        review = self._review()
        known = {name.casefold(): own for name, own in self.thread.findings.items() if own.status != "failed"}
        fresh: list[Finding] = []
        if new := list({own.casefold(): own for own in topics if own.casefold() not in known}.values()):
            self.ask_first(self.remote, "review")
            fresh = self._judge(review, new)
        again = [own for name, own in known.items() if name in map(str.casefold, topics)]
        return self.say(view="findings", findings=[*again, *fresh], footnote=self._spending(fresh))

    def explain(self, names: Sequence[str], view: Literal["reasons", "confidence"]) -> Turn:
        return self.say(view=view, findings=self._named(names))

    def compare(self, names: Sequence[str], model: str | None = None) -> Turn:
        review, ours, other = self._review(), self._named(names), self._other(model)
        self.ask_first(remote := self.visitor.offer.remote(other), "review")
        with self._turn_of(remote):
            make = partial(self.visitor.new_analyzer, other, fallback=False)
            (theirs,) = compare([task_of(review, own) for own in ours], {other.name: make}).sides
        first = Side(" and ".join(dict.fromkeys(f"{own.model} · {own.method}" for own in ours)), ours)
        return self.say(view="comparison", findings=ours, sides=[first, theirs])

    def teach(self, name: str, label: str) -> Turn:
        """`name` is a finding's, or that of a thing which was not judged."""
        review, taught = self._review(), self.choice.examples or CORRECTIONS
        task = Task(review, name)
        finding = self.thread.findings.get(name) or unanswered(task, "failed", CORRECTED, "user", "")
        teach(taught, [as_taught(review, finding.model_dump(), label)], self.visitor.examples)
        use = "It applies from now on." if self.choice.examples else "Choose that set under Settings for it to apply."
        text = f"Noted: {name} is {wording.spoken(label)}. I added that to the example set “{taught}”. {use}"
        return self.say(view="findings", findings=[_corrected(review, finding, label)], text=text)

    def query_file(self, words: str = "", polarity: str | None = None, reader: str | None = None) -> Turn:
        """`reader` is the remote model that will be shown the answer."""
        if not (file := self.visitor.file):
            raise InputError("No file has been analysed. Do that under Files, and then ask again.")
        if reader and reader not in file.shared_with:
            raise AskFirstError(Permission(models=[reader], scope="file"))
        words = words if content_words(words) else ""  # "for me" names nothing
        counts, hits = file.table.sample(_CITED_ROWS, words, polarity)
        found = ", ".join(f"{count:,} {label}" for label, count in counts.most_common()) or "none"
        kind = f"{polarity.capitalize()} findings" if polarity else "Findings"
        text = f"{kind} {f'about “{words}” ' if words else ''}in {file.upload.name}: {found}."
        if not words and (themes := file.table.tally()[1].ranked()[:_NAMED_THEMES]):
            tallies = (f"{name} ({theme.unhappy:,} unhappy, {theme.happy:,} happy)" for name, theme in themes)
            text += f" Themes, by unhappy reviews: {', '.join(tallies)}."
        rows = [
            CitedRow(line=line, subject=own["target"] or own["theme"], polarity=own["polarity"], quote=quoted(own))
            for line, _, own in hits
        ]
        return self.say(view="rows", text=text, rows=rows, shared_with=[reader] if reader else [])

    def _judge(self, review: str, targets: Sequence[str]) -> list[Finding]:
        analyzer = self.visitor.analyzer(self.choice)
        with self._turn_of(self.remote):
            return analyzer.analyze(review, targets, self.listener.hopped, self.listener.planned).findings

    def _turn_of(self, remote: Sequence[str]) -> AbstractContextManager[None]:
        """Waiting for an API is no reason to hold up others."""
        return nullcontext() if remote else self.priority.first()

    def _spending(self, findings: Sequence[Finding]) -> str:
        return wording.spending(sum((own.usage for own in findings), Usage())) if self.remote and findings else ""

    def _review(self) -> str:
        if self.thread.review is None:
            raise InputError("There is no review to talk about yet. Paste one first.")
        return self.thread.review

    def _named(self, names: Sequence[str]) -> list[Finding]:
        self._review()
        known = self.thread.findings
        by_name = {name.casefold(): own for name, own in known.items()} | known
        if strays := [name for name in names if name not in known and name.casefold() not in by_name]:
            raise InputError(f"There is no finding for “{strays[0]}”. There are: {', '.join(known)}.")
        return [by_name.get(name) or by_name[name.casefold()] for name in names or self.thread.focus]

    def _other(self, model: str | None) -> Choice:
        """Unless one is named: local, or an API model that is ready, or else the shipped AEP."""
        offer, own = self.visitor.offer, self.choice
        others = [name for name in offer.models if name != own.model]
        ready = [name for name in others if name == "local" or (is_remote(name) and self.visitor.has_key_for(name))]
        model = model or next(iter(ready), None)
        if model in (None, "aep") and "local" in offer.models:
            return Choice("local", "thor" if own.method == "aep" and not model else "aep")
        if model in (None, own.model):
            return Choice(own.model, "direct" if own.method == "thor" else "thor")
        return Choice(model or "", votes=own.votes)


def quoted(finding: dict[str, Any]) -> str:
    return wording.shortened(finding["evidence"]["text"], 400)


def task_of(review: str, finding: Finding) -> Task:
    if finding.one_sentence and finding.evidence:
        return Task(review, sentence=Span(finding.evidence.start, finding.evidence.end))
    return Task(review, finding.target, finding.start)


def _corrected(review: str, finding: Finding, label: str) -> Finding:
    kept = finding.model_dump(include={"target", "start", "end", "one_sentence", "aspect"})
    answer: dict[str, Any] = {"status": "not_mentioned", "reason": "You said that the review does not speak of it."}
    if label != ABSENT:
        evidence = finding.evidence or Evidence(start=0, end=len(review), text=review)
        answer = {"status": "judged", "polarity": label, "evidence": evidence}
    return Finding(
        **kept,
        **answer,
        method=CORRECTED,
        model="user",
        second_opinion=finding.second_opinion if finding.method == CORRECTED else finding,
    )
