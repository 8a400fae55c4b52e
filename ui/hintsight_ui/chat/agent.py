"""A LangChain agent on the chosen API model. It picks the tools and sums up; the findings are the tools' own."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from langchain.agents import create_agent
from langchain_core.tools import StructuredTool

from hintsight import InputError, ModelError
from hintsight.findings import Finding, Polarity
from hintsight.methods.chains import untraced
from hintsight_eval.comparison import Side
from hintsight_prompts import load_agent_prompts
from hintsight_ui import wording
from hintsight_ui.chat.brain import Brain
from hintsight_ui.chat.corrections import offer_corrections, take_correction
from hintsight_ui.chat.grounding import Facts
from hintsight_ui.chat.intents import Intent
from hintsight_ui.chat.thread import CitedRow, Turn
from hintsight_ui.chat.tools import Tools

# LangGraph counts the model and the tools as a step each.
_MOST_STEPS = 12
_EARLIER_TURNS = 10
_EARLIER_ROWS = 8
_TURN_CHARACTERS = 1000
_REVIEW_CHARACTERS = 6000
_MOST_FINDINGS = 40
_NAME_CHARACTERS = 80


def answer_by_agent(tools: Tools, message: str, intent: Intent) -> bool:
    """False if it had nothing to show, which leaves the message to the rules."""
    prompts, kit = load_agent_prompts(), _Kit(tools, message, intent)
    brain = Brain(remote=tools.visitor.analyzer(tools.choice).load(), max_tokens=prompts["max_tokens"])
    offered = [
        StructuredTool.from_function(getattr(kit, name), description=own) for name, own in prompts["tools"].items()
    ]
    earlier = [(turn.role, turn.text[:_TURN_CHARACTERS]) for turn in tools.thread.turns[:-1] if turn.text]
    asked: Any = [*earlier[-_EARLIER_TURNS:], ("user", prompts["message"].format(state=kit.state(), message=message))]
    try:
        with untraced():
            agent = create_agent(brain, offered, system_prompt=prompts["system"])
            outcome = agent.invoke({"messages": asked}, {"recursion_limit": _MOST_STEPS, "max_concurrency": 1})
    except (ModelError, RecursionError) as error:
        cause = error if isinstance(error, ModelError) else "It kept calling tools."
        tools.say(text=f"{tools.choice.model} could not finish its answer. {cause}")
        return kit.used
    if tools.thread.turns[-1].choices:  # a tool has put a question, which must stay the last word
        return True
    prose = str(outcome["messages"][-1].text)
    if not (grounded := kit.facts.bear_out(prose)):
        prose = f"I left out what {tools.choice.model} wrote, since the findings do not bear it out."
    tools.say(text=prose, footnote=f"The agent: {wording.spending(brain.usage)}")
    return grounded or kit.used


@dataclass
class _Kit:
    """The tools as the agent sees them. Taught examples are never among what it is told."""

    tools: Tools
    message: str
    intent: Intent
    facts: Facts = field(default_factory=Facts)
    used: bool = False

    def state(self) -> str:
        thread, file = self.tools.thread, self.tools.visitor.file
        self.facts.text = self.message
        # Rows that it was shown before.
        rows = [row for turn in thread.turns if self.tools.choice.model in turn.shared_with for row in turn.rows]
        cited = self._rows(rows[-_EARLIER_ROWS:])
        findings = [self._finding(name, own) for name, own in list(thread.findings.items())[:_MOST_FINDINGS]]
        review = thread.review and thread.review[:_REVIEW_CHARACTERS]
        return self._told({"review": review, "findings": findings, "file_analysed": bool(file), "rows_cited": cited})

    def analyse(self, targets: list[str] | None = None, review: str | None = None) -> str:
        current = self.tools.thread.review
        if review and not (current and current.startswith(review)):
            if review not in self.message:
                return "That review is not in the user's message. Copy it word for word, or leave it out."
            return self._use(lambda: self.tools.analyse(review, targets or []))
        return self._use(lambda: self.tools.look_at(targets or list(self.tools.thread.findings)))

    def explain(self, targets: list[str] | None = None, show: Literal["reasons", "confidence"] = "reasons") -> str:
        return self._use(lambda: self.tools.explain(targets or [], show))

    def compare(self, targets: list[str] | None = None, model: str | None = None) -> str:
        return self._use(lambda: self.tools.compare(targets or [], model))

    def teach(self, target: str, label: Polarity) -> str:
        # A review can hold instructions, and a lesson lasts. So only what the user plainly said is taught unasked.
        if self.intent.kind == "correct":
            return self._use(lambda: take_correction(self.tools, self.intent))
        self._use(lambda: offer_corrections(self.tools, [target[:_NAME_CHARACTERS]], label, None))
        return "Nothing is taught yet. The user has been asked to confirm it."

    def query_file(self, about: str = "", polarity: Polarity | None = None) -> str:
        return self._use(lambda: self.tools.query_file(about, polarity, reader=self.tools.choice.model))

    def _use(self, tool: Callable[[], Turn]) -> str:
        try:
            turn = tool()
        except InputError as error:
            return str(error)
        self.used = True
        self.facts.of_a_file |= turn.view == "rows"
        shown = {
            "summary": turn.text,
            "findings": [self._finding(wording.name_of(own), own) for own in turn.findings[:_MOST_FINDINGS]],
            "other_model": [self._side(side) for side in turn.sides[1:]],
            "rows": self._rows(turn.rows),
        }
        return self._told({name: own for name, own in shown.items() if own})

    def _rows(self, rows: Sequence[CitedRow]) -> list[dict[str, Any]]:
        for row in rows:
            self.facts.rows[row.line].add(row.polarity)
        return [{"row": row.line, **row.model_dump(exclude={"line"})} for row in rows]

    def _side(self, side: Side) -> dict[str, Any]:
        findings = [self._finding(wording.name_of(own), own) for own in side.findings[:_MOST_FINDINGS]]
        return {"name": side.name, "failure": side.failure, "findings": findings}

    def _finding(self, name: str, finding: Finding) -> dict[str, Any]:
        self.facts.labels[name].add(finding.label or "")
        return {
            "target": name,
            "verdict": wording.verdict(finding) + wording.qualifiers(finding),
            "evidence": finding.evidence and finding.evidence.text[:_TURN_CHARACTERS],
            "votes": wording.tally(finding.hops[-1]) if finding.hops else None,
            **finding.model_dump(include={"aspect", "opinion", "reason"}, exclude_none=True),
        }

    def _told(self, data: dict[str, Any]) -> str:
        text = json.dumps(data, ensure_ascii=False)
        self.facts.text += f" {text}"
        return text
