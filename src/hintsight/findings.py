"""What goes into an analysis and what comes out."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Polarity = Literal["positive", "negative", "neutral"]
Status = Literal["judged", "not_mentioned", "unreadable", "failed"]
HopName = Literal["aspect", "opinion", "polarity"]

POLARITIES: tuple[Polarity, ...] = ("positive", "negative", "neutral")
# A fourth answer, offered only for a target that the review does not name. It becomes the status `not_mentioned`.
ABSENT = "absent"
# What SemEval calls a target that is both praised and blamed. It is never an answer.
CONFLICT = "conflict"
# The method of a finding whose label the user gave.
CORRECTED = "corrected"


class Target(BaseModel):
    """What to judge. `start` picks one occurrence when the review has several."""

    model_config = ConfigDict(extra="forbid")

    target: str
    start: int | None = None


class Evidence(BaseModel):
    start: int
    end: int
    text: str


class Usage(BaseModel):
    """`cost` is in US dollars, and null where the price is unknown. `replayed` requests came from the answer store."""

    requests: int = 0
    replayed: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0

    def __add__(self, other: Self) -> Usage:
        return Usage(
            requests=self.requests + other.requests,
            replayed=self.replayed + other.replayed,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


class Ballot(BaseModel):
    """One answer of the model. One with an `error` is no vote. `prompt` is set where it is not the hop's."""

    text: str | None = None
    score: float | None = None
    prompt: str | None = None
    error: str | None = None

    @property
    def unanswered(self) -> bool:
        return self.text is None and self.error is not None


class Candidate(BaseModel):
    """A group of answers that mean the same, named by its most confident member."""

    text: str
    votes: int


class Hop(BaseModel):
    name: HopName
    prompt: str
    chosen: str | None
    candidates: list[Candidate]
    ballots: list[Ballot]


class Neighbour(BaseModel):
    """A taught example that lies near a target."""

    id: int
    text: str
    target: str | None
    label: str
    similarity: float
    start: int | None = Field(None, exclude=True)


class Finding(BaseModel):
    """The result for one target. `reason` says why it is not `judged`, and `fallback` why another model answered.

    Where two methods were weighed, `second_opinion` is the one that did not decide.
    """

    target: str | None
    start: int | None
    end: int | None
    status: Status
    polarity: Polarity | None = None
    confidence: float | None = None
    unsure: bool | None = None
    implicit: bool | None = None
    evidence: Evidence | None = None
    aspect: str | None = None
    opinion: str | None = None
    method: str
    model: str
    fallback: str | None = None
    reason: str | None = None
    usage: Usage = Usage()
    hops: list[Hop] = []
    probabilities: dict[str, float] | None = None
    second_opinion: Finding | None = None
    examples: list[Neighbour] = []
    # The model that was asked for gave no answer, so a later run should ask it again.
    provisional: bool = False
    # With no target: it is about one sentence, not the whole review.
    one_sentence: bool = False

    @property
    def label(self) -> str | None:
        return ABSENT if self.status == "not_mentioned" else self.polarity

    @property
    def split(self) -> bool:
        """Whether the votes on the label differed."""
        return bool(self.hops) and len(self.hops[-1].candidates) > 1

    def changed(self, **fields: Any) -> Finding:
        return self.model_copy(update=fields)


class Result(BaseModel):
    text: str
    findings: list[Finding]
