"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

_MODEL = (
    "local, local-large, hf:NAME_OR_FOLDER, openai, openai:NAME, compatible:NAME@URL, or a folder that train wrote."
)
_METHOD = "thor (three voted hops), direct, auto (direct, then thor if unsure), cot, aep, tagger, protonet or nnshot."
_VOTES = "Candidates for each hop of thor, 1 to 32: 5 unless given, or 1 in auto."

Model = Annotated[str, Option(help=_MODEL)]
Models = Annotated[list[str] | None, Option("--model", help=f"{_MODEL} May repeat.  [default: local]")]
Method = Annotated[str, Option(help=_METHOD)]
Methods = Annotated[list[str] | None, Option("--method", help=f"{_METHOD} May repeat.")]
Votes = Annotated[int | None, Option(help=_VOTES)]
VoteCounts = Annotated[list[int] | None, Option("--votes", help=f"{_VOTES} May repeat.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Seed = Annotated[int, Option(help="Fixes the local model's samples.")]
NoFallback = Annotated[bool, Option("--no-fallback", help="Let no other model answer.")]
Examples = Annotated[str | None, Option(metavar="SET", help="Follow this set of taught examples.")]
EscalateTo = Annotated[str | None, Option(metavar="MODEL", help="The model that runs the chain in auto.")]
MaxCost = Annotated[float | None, Option(min=0, help="Spend at most this many US dollars on API models.")]
WholeReview = Annotated[bool, Option("--whole-review", help="With no target, judge the review as one, and find none.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
DataDir = Annotated[Path | None, Option(help="A folder of the public data sets. Without it they are downloaded.")]
Report = Annotated[Path | None, Option(help="Also write a one-file HTML report.")]


def for_analyzer(context: Context) -> dict[str, Any]:
    """The shared options of a command, as `Analyzer` takes them."""
    given = context.params
    same = ("model", "method", "votes", "examples", "escalate_to", "max_cost", "device", "seed")
    opposites = {"fallback": not given["no_fallback"], "discover": not given.get("whole_review")}
    return {name: given[name] for name in same} | opposites
