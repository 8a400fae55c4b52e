"""The token encoder: one pass gives each word a vector, from which small heads read targets and labels."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from hintsight import limits
from hintsight.errors import ModelError
from hintsight.models.devices import encoder_runtime
from hintsight.models.local import log_softmax
from hintsight.models.pieces import Cutter
from hintsight.models.runtime import EncoderRuntime
from hintsight.models.weights import trained_weights
from hintsight.text.spans import Span

HEADS = "heads.safetensors"
OUTSIDE, BEGINS, CONTINUES = range(3)
# A little over a half, since more targets are missed than invented. Chosen on dev texts.
_SURELY_OUTSIDE = 0.6


def words_in(words: Sequence[Span], spans: Sequence[Span]) -> list[int]:
    return [
        index
        for start, end in spans
        for index in range(
            bisect_right(words, start, key=lambda w: w.end), bisect_left(words, end, key=lambda w: w.start)
        )
    ]


def _may_end_a_target(word: str) -> bool:
    return any(letter.isalnum() for letter in word) and word not in ("of", "the", "and", "for", "with", "to", "s")


class Reading(NamedTuple):
    text: str
    words: list[Span]
    vectors: np.ndarray

    def of(self, spans: Sequence[Span]) -> np.ndarray:
        """The vectors of the words in these spans."""
        return self.vectors[words_in(self.words, spans)]

    def joined(self, inside: np.ndarray, begins: np.ndarray) -> list[Span]:
        """Runs of words that are `inside` a target, without punctuation or loose little words at their ends."""
        runs: list[list[Span]] = []
        for index in np.flatnonzero(inside).tolist():
            word = self.words[index]
            if begins[index] or not index or not inside[index - 1] or "\n" in self.text[runs[-1][-1].end : word.start]:
                runs.append([])
            runs[-1].append(word)
        spelt = [[word for word in run if _may_end_a_target(self.text[slice(*word)])] for run in runs]
        spans = [Span(run[0].start, run[-1].end) for run in spelt if run]
        return [span for span in spans if span.end - span.start <= limits.TARGET_CHARACTERS]


@dataclass(repr=False)
class TokenEncoder:
    """The heads: `boundary` reads a word; `label` and `implicit` a target; `view` a stretch with no target."""

    name: str
    revision: str
    labels: tuple[str, ...]
    cutter: Cutter
    runtime: EncoderRuntime
    heads: Mapping[str, np.ndarray]

    @property
    def width(self) -> int:
        return int(self.heads["label.weight"].shape[1])

    def read(self, texts: Sequence[str]) -> list[Reading]:
        pieces = list(map(self.cutter.cut, texts))
        states = iter(self.runtime.encode([piece.ids for own in pieces for piece in own]))
        nothing = np.empty((0, self.width), np.float32)
        return [
            Reading(
                text,
                [word for piece in own for word in piece.words],
                np.concatenate([nothing, *(next(states)[piece.firsts] for piece in own)]),
            )
            for text, own in zip(texts, pieces, strict=True)
        ]

    def targets(self, reading: Reading) -> list[Span]:
        chances = self._chances("boundary", reading.vectors)
        return reading.joined(chances[:, OUTSIDE] < _SURELY_OUTSIDE, chances[:, BEGINS] > chances[:, CONTINUES])

    def labelled_targets(self, reading: Reading) -> dict[Span, str]:
        chances = {span: self.probabilities("label", reading.of([span])) for span in self.targets(reading)}
        return {span: max(own, key=own.__getitem__) for span, own in chances.items() if own}

    def probabilities(self, head: str, vectors: np.ndarray) -> dict[str, float]:
        """Of each label, for these words together. A head that was never trained gives none."""
        if f"{head}.weight" not in self.heads or not len(vectors):
            return {}
        return dict(zip(self.labels, self._chances(head, vectors.mean(axis=0)).tolist(), strict=True))

    def is_implicit(self, vectors: np.ndarray) -> bool | None:
        known = "implicit.weight" in self.heads
        return bool(self._chances("implicit", vectors.mean(axis=0)).argmax()) if known else None

    def _chances(self, head: str, vectors: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp(log_softmax(vectors @ self.heads[f"{head}.weight"].T + self.heads[f"{head}.bias"])))


def load_token_encoder(name: str, folder: Path, device: str) -> TokenEncoder:
    if not (folder / HEADS).is_file():
        raise ModelError(f"{folder} is not a token encoder. Name a folder that train encoder wrote.")
    weights = trained_weights(folder)
    labels = weights.manifest.labels if weights.manifest else None
    heads = {part: tensor.astype(np.float32) for part, tensor in load_file(folder / HEADS).items()}
    with ThreadPoolExecutor(1) as beside:
        cutter, runtime = beside.submit(Cutter, weights), encoder_runtime(weights, device)
    return TokenEncoder(name, weights.revision, labels or (), cutter.result(), runtime, heads)
