"""The one operation that each kind of runtime provides. All else is built on it, the same for CPU and GPU."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np

from hintsight.errors import OutOfMemoryError
from hintsight.progress import before_model


class Request(NamedTuple):
    """Token ids of a prompt, and the ids that its answer must open with."""

    source: tuple[int, ...]
    prefix: tuple[int, ...] = ()


class Decoded(NamedTuple):
    """`tokens` include the prefix and any end token. `log_probability` is that of the tokens after the prefix."""

    tokens: list[int]
    log_probability: float
    logits: np.ndarray


class Runtime(Protocol):
    def decode(self, requests: Sequence[Request], max_tokens: int, logit_steps: int = 0) -> list[Decoded]:
        """Decode greedily, keeping the vocabulary's logits for the first `logit_steps` steps."""
        ...


class EncoderRuntime(Protocol):
    def encode(self, sources: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """The last layer's vector for each token."""
        ...


@contextmanager
def fitting_in_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "failed to allocate" not in str(error):  # CTranslate2's own words
            raise
        raise OutOfMemoryError("The model ran out of memory. Close other programs, or use a smaller one.") from None


def in_batches(
    sources: Sequence[Sequence[int]], tokens: int, encode: Callable[[list[Sequence[int]]], np.ndarray], apply: Any = map
) -> list[np.ndarray]:
    """Encodes batches of like length and about `tokens` each, and cuts the padding off again."""
    before_model()
    batches: list[list[int]] = []
    for index in sorted(range(len(sources)), key=lambda i: len(sources[i])):
        if not batches or (len(batches[-1]) + 1) * len(sources[index]) > tokens:
            batches.append([])
        batches[-1].append(index)
    encoded = zip(batches, apply(encode, [[sources[i] for i in batch] for batch in batches]), strict=True)
    states = {i: rows[: len(sources[i])] for batch, padded in encoded for i, rows in zip(batch, padded, strict=True)}
    return [states[i] for i in range(len(sources))]
