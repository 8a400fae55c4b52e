"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

_MODEL = "local, hf:NAME_OR_FOLDER, openai, openai:NAME, compatible:NAME@URL, or a folder that train wrote."
_METHOD = "thor (three voted hops), direct (one prompt), cot (zero-shot chain of thought) or auto (now direct)."
_VOTES = "Candidates for each hop of thor, 1 to 32."

Model = Annotated[str, Option(help=_MODEL)]
Models = Annotated[list[str] | None, Option("--model", help=f"{_MODEL} May repeat.  [default: local]")]
Method = Annotated[str, Option(help=_METHOD)]
Methods = Annotated[list[str] | None, Option("--method", help=f"{_METHOD} May repeat.")]
Votes = Annotated[int, Option(help=_VOTES)]
VoteCounts = Annotated[list[int] | None, Option("--votes", help=f"{_VOTES} May repeat.  [default: 5]")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Seed = Annotated[int, Option(help="Fixes the local model's samples.")]
NoFallback = Annotated[bool, Option("--no-fallback", help="Let no other model answer. None does in this version.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
DataDir = Annotated[Path | None, Option(help="A folder of the public data sets. Without it they are downloaded.")]
Report = Annotated[Path | None, Option(help="Also write a one-file HTML report.")]
