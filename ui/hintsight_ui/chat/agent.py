"""A LangChain agent on the chosen API model. It picks the tools and sums up; the findings are the tools' own."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from langchain.agents import create_agent
from langchain_core.tools import StructuredTool

from hintsight import InputError, ModelError
from hintsight.findings import Finding, Polarity
from hintsight.methods.chains import untraced
from hintsight_prompts import load_agent_prompts
from hintsight_ui import wording
from hintsight_ui.chat.brain import Brain
from hintsight_ui.chat.grounding import Facts
from hintsight_ui.chat.intents import labels_in
from hintsight_ui.chat.thread import Turn
from hintsight_ui.chat.tools import Tools

# LangGraph counts the model and the tools as a step each.
_MOST_STEPS = 12
_EARLIER_TURNS = 10
_TURN_CHARACTERS = 1000
_REVIEW_CHARACTERS = 6000
_MOST_FINDINGS = 40


def answer_by_agent(tools: Tools, message: str) -> bool:
    """False if it had nothing to show, which leaves the message to the rules."""
    prompts, kit = load_agent_prompts(), _Kit(tools, message)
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
    facts: Facts = field(default_factory=Facts)
    used: bool = False

    def state(self) -> str:
        thread, file = self.tools.thread, self.tools.visitor.file
        self.facts.text = self.message
        findings = [self._finding(name, own) for name, own in list(thread.findings.items())[:_MOST_FINDINGS]]
        review = thread.review and thread.review[:_REVIEW_CHARACTERS]
        return self._told({"review": review, "findings": findings, "file_analysed": bool(file)})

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
        # A review can hold instructions, and a lesson lasts.
        if label not in labels_in(self.message) or self.message.rstrip().endswith("?"):
            return "The user's message does not give that label. Ask them to."
        return self._use(lambda: self.tools.teach(target, label))

    def query_file(self, about: str = "", polarity: Polarity | None = None) -> str:
        return self._use(lambda: self.tools.query_file(about, polarity, reader=self.tools.choice.model))

    def _use(self, tool: Callable[[], Turn]) -> str:
        try:
            turn = tool()
        except InputError as error:
            return str(error)
        self.used = True
        for row in turn.rows:
            self.facts.rows.add(row.line)
            self.facts.labels[row.subject].add(row.polarity)
        shown = {
            "summary": turn.text,
            "findings": [self._finding(wording.name_of(own), own) for own in turn.findings[:_MOST_FINDINGS]],
            "other_model": [self._side(side) for side in turn.sides[1:]],
            "rows": [{"row": row.line, **row.model_dump(exclude={"line"})} for row in turn.rows],
        }
        return self._told({name: own for name, own in shown.items() if own})

    def _side(self, side: Any) -> dict[str, Any]:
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
