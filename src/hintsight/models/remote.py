"""A chat model behind an API: one request for each vote, a few at a time."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

from hintsight.findings import Ballot, Usage
from hintsight.models.endpoint import Endpoint, Message, Reply
from hintsight.models.guards import Breaker, CapReachedError
from hintsight.models.protocol import Generation, LabelQuery, Verdict
from hintsight.models.replies import read_verdict
from hintsight.progress import before_model
from hintsight.store import AnswerStore
from hintsight.text.normalise import for_chat
from hintsight_prompts import load_prompts

# The first vote is the model's most likely answer; the others are sampled.
_TEMPERATURE = 0.7
# Two calls in a row without one answer mean that the server is down, however few requests they made.
_SILENT_CALL = 1 / 2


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
        self._breaker = Breaker(endpoint.pause)
        # One pool for every caller, so that the limit holds for the server as a whole.
        self._pool = ThreadPoolExecutor(endpoint.concurrency)
        self.revision = endpoint.model

    def clean(self, text: str) -> str:
        return for_chat(text)

    def generate(self, prompts: Sequence[str], count: int, max_tokens: int) -> list[Generation]:
        replies = self._ask([_Vote(prompt, max_tokens, number) for prompt in prompts for number in range(count)])
        return [
            Generation(
                [Ballot(text=reply.text, error=reply.error) for reply in group],
                sum((reply.usage for reply in group), Usage()),
            )
            for group in batched(replies, count)
        ]

    def classify(self, queries: Sequence[LabelQuery]) -> list[Verdict]:
        replies = self._ask([_Vote(query.prompt, self.prompts.max_tokens["label"], query.vote) for query in queries])
        return [
            replace(read_verdict(reply.text, query.labels, self.prompts), usage=reply.usage)
            if reply.text
            else Verdict(None, error=reply.error, usage=reply.usage)
            for query, reply in zip(queries, replies, strict=True)
        ]

    def converse(self, messages: Sequence[Message], tools: Sequence[Message], max_tokens: int) -> Reply:
        """One turn of an agent, under the same cap and breaker as a vote. It is never stored."""
        if (refusal := self._breaker.refusal()) and not self._breaker.may_try_again():
            return Reply(error=refusal)
        return self._complete(messages, max_tokens, 0, tools)

    def _ask(self, votes: Sequence[_Vote]) -> list[Reply]:
        before_model()
        distinct = list(dict.fromkeys(votes))
        replies = {vote: reply for vote in distinct if (reply := self._stored(vote))}
        waiting = [vote for vote in distinct if vote not in replies]
        if waiting and self._breaker.may_try_again():
            trial = waiting.pop(0)
            replies[trial] = self._send(trial)
        fresh = list(self._pool.map(self._reply, waiting))
        if fresh and all(reply.doom for reply in fresh):
            self._breaker.record(_SILENT_CALL, fresh[-1].error)
        replies |= zip(waiting, fresh, strict=True)
        ordered = []
        for vote in votes:
            ordered.append(replies[vote])
            replies[vote] = replace(replies[vote], usage=Usage())  # a repeated review is paid for once
        return ordered

    def _request(self, vote: _Vote) -> list[object]:
        return [self._endpoint.url, self._endpoint.model, self.prompts.templates["system"], *vote, self._seed]

    def _stored(self, vote: _Vote) -> Reply | None:
        stored = self._store.get(self._request(vote)) if self._store else None
        return Reply(stored["text"], usage=Usage(**stored["usage"] | {"replayed": 1})) if stored else None

    def _reply(self, vote: _Vote) -> Reply:
        refusal = self._breaker.refusal()
        return Reply(error=refusal) if refusal else self._send(vote)

    def _send(self, vote: _Vote) -> Reply:
        messages = [
            {"role": "system", "content": self.prompts.templates["system"]},
            {"role": "user", "content": vote.prompt},
        ]
        reply = self._complete(messages, vote.max_tokens, _TEMPERATURE if vote.number else 0)
        if self._store and reply.text:
            self._store.put(self._request(vote), {"text": reply.text, "usage": reply.usage.model_dump()})
        return reply

    def _complete(
        self, messages: Sequence[Message], max_tokens: int, temperature: float, tools: Sequence[Message] = ()
    ) -> Reply:
        started = time.monotonic()
        try:
            reply = self._endpoint.complete(messages, max_tokens, temperature, tools)
        except CapReachedError as error:
            return Reply(error=str(error))
        self._breaker.record(reply.doom, reply.error, time.monotonic() - started)
        return reply
