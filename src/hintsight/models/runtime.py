"""The one operation that each kind of runtime provides. All else is built on it, the same for CPU and GPU."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np

from hintsight.errors import OutOfMemoryError

# A T5 embeds prompts only to cluster wordings, for which its first layer is enough, at a twelfth of the time.
T5_EMBEDDING_LAYERS = 1

Encodings = dict[tuple[int, ...], Any]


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
    def decode(
        self, requests: Sequence[Request], max_tokens: int, logit_steps: int = 0, encodings: Encodings | None = None
    ) -> list[Decoded]:
        """Decode greedily, keeping the vocabulary's logits for the first `logit_steps` steps.

        A runtime may keep its work on the sources in `encodings`, for a later call that is given the same.
        """
        ...


class EncoderRuntime(Protocol):
    def encode(self, sources: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """The last layer's vector for each token."""
        ...


@contextmanager
def fitting_in_memory() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not (
            isinstance(error, MemoryError) or re.search("Failed to allocate|bad.alloc", str(error))
        ):  # ONNX Runtime's
            raise
        raise OutOfMemoryError("The model ran out of memory. Close other programs, or use a smaller one.") from None
