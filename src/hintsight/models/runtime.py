"""The one operation that a T5 runtime provides. Sampling and label scoring are built on it, the same for all."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np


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
