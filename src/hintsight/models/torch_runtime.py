"""Models in torch: for the GPU, and for a model in training."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from hintsight.errors import OutOfMemoryError
from hintsight.models.runtime import T5_EMBEDDING_LAYERS, Decoded, Encodings, Request
from hintsight.models.weights import is_t5
from hintsight.progress import before_model

_ENCODER_BATCH_TOKENS = 16_384
_NO_ROOM = "The GPU is out of memory. Free some, or use --device cpu."


def fastest_dtype(device: str) -> torch.dtype:
    """bf16 where the hardware has it. Never fp16, in which T5 overflows."""
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def load_network(architecture: Any, base: Path, **options: Any) -> Any:
    """In fp32 on the CPU."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Left to itself, transformers may fetch compiled kernels from the Hub and run them.
    return architecture.from_pretrained(base, dtype=torch.float32, use_safetensors=True, use_kernels=False, **options)


def load_t5(base: Path, adapter: Path | None = None, **options: Any) -> Any:
    return merged(load_network(transformers.AutoModelForSeq2SeqLM, base, **options), adapter)


def load_encoder(base: Path, adapter: Path | None = None) -> Any:
    if is_t5(base):
        return load_network(transformers.AutoModelForTextEncoding, base, num_layers=T5_EMBEDDING_LAYERS)
    return merged(load_network(transformers.AutoModel, base), adapter)


def merged(network: Any, adapter: Path | None) -> Any:
    """Changes the network in place."""
    if adapter is None:
        return network
    from peft import PeftModel

    # Flan-T5's head was never tied to its embeddings, although its configuration says so.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Input and output embeddings are no longer tied")
        return PeftModel.from_pretrained(network, adapter, torch_device="cpu").merge_and_unload()


def placed(network: Any, device: str) -> Any:
    try:
        return network.to(device, fastest_dtype(device))
    except torch.OutOfMemoryError:
        raise OutOfMemoryError(_NO_ROOM) from None


def padded(rows: Sequence[Sequence[float]], filler: float, device: Any) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (width - len(row))] for row in rows], device=device)


def encoder_inputs(sources: Sequence[Sequence[int]], device: Any) -> dict[str, torch.Tensor]:
    ids = padded(sources, -1, device)
    return {"input_ids": ids.clamp(min=0), "attention_mask": (ids >= 0).long()}


class _Batcher:
    """Longest first, in batches of like length. When one runs out of memory, later ones are half its size."""

    def __init__(self, network: Any, room: int) -> None:
        self.network, self.batch_room = network, room

    def _run[Item](
        self, work: Callable[[list[Item]], Iterable[Any]], items: Sequence[Item], lengths: list[int]
    ) -> list[Any]:
        waiting = sorted(range(len(items)), key=lambda i: -lengths[i])
        done: dict[int, Any] = {}
        while waiting:
            before_model()
            size = self._size_of(lengths[waiting[0]])
            batch = waiting[: max(self.batch_room // size, 1)]
            try:
                done.update(zip(batch, work([items[i] for i in batch]), strict=True))
                waiting = waiting[len(batch) :]
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise OutOfMemoryError(_NO_ROOM) from None
                self.batch_room = len(batch) // 2 * size
        return [done[i] for i in range(len(items))]

    def _size_of(self, length: int) -> int:
        """What an item takes of the batch's room."""
        return length


class TorchRuntime(_Batcher):
    def __init__(self, network: Any, batch_size: int = 128) -> None:
        super().__init__(network, batch_size)

    def decode(
        self, requests: Sequence[Request], max_tokens: int, logit_steps: int = 0, encodings: Encodings | None = None
    ) -> list[Decoded]:
        lengths = [len(request.source) for request in requests]
        return self._run(lambda batch: self._decode_batch(batch, max_tokens, logit_steps), requests, lengths)

    def _size_of(self, length: int) -> int:
        return 1

    @torch.no_grad()
    def _decode_batch(self, requests: Sequence[Request], max_tokens: int, logit_steps: int) -> list[Decoded]:
        device, config = self.network.device, self.network.config
        inputs = encoder_inputs([request.source for request in requests], device)
        encoded = self.network.get_encoder()(**inputs)
        forced = padded([[*request.prefix, *[-1] * max_tokens] for request in requests], -1, device)
        token = torch.full((len(requests),), config.decoder_start_token_id, device=device)
        open_ = torch.ones_like(token, dtype=torch.bool)
        total = torch.zeros(len(requests), device=device)
        cache, tokens, kept = None, [], []
        for step in range(max_tokens):
            output = self.network(
                encoder_outputs=encoded,
                attention_mask=inputs["attention_mask"],
                decoder_input_ids=token[:, None],
                cache=cache,
                use_cache=True,
            )
            cache, logits = output.past_key_values, output.logits[:, -1].float()
            if step < logit_steps:
                kept.append(logits)
            best, token = logits.log_softmax(-1).max(-1)
            free = forced[:, step] < 0
            token = token.where(free, forced[:, step])
            total += best * (free & open_)
            tokens.append(token.where(open_, -1))
            open_ &= token != config.eos_token_id
            if not open_.any():
                break
        answers = [[i for i in row if i >= 0] for row in torch.stack(tokens, 1).tolist()]
        openings = (torch.stack(kept, 1).cpu() if kept else torch.empty(len(requests), 0)).numpy()
        return [
            Decoded(answer, score, opening[: len(answer)])
            for answer, score, opening in zip(answers, total.tolist(), openings, strict=True)
        ]


class TorchEncoder(_Batcher):
    def __init__(self, network: Any) -> None:
        super().__init__(network, _ENCODER_BATCH_TOKENS)

    def encode(self, sources: Sequence[Sequence[int]]) -> list[np.ndarray]:
        return self._run(self._encode_batch, sources, list(map(len, sources)))

    @torch.no_grad()
    def _encode_batch(self, batch: list[Sequence[int]]) -> list[np.ndarray]:
        states = self.network(**encoder_inputs(batch, self.network.device)).last_hidden_state.float().cpu().numpy()
        return [own[: len(source)] for source, own in zip(batch, states, strict=True)]
