"""A chat model behind an API: one request for each vote, a few at a time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from hintsight.findings import Ballot, Usage
from hintsight.models.endpoint import Endpoint, Reply
from hintsight.models.protocol import Generation, LabelQuery, Verdict
from hintsight.models.replies import read_verdict
from hintsight.store import AnswerStore
from hintsight.text.normalise import for_chat
from hintsight_prompts import load_prompts

# The first vote is the model's most likely answer; the others are sampled.
_TEMPERATURE = 0.7


class _Vote(NamedTuple):
    prompt: str
    max_tokens: int
    number: int


class RemoteModel:
    english_only = False
    remote = True
    # Small enough for Ollama's default context, past which it drops text silently.
    target_window = 4000
    review_window = 8000

    def __init__(self, name: str, endpoint: Endpoint, seed: int = 0, store: AnswerStore | None = None) -> None:
        self.name = name
        self.prompts = load_prompts("chat")
        self._endpoint, self._seed, self._store = endpoint, seed, store
        # One pool for every caller, so that the limit holds for the server as a whole.
        self._pool = ThreadPoolExecutor(endpoint.concurrency)
        self.revision = endpoint.model

    def clean(self, text: str) -> str:
        return for_chat(text)

    def generate(self, prompts: Sequence[str], count: int, max_tokens: int) -> list[Generation]:
        replies = self._ask([_Vote(prompt, max_tokens, number) for prompt in prompts for number in range(count)])
        groups = [replies[first : first + count] for first in range(0, len(replies), count)]
        return [
            Generation(
                [Ballot(text=reply.text, error=reply.error) for reply in group],
                sum((reply.usage for reply in group), Usage()),
            )
            for group in groups
        ]

    def classify(self, queries: Sequence[LabelQuery]) -> list[Verdict]:
        replies = self._ask([_Vote(query.prompt, self.prompts.max_tokens["label"], query.vote) for query in queries])
        return [
            replace(read_verdict(reply.text, query.labels, self.prompts), usage=reply.usage)
            if reply.text
            else Verdict(None, error=reply.error, usage=reply.usage)
            for query, reply in zip(queries, replies, strict=True)
        ]

    def _ask(self, votes: Sequence[_Vote]) -> list[Reply]:
        failures: list[Reply] = []
        distinct = list(dict.fromkeys(votes))
        replies = dict(zip(distinct, self._pool.map(lambda vote: self._reply(vote, failures), distinct), strict=True))
        ordered = []
        for vote in votes:
            ordered.append(replies[vote])
            replies[vote] = replace(replies[vote], usage=Usage())  # a repeated review is paid for once
        return ordered

    def _reply(self, vote: _Vote, failures: list[Reply]) -> Reply:
        """`failures` holds the batch's failures since its last answer. Enough of them end its requests."""
        system = self.prompts.templates["system"]
        request = [self._endpoint.url, self._endpoint.model, system, *vote, self._seed]
        if self._store and (stored := self._store.get(request)):
            return Reply(stored["text"], usage=Usage(**stored["usage"] | {"replayed": 1}))
        recent = failures.copy()
        if sum(failure.doom for failure in recent) >= 1:
            return recent[-1]
        reply = self._endpoint.complete(system, vote.prompt, vote.max_tokens, _TEMPERATURE if vote.number else 0)
        if reply.doom:
            failures.append(reply)
        else:
            failures.clear()
        if self._store and reply.text:
            self._store.put(request, {"text": reply.text, "usage": reply.usage.model_dump()})
        return reply
