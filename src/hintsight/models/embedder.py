"""One vector for each short text: the mean of an encoder's token vectors, at unit length."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hintsight.models.devices import encoder_runtime
from hintsight.models.weights import Weights, plain_weights
from hintsight.settings import load_settings

_MOST_TOKENS = 256


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9))


class Embedder:
    def __init__(self, weights: Weights, device: str) -> None:
        self._tokenizer, self._runtime = weights.tokenizer(), encoder_runtime(weights, device)
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self.revision = weights.revision

    @cached_property
    def width(self) -> int:
        return int(self.embed([""]).shape[1])

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        states = self._runtime.encode([self._tokenizer.encode(text).ids for text in texts])
        return unit(np.array([tokens.mean(axis=0) for tokens in states]))


def load_sentence_embedder(device: str = "cpu") -> Embedder:
    """Tells what a text is about. The token encoder's vectors tell mostly how it feels."""
    return Embedder(plain_weights(load_settings().sentence_model), device)
