"""When to ask an API again. This is the only retry layer: the SDK's own is off."""

import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime

import openai
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

_LONGEST_WAIT = 120
_backoff = wait_random_exponential(multiplier=1, min=0.25, max=20)


def with_retries[Answer](request: Callable[[], Answer], attempts: int) -> Answer:
    retrying = Retrying(
        stop=stop_after_attempt(attempts), wait=_wait, retry=retry_if_exception(_may_pass), reraise=True
    )
    return retrying(request)


def is_out_of_quota(error: openai.APIError) -> bool:
    """These come as HTTP 429 too, but waiting does not help."""
    spent = ("insufficient_quota", "billing_not_active", "credit_balance_exhausted", "spend_limit_exceeded")
    return any(str(name).endswith(spent) for name in (error.type, error.code))


def _may_pass(error: BaseException) -> bool:
    if not isinstance(error, openai.APIStatusError):
        return isinstance(error, openai.APIConnectionError)
    refused = is_out_of_quota(error) or error.response.headers.get("x-should-retry") == "false"
    passing = error.status_code in (408, 409, 429) or error.status_code >= 500
    return passing and not refused and _asked_wait(error) <= _LONGEST_WAIT


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = _asked_wait(error) if isinstance(error, openai.APIStatusError) else 0
    return asked if asked > 0 else _backoff(state)


def _asked_wait(error: openai.APIStatusError) -> float:
    headers = error.response.headers
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0
