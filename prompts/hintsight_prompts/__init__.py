"""Every prompt, as a versioned data file, and the model-written examples."""

import hashlib
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

WORKED_EXAMPLES = Path(__file__).parent / "examples"
TAGGED_REVIEWS = Path(__file__).parent / "tagged"


@dataclass(frozen=True)
class PromptSet:
    """The wording for one kind of model."""

    name: str
    version: int
    digest: str
    whole_review: str
    named_target: str
    mention: str
    templates: Mapping[str, str]
    label_words: Mapping[str, str]
    implicit_words: Mapping[str, str]
    stance_words: Mapping[str, str]
    max_tokens: Mapping[str, int]
    patterns: Sequence[str] = ()
    # Whose aspect is asked for in a sentence with no target. For the whole thing's, a model says "overall quality".
    unnamed_target: str = "it"

    @property
    def revision(self) -> str:
        return f"{self.name}-v{self.version}-{self.digest}"


@cache
def load_prompts(name: str) -> PromptSet:
    source = _source(name)
    fields: dict[str, Any] = {"implicit_words": {}, "stance_words": {}} | tomllib.loads(source)
    return PromptSet(name=name, digest=hashlib.sha256(source.encode()).hexdigest()[:8], **fields)


@cache
def load_agent_prompts() -> dict[str, Any]:
    return tomllib.loads(_source("agent"))


def _source(name: str) -> str:
    return (Path(__file__).parent / "templates" / f"{name}.toml").read_text(encoding="utf-8")
