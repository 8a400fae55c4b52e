"""What a run will cost and how long it will take."""

import time
from datetime import timedelta
from typing import NamedTuple

from hintsight.analyzer import Analyzer
from hintsight.bulk.engine import size_of
from hintsight.bulk.ledger import Fields
from hintsight.methods.evidence import has_choice
from hintsight.methods.question import pose
from hintsight.models.names import parse_model_name
from hintsight.settings import load_settings
from hintsight.spool import Spool

_SAMPLE = 60
_TIMED_SAMPLE = 12
_TIMED_CHARACTERS = 500
_CHARACTERS_A_TOKEN = 4
_TOKENS_A_REPLY = 20
_SECONDS_A_REQUEST = 1
_ESCALATED_SHARE = 0.15
_TEMPLATES = {"direct": ["direct"], "thor": ["aspect", "opinion", "polarity"], "cot": ["reasoning", "conclusion"]}


class Estimate(NamedTuple):
    """`cost` is in US dollars, and null where a price is unknown."""

    requests: int
    seconds: float
    cost: float | None

    def __str__(self) -> str:
        cost = (
            "at an unknown price" if self.cost is None else f"for about US${self.cost:.{2 if self.cost >= 1 else 4}f}"
        )
        return f"Expect about {self.requests:,} requests {cost}, in {duration(self.seconds)} at a second each."


def remote_estimate(analyzer: Analyzer, reviews: Spool[Fields]) -> Estimate:
    """From the prompts of a sample. Nothing is sent."""
    sample = reviews.spread(_SAMPLE)
    tasks, settings, team = analyzer.tasks_of(sample), load_settings(), analyzer.team
    stages = [(team.main, "direct", 1.0), (team.senior, "thor", _ESCALATED_SHARE)]
    requests, cost = 0.0, 0.0
    priced = True
    for lazy, method, share in stages if analyzer.method == "auto" else [(team.main, analyzer.method, 1.0)]:
        if lazy and lazy.remote:
            model = lazy()
            questions = [own for task in tasks for own in pose(model, *task[:3], sentence=task.sentence)]
            prompts = [
                own.prompt(model, name, aspect="", opinion="") for own in questions for name in _TEMPLATES[method]
            ]
            if method == "direct":
                prompts += [own.prompt(model, "evidence") for own in questions if has_choice(own)]
            if method != "thor":
                prompts += [own.prompt(model, "aspect") for own in questions if own.one_sentence]
            times = share * (analyzer.votes if method == "thor" else 1) * len(reviews) / len(sample)
            read = sum(len(prompt) + len(model.prompts.templates["system"]) for prompt in prompts) / _CHARACTERS_A_TOKEN
            price = settings.prices.get(parse_model_name(lazy.name).source or settings.openai_model)
            priced &= price is not None
            requests += len(prompts) * times
            cost += times * (read * price[0] + len(prompts) * _TOKENS_A_REPLY * price[1]) / 1e6 if price else 0
    return Estimate(round(requests), requests * _SECONDS_A_REQUEST / settings.api_concurrency, cost if priced else None)


def local_seconds(analyzer: Analyzer, reviews: Spool[Fields]) -> float:
    """From the time that the openings of a few reviews take. `analyzer` must be local."""
    sample = [
        {"text": own["text"][:_TIMED_CHARACTERS], "targets": [target["target"] for target in own["targets"][:3]]}
        for own in reviews.spread(_TIMED_SAMPLE)
    ]
    analyzer.tasks_of(sample[:1])  # loads the models
    started = time.monotonic()
    analyzer.analyze_many(sample)
    seconds = time.monotonic() - started
    return seconds * sum(size_of(**own) for own in reviews) / sum(size_of(**own) for own in sample)


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
