"""A T5 on this machine: answers are sampled from a seed, and labels are scored, not parsed."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched

import numpy as np
from tokenizers import Tokenizer

from hintsight.errors import ModelError
from hintsight.findings import Ballot, Usage
from hintsight.models.manifest import Calibration
from hintsight.models.protocol import Generation, LabelQuery, Verdict
from hintsight.models.runtime import Decoded, Encodings, Request, Runtime
from hintsight.text.normalise import for_t5
from hintsight_prompts import PromptSet

# Only an answer's opening is sampled. It holds the choice (the aspect; the stance and verdict), while sampling
# further on would only add slips to the reason.
SAMPLED_TOKENS = 3
TEMPERATURE = 0.7
# T5's English vocabulary has 32,100 pieces; multilingual ones have about 250,000.
_MULTILINGUAL_VOCABULARY = 100_000
# Each prompt's logits take 128 kB a step, so only this many prompts are decoded at once.
_PROMPTS_AT_ONCE = 128
# Only a flood of symbols, spelt out, makes a window this long. Attention over all of it would take gigabytes.
_MOST_TOKENS = 1024


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


@dataclass
class LocalModel:
    name: str
    revision: str
    prompts: PromptSet
    tokenizer: Tokenizer
    runtime: Runtime
    calibration: Mapping[str, Calibration] = field(default_factory=dict)
    seed: int = 0
    remote: bool = False
    target_window: int = 450
    review_window: int = 1400
    english_only: bool = field(init=False)

    def __post_init__(self) -> None:
        self.english_only = self.tokenizer.get_vocab_size() < _MULTILINGUAL_VOCABULARY

    def clean(self, text: str) -> str:
        return for_t5(text) if self.english_only else text.replace("<", "‹")

    def generate(self, prompts: Sequence[str], count: int, max_tokens: int) -> list[Generation]:
        """One answer is the most likely one; several are sampled."""
        if count > 1:
            return self.sample(prompts, count, max_tokens)
        requests = self._requests(prompts)
        answers = self.runtime.decode(requests, max_tokens)
        return [
            Generation([self._ballot(answer)], _usage(request, [answer]))
            for request, answer in zip(requests, answers, strict=True)
        ]

    def sample(self, prompts: Sequence[str], count: int, max_tokens: int) -> list[Generation]:
        return [own for batch in batched(prompts, _PROMPTS_AT_ONCE) for own in self._sample(batch, count, max_tokens)]

    def classify(self, queries: Sequence[LabelQuery]) -> list[Verdict]:
        distinct = list({(query.prompt, query.labels): query for query in queries}.values())
        steps = 2 if self.prompts.implicit_words else 1
        verdicts: dict[tuple[str, tuple[str, ...]], Verdict] = {}
        for batch in batched(distinct, _PROMPTS_AT_ONCE):
            requests = self._requests([query.prompt for query in batch])
            for query, request, answer in zip(
                batch, requests, self.runtime.decode(requests, steps, steps), strict=True
            ):
                verdicts[query.prompt, query.labels] = self._verdict(query, request, answer)
        return [verdicts[query.prompt, query.labels] for query in queries]

    def _requests(self, prompts: Sequence[str]) -> list[Request]:
        sources, half = [self.tokenizer.encode(prompt).ids for prompt in prompts], _MOST_TOKENS // 2
        return [Request(tuple(ids if len(ids) <= _MOST_TOKENS else ids[:half] + ids[-half:])) for ids in sources]

    def _sample(self, prompts: Sequence[str], count: int, max_tokens: int) -> list[Generation]:
        # The draws are made here, so that every runtime makes the same ones. Samples follow the most likely
        # answer until they draw another token, so that path is decoded once, and each distinct branch once more.
        requests = self._requests(prompts)
        encodings: Encodings = {}
        trunks = self.runtime.decode(requests, max_tokens, SAMPLED_TOKENS, encodings)
        forks = [self._draw_forks(prompt, trunk, count) for prompt, trunk in zip(prompts, trunks, strict=True)]
        branches = {
            Request(request.source, prefix): score
            for request, drawn in zip(requests, forks, strict=True)
            for prefix, score in drawn
            if prefix
        }
        finished = {branch: Decoded(list(branch.prefix), score, np.empty(0)) for branch, score in branches.items()}
        end = self.tokenizer.token_to_id("</s>")
        unended = [branch for branch in branches if branch.prefix[-1] != end]
        for branch, answer in zip(unended, self.runtime.decode(unended, max_tokens, 0, encodings), strict=True):
            finished[branch] = answer._replace(log_probability=answer.log_probability + branches[branch])
        generations = []
        for request, trunk, drawn in zip(requests, trunks, forks, strict=True):
            answers = [finished[Request(request.source, prefix)] if prefix else trunk for prefix, _ in drawn]
            generations.append(Generation([self._ballot(answer) for answer in answers], _usage(request, answers)))
        return generations

    def _draw_forks(self, prompt: str, trunk: Decoded, count: int) -> list[tuple[tuple[int, ...], float]]:
        """For each sample, its tokens up to the first that leaves the trunk (none if it stays), and their score."""
        digest = hashlib.sha256(f"{self.seed}:{prompt}".encode()).digest()
        draws = np.random.default_rng(list(digest)).random((len(trunk.logits), count))
        scores = log_softmax(trunk.logits)
        cumulative = np.exp(log_softmax(trunk.logits / TEMPERATURE)).cumsum(axis=-1, dtype=np.float64)
        drawn = [np.searchsorted(total, draw * total[-1]) for total, draw in zip(cumulative, draws, strict=True)]
        forks = []
        for tokens in np.transpose(drawn).tolist():
            length = next((step + 1 for step, token in enumerate(tokens) if token != trunk.tokens[step]), 0)
            forks.append((tuple(tokens[:length]), float(scores[range(length), tokens[:length]].sum())))
        return forks

    def _ballot(self, answer: Decoded) -> Ballot:
        text = self.tokenizer.decode(answer.tokens).strip()
        if not text:
            return Ballot(error="The model's answer was empty.")
        return Ballot(text=text, score=round(answer.log_probability, 4))

    def _verdict(self, query: LabelQuery, request: Request, answer: Decoded) -> Verdict:
        calibration = self.calibration.get(query.task) or Calibration()
        logits = answer.logits[0, [self._word_ids[label] for label in query.labels]].astype(np.float64)
        logits = logits * calibration.scale + [calibration.bias.get(label, 0.0) for label in query.labels]
        probabilities = dict(zip(query.labels, np.exp(log_softmax(logits)).tolist(), strict=True))
        implicit = None
        if len(answer.logits) > 1:
            implicit = bool(answer.logits[1, self._word_ids["implicit"]] > answer.logits[1, self._word_ids["explicit"]])
        return Verdict(query.labels[int(logits.argmax())], probabilities, implicit, usage=_usage(request, [answer]))

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        words = {**self.prompts.label_words, **self.prompts.implicit_words}
        ids = {name: self.tokenizer.encode(word, add_special_tokens=False).ids[0] for name, word in words.items()}
        if len(set(ids.values())) < len(ids):
            raise ModelError(f"{self.name} has no distinct tokens for the labels, so it cannot score them. Use a T5.")
        return ids


def _usage(request: Request, answers: Sequence[Decoded]) -> Usage:
    written = sum(len(answer.tokens) for answer in answers)
    return Usage(requests=1, input_tokens=len(request.source), output_tokens=written)
