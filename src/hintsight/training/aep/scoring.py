"""Steps 3 and 5: choosing each row's template, first by BERT and then by the classifier."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from hintsight.corpora.rows import Row
from hintsight.errors import ModelError
from hintsight.methods.aep.prompts import fill
from hintsight.methods.question import Question
from hintsight.models.devices import encoder_runtime
from hintsight.models.protocol import LabelQuery, Model
from hintsight.models.torch_runtime import load_network
from hintsight.models.weights import model_type, plain_weights
from hintsight.progress import progress
from hintsight_prompts import load_prompts

_AT_ONCE = 32


class Sample(NamedTuple):
    """A training row with its features, and the number of its template."""

    row: Row
    question: Question
    features: list[str]
    template: int = 0

    @property
    def prompt(self) -> str:
        return fill(load_prompts("aep"), self.question.subject, self.features)[self.template]

    def query(self, model: Model, layout: str) -> LabelQuery:
        return self.question.query(model, layout, prompt=self.prompt)


@torch.no_grad()
def most_fluent(samples: Sequence[Sample], scorer: str, device: str) -> list[int]:
    """Equation 2: the template in whose masked places BERT finds the features likeliest.

    A feature of several word pieces is scored by its first.
    """
    weights = plain_weights(scorer)
    if model_type(weights.base) != "bert":
        raise ModelError(f"{scorer} is not a BERT, so it cannot score the prompts. Name one.")
    tokenizer, runtime = weights.tokenizer(), encoder_runtime(weights, device)
    head = load_network(transformers.AutoModelForMaskedLM, weights.base).cls.to(device)
    # The masked prompts hold no review, so rows with one target share them.
    groups = defaultdict(list)
    for index, sample in enumerate(samples):
        groups[sample.question.subject, len(sample.features)].append(index)
    chosen, shapes = [0] * len(samples), [shape for shape in groups if shape[1]]
    with progress("Scoring prompts", len(shapes)) as advance:
        for batch in batched(shapes, _AT_ONCE):
            for shape, states in zip(batch, _masked_states(batch, tokenizer, runtime), strict=True):
                chances = head(torch.from_numpy(states).to(device)).softmax(-1)
                for index in groups[shape]:
                    pieces = [tokenizer.encode(word).ids[1] for word in samples[index].features]
                    chosen[index] = int(chances[:, range(len(pieces)), pieces].sum(-1).argmax())
            advance(len(batch))
    return chosen


def _masked_states(shapes: Sequence[tuple[str, int]], tokenizer: Any, runtime: Any) -> list[np.ndarray]:
    """For each target and number of features, an array of templates by masks by width."""
    prompts, mask = load_prompts("aep"), tokenizer.token_to_id("[MASK]")
    texts = [text for subject, count in shapes for text in fill(prompts, subject, ["[MASK]"] * count)]
    sources = [tokenizer.encode(text).ids for text in texts]
    masked = iter(states[np.equal(ids, mask)] for ids, states in zip(sources, runtime.encode(sources), strict=True))
    return [np.array([next(masked) for _ in prompts.patterns]) for _ in shapes]


def rescored(samples: Sequence[Sample], classifier: Model, layout: str, threshold: float) -> list[int]:
    """Algorithm 1: a prompt under which the gold label is not above the threshold gives way to the best other one."""

    def chances(asked: Sequence[Sample]) -> list[float]:
        verdicts = classifier.classify([sample.query(classifier, layout) for sample in asked])
        return [verdict.support(sample.row.label) for sample, verdict in zip(asked, verdicts, strict=True)]

    chosen = [sample.template for sample in samples]
    doubtful = [index for index, chance in enumerate(chances(samples)) if chance <= threshold]
    with progress("Rescoring prompts", len(doubtful)) as advance:
        for index in doubtful:
            others = [number for number in range(len(classifier.prompts.patterns)) if number != chosen[index]]
            chosen[index] = others[np.argmax(chances([samples[index]._replace(template=own) for own in others]))]
            advance(1)
    return chosen
