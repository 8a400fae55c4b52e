"""One Chat Completions request: where it may go, what it carries, and what its outcome means."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion

from hintsight.errors import InputError, ModelError
from hintsight.findings import Usage
from hintsight.models.guards import Budget
from hintsight.models.names import ModelName, is_loopback
from hintsight.models.retries import is_out_of_quota, with_retries
from hintsight.settings import Settings

# The SDK adds headers from OPENAI_* variables, which may hold secrets. Other servers get only these.
_PLAIN_HEADERS = frozenset({"accept", "accept-encoding", "connection", "content-length", "content-type", "host"})
# Not every OpenAI model takes these. One that the API names as unsupported is left out from then on.
_OPTIONAL = ("reasoning_effort", "temperature")
_HIDDEN_REASONING_TOKENS = 4096
_FRAMING_TOKENS = 32
# Eight of these in a row mean that the server is down. Fewer may be the votes of one awkward review.
_OUTAGE = 1 / 8


Message = dict[str, Any]


class ToolCall(NamedTuple):
    """`arguments` is meant to be JSON, but is whatever the model wrote."""

    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Reply:
    """Text, or the error in its place. `doom` is 1 if every other request would fail too, and less if it may."""

    text: str | None = None
    error: str | None = None
    doom: float = 0
    usage: Usage = field(default_factory=Usage)
    calls: Sequence[ToolCall] = ()


class Endpoint:
    def __init__(self, name: ModelName, settings: Settings, budget: Budget | None = None) -> None:
        self._settings, self._budget = settings, budget
        self._is_openai = name.kind == "openai"
        self._key_name = "OPENAI_API_KEY" if self._is_openai else "HINTSIGHT_COMPATIBLE_API_KEY"
        self._unsupported: set[str] = set()
        self.model = name.source or settings.openai_model
        self.url = name.url or _openai_url(settings)
        self.concurrency, self.pause = settings.api_concurrency, settings.api_pause
        key = settings.openai_api_key if self._is_openai else settings.compatible_api_key
        self._key = key.get_secret_value().strip() if key else ""
        if self._is_openai and not self._key:
            raise ModelError("OPENAI_API_KEY is not set. Set it, or use --model local, which needs no key.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError(f"{self._key_name} holds a character that no key has. Copy the key again.")
        if budget and self._cost(0, 0) is None:
            raise InputError(f"The price of {self.model} is unknown, so no cap can hold. Add it to HINTSIGHT_PRICES.")
        http = openai.DefaultHttpxClient(
            follow_redirects=False,  # a redirect would take the review to a server that the user did not choose
            trust_env=not is_loopback(urlsplit(self.url).hostname),  # as would a proxy, for a server on this machine
            event_hooks={"request": [] if self._is_openai else [self._keep_plain_headers]},
        )
        self._client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=self.url,
            timeout=settings.api_timeout,
            max_retries=0,
            http_client=http,
        )

    def complete(self, messages: Any, max_tokens: int, temperature: float, tools: Sequence[Message] = ()) -> Reply:
        """Raises `CapReachedError` in place of an attempt that might pass the cap."""
        options, most = self._options(max_tokens, temperature), self._most_cost([*messages, *tools], max_tokens)
        if tools:
            options["tools"] = tools

        def attempt() -> Any:
            self._reserve(most)
            try:
                return self._client.chat.completions.create(model=self.model, messages=messages, **options)
            except openai.APIError as error:
                # The server may bill a request that we stopped waiting for, or whose reply is garbled.
                billed = isinstance(error, openai.APITimeoutError | openai.APIResponseValidationError)
                self._settle(most, None if billed else 0)
                raise

        try:
            completion = with_retries(attempt, self._settings.api_attempts)
        except openai.APIResponseValidationError, ValueError:  # the body was not JSON, or not even text
            completion = None
        except openai.APIError as error:
            if self._is_openai and error.param in _OPTIONAL and error.param in options:
                self._unsupported.add(error.param)
                return self.complete(messages, max_tokens, temperature, tools)
            return self._failure(error)
        try:
            reply = self._read(completion, bool(tools))
        except AttributeError, LookupError, TypeError, ValueError:  # the SDK does not check a reply's shape
            cause = f"{self.url} did not send a chat completion."
            return Reply(error=f"{cause} Check that the URL ends in /v1.", doom=_OUTAGE)
        self._settle(most, reply.usage.cost)
        return reply

    def _cost(self, read: int, written: int) -> float | None:
        price = self._settings.prices.get(self.model)
        return (read * price[0] + written * price[1]) / 1e6 if price else None

    def _reserve(self, most: float) -> None:
        if self._budget:
            self._budget.reserve(most)

    def _settle(self, reserved: float, cost: float | None) -> None:
        if self._budget:
            self._budget.settle(reserved, cost)

    def _most_cost(self, sent: Sequence[Message], max_tokens: int) -> float:
        """No token is shorter than a byte."""
        options = self._options(max_tokens, 0)
        written = options.get("max_tokens") or options["max_completion_tokens"]
        return (
            self._cost(len(json.dumps(sent, ensure_ascii=False).encode(errors="replace")) + _FRAMING_TOKENS, written)
            or 0
        )

    def _options(self, max_tokens: int, temperature: float) -> dict[str, Any]:
        max_tokens += self._settings.api_reasoning_tokens
        if not self._is_openai:
            return {"max_tokens": max_tokens, "temperature": temperature}  # Ollama ignores the newer name
        if "reasoning_effort" in self._unsupported:
            max_tokens += _HIDDEN_REASONING_TOKENS
        options = {"reasoning_effort": "none", "temperature": temperature, "max_completion_tokens": max_tokens}
        return {name: value for name, value in options.items() if name not in self._unsupported} | {"store": False}

    def _read(self, completion: ChatCompletion, may_call: bool) -> Reply:
        choice = completion.choices[0]
        text = (choice.message.content or "").rpartition("</think>")[2].strip()
        asked: Any = (choice.message.tool_calls or []) if may_call else []
        calls = [
            ToolCall(str(own.id or number), str(own.function.name), self._without_key(str(own.function.arguments)))
            for number, own in enumerate(asked)
        ]
        error = None
        if choice.message.refusal or choice.finish_reason == "content_filter":
            error = "The model refused to answer."
        elif choice.finish_reason == "length":
            error = "The model's reply was cut off. If it thinks before it answers, set HINTSIGHT_API_REASONING_TOKENS."
        elif not (text or calls):
            error = "The model's reply was empty."
        return Reply(None if error else self._without_key(text), error, usage=self._usage(completion), calls=calls)

    def _usage(self, completion: ChatCompletion) -> Usage:
        if not completion.usage:
            return Usage(requests=1, cost=None)
        read, written = completion.usage.prompt_tokens or 0, completion.usage.completion_tokens or 0
        return Usage(requests=1, input_tokens=read, output_tokens=written, cost=self._cost(read, written))

    def _failure(self, error: openai.APIError) -> Reply:
        if isinstance(error, openai.APITimeoutError):
            seconds = self._settings.api_timeout
            return Reply(error=f"{self.url} timed out after {seconds:g} s. Raise HINTSIGHT_API_TIMEOUT.", doom=_OUTAGE)
        if not isinstance(error, openai.APIStatusError):
            return Reply(error=f"Cannot reach {self.url}. Check the URL, and that the server is running.", doom=_OUTAGE)
        if error.status_code == 401:  # the server's own message quotes part of the key
            return Reply(error=f"{self.url} rejected the key (HTTP 401). Check {self._key_name}.", doom=1)
        if is_out_of_quota(error):
            return Reply(error="The account's quota is used up. Add credit, or use --model local.", doom=1)
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        detail = " ".join(self._without_key(str(said or "no reason given")).split())[:200].rstrip(".")
        cause = f"{self.url} answered HTTP {error.status_code} ({detail})."
        if error.status_code >= 429:
            return Reply(error=f"{cause} Try again later.", doom=_OUTAGE)
        wrong_place = error.status_code in (403, 404) or error.status_code < 400
        return Reply(error=f"{cause} Check the model's name and the URL.", doom=int(wrong_place))

    def _without_key(self, text: str) -> str:
        # Local servers are often given a placeholder such as "x", which is no secret and occurs in ordinary words.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _keep_plain_headers(self, request: Any) -> None:
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers["user-agent"] = "hintsight"
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"


def _openai_url(settings: Settings) -> str:
    """An OPENAI_BASE_URL that another tool left in the environment must not take the key elsewhere."""
    try:
        url = urlsplit(settings.openai_base_url)
        is_openai = url.scheme == "https" and (url.hostname or "").endswith(".openai.com")
        if (is_openai or is_loopback(url.hostname)) and "@" not in url.netloc and url.port != 0:
            return settings.openai_base_url
    except ValueError:
        pass
    raise ModelError("OPENAI_BASE_URL is neither OpenAI nor this machine. Unset it, or use compatible:NAME@URL.")
