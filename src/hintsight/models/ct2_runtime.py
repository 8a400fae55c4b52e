"""Models on the CPU: CTranslate2 in int8."""

import json
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import joblib
import numpy as np

from hintsight.models.runtime import Decoded, Request, fitting_in_memory, in_batches
from hintsight.progress import before_model

_MOST_WORKERS = 4
_BATCH_TOKENS = 1536
_ENCODER_BATCH_TOKENS = 512


def _threads() -> dict[str, int]:
    """Workers with a batch each beat threads that share one: the matrices are too small to split well."""
    cores = joblib.cpu_count(only_physical_cores=True)
    workers = min(cores, _MOST_WORKERS)
    return {"inter_threads": workers, "intra_threads": cores // workers}


class CTranslate2Runtime:
    def __init__(self, folder: Path, compute_type: str = "int8") -> None:
        self._translator = ctranslate2.Translator(str(folder), compute_type=compute_type, **_threads())
        self._workers = self._translator.num_translators
        self._pieces: list[str] = json.loads((folder / "shared_vocabulary.json").read_bytes())
        self._ids = {piece: number for number, piece in enumerate(self._pieces)}

    @fitting_in_memory()
    def decode(self, requests: Sequence[Request], max_tokens: int, logit_steps: int = 0) -> list[Decoded]:
        if not requests:
            return []
        before_model()
        sources = [[self._pieces[i] for i in request.source] for request in requests]
        prefixes = [[self._pieces[i] for i in request.prefix] for request in requests]
        tokens = sum(map(len, sources))
        results = self._translator.translate_batch(
            sources,
            prefixes if any(prefixes) else None,
            batch_type="tokens",
            max_batch_size=min(_BATCH_TOKENS, math.ceil(tokens / self._workers * 1.1)),
            beam_size=1,
            max_input_length=0,  # the default cuts long prompts silently
            min_decoding_length=0,
            max_decoding_length=max_tokens,
            length_penalty=0,
            return_scores=True,
            return_end_token=True,
            return_logits_vocab=logit_steps > 0,
        )
        return [
            Decoded(
                [self._ids[piece] for piece in result.hypotheses[0]],
                result.scores[0],
                np.array([np.asarray(step).ravel() for step in result.logits[0][:logit_steps]] if logit_steps else []),
            )
            for result in results
        ]


class CTranslate2Encoder:
    def __init__(self, folder: Path, compute_type: str = "int8") -> None:
        self._encoder = ctranslate2.Encoder(str(folder), compute_type=compute_type, **_threads())
        self._pool = ThreadPoolExecutor(self._encoder.num_encoders)

    @fitting_in_memory()
    def encode(self, sources: Sequence[Sequence[int]]) -> list[np.ndarray]:
        return in_batches(sources, _ENCODER_BATCH_TOKENS, self._encode_batch, self._pool.map)

    def _encode_batch(self, batch: list[Sequence[int]]) -> np.ndarray:
        return np.array(self._encoder.forward_batch([list(ids) for ids in batch]).last_hidden_state)
