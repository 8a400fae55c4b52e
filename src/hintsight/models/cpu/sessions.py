"""Running the graphs. Each core takes a batch of its own: the matrices are too small to split well."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from itertools import batched, chain
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import onnxruntime

from hintsight.models.cpu.support import END, START
from hintsight.models.runtime import Decoded, Encodings, Request, fitting_in_memory
from hintsight.progress import before_model

# A graph that sums rows of 64, with weights rounded as those beside it are.
PROBE = "probe.onnx"
_MOST_WORKERS = 8
_ENCODER_BATCH_TOKENS = 256
# A token of the source takes 74 kB while a base model decodes.
_DECODER_BATCH_TOKENS = 1024
# Rows that have ended are dropped from a batch once this few are left, since dropping them copies the rest.
_SHARE_STILL_OPEN = 0.7
_HIDDEN = np.float32(-1e30)


class CpuEncoder:
    def __init__(self, folder: Path) -> None:
        self._session = _session(folder / "encoder.onnx")

    @fitting_in_memory()
    def encode(self, sources: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """Only sources of one length share a batch, so nothing is padded, and none depends on its neighbours."""
        by_length = defaultdict(list)
        for source in dict.fromkeys(map(tuple, sources)):
            by_length[len(source)].append(source)
        tokens = min(_ENCODER_BATCH_TOKENS, sum(map(len, sources)) // _workers())
        work = [
            own for size in sorted(by_length)[::-1] for own in batched(by_length[size], max(tokens // (size or 1), 1))
        ]
        states = _by_item(lambda batch: self._session.run(None, {"ids": np.array(batch, np.int64)})[0], work)
        return [states[tuple(source)] for source in sources]


class CpuRuntime:
    def __init__(self, folder: Path) -> None:
        _set_up()
        with ThreadPoolExecutor(1) as beside:  # opening a graph takes one core, and lets others run
            step = beside.submit(_session, folder / "step.onnx")
            self._encoder, self._memory = CpuEncoder(folder), _session(folder / "memory.onnx")
        self._step = step.result()

    @fitting_in_memory()
    def decode(
        self, requests: Sequence[Request], max_tokens: int, logit_steps: int = 0, encodings: Encodings | None = None
    ) -> list[Decoded]:
        known = {} if encodings is None else encodings
        new = [request.source for request in requests if request.source not in known]
        known.update(zip(new, self._encoder.encode(new), strict=True))
        work = _of_like_length(list(dict.fromkeys(requests)))
        answers = _by_item(lambda batch: self._decode_batch(batch, known, max_tokens, logit_steps), work)
        return [answers[request] for request in requests]

    def _decode_batch(
        self, requests: Sequence[Request], known: Encodings, max_tokens: int, logit_steps: int
    ) -> list[Decoded]:
        inputs, rows = self._first_inputs([known[request.source] for request in requests]), list(range(len(requests)))
        tokens: list[list[int]] = [[] for _ in requests]
        kept: list[list[np.ndarray]] = [[] for _ in requests]
        scores = [0.0] * len(requests)
        for step in range(max_tokens):
            logits, *past = self._step.run(None, inputs | {"position": np.array(step, np.int64)})
            for row, own in zip(rows, logits[:, 0], strict=True):
                if tokens[row][-1:] == [END]:
                    continue
                forced = requests[row].prefix[step : step + 1]
                tokens[row].append(token := forced[0] if forced else int(own.argmax()))
                scores[row] -= 0 if forced else float(np.log(np.exp(own - own[token]).sum()))
                kept[row] += [own.copy()] if step < logit_steps else []
            ids = np.array([tokens[row][-1:] for row in rows], np.int64)
            if not len(still_open := np.flatnonzero(ids != END)):
                break
            inputs |= {"ids": ids} | {f"past{number}": own for number, own in enumerate(past)}
            if len(still_open) <= _SHARE_STILL_OPEN * len(rows):
                inputs, rows = {name: own[still_open] for name, own in inputs.items()}, [rows[i] for i in still_open]
        return list(map(Decoded, tokens, scores, map(np.array, kept), strict=True))

    def _first_inputs(self, encoded: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        states = np.zeros((len(encoded), max(map(len, encoded)), encoded[0].shape[1]), np.float32)
        padding = np.full((len(encoded), 1, 1, states.shape[1]), _HIDDEN)
        for row, own in enumerate(encoded):
            states[row, : len(own)], padding[row, ..., : len(own)] = own, 0
        inputs: dict[str, np.ndarray] = {"ids": np.full((len(encoded), 1), START, np.int64), "padding": padding}
        for number, own in enumerate(self._memory.run(None, {"states": states})):
            inputs |= {f"memory{number}": own, f"past{number}": own[:, :, :0]}
        return inputs


def _of_like_length(requests: Sequence[Request]) -> list[list[Request]]:
    """Batches of about equal work, the same number for each worker."""
    total = sum(len(request.source) for request in requests)
    rounds = -(-total // (_DECODER_BATCH_TOKENS * _workers()))
    work: list[list[Request]] = [[] for _ in range(rounds * _workers())]
    before = 0
    for request in sorted(requests, key=lambda own: -len(own.source)):
        work[(2 * before + len(request.source)) * len(work) // (2 * total)].append(request)
        before += len(request.source)
    return list(filter(None, work))


def _by_item[Item, Outcome](
    run: Callable[[Sequence[Item]], Iterable[Outcome]], work: Sequence[Sequence[Item]]
) -> dict[Item, Outcome]:
    """Runs the batches in parallel. Each call has its own threads, so work that gives way holds up no one else's."""

    def in_turn(batch: Sequence[Item]) -> list[tuple[Item, Outcome]]:
        before_model()
        return list(zip(batch, run(batch), strict=True))

    if len(work) < 2:
        return dict(chain.from_iterable(map(in_turn, work)))
    context = copy_context()
    with ThreadPoolExecutor(_workers()) as pool:
        return dict(chain.from_iterable(pool.map(lambda batch: context.copy().run(in_turn, batch), work)))


def overflows(folder: Path) -> bool:
    """Whether this CPU's fastest int8 product is wrong for the folder's weights."""
    (total,) = _open(folder / PROBE, safe=False).run(None, {"rows": np.ones((16, 64), np.float32)})
    return not np.allclose(total, 64, rtol=0.02)


def _session(path: Path) -> Any:
    """The safe product is slower. It is for a conversion that was made on another CPU."""
    return _open(path, safe=overflows(path.parent))


def _open(path: Path, safe: bool) -> Any:
    _set_up()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_mem_pattern = _cores() // _workers(), False
    options.log_severity_level = 4  # its errors are raised too
    options.add_session_config_entry("session.x64quantprecision", str(int(safe)))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.use_env_allocators", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def _set_up() -> None:
    onnxruntime.disable_telemetry_events()  # for a program that imported it first
    # One pool of working memory for all graphs, or each would keep the most that it ever needed.
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    with suppress(Exception):  # such a program may have made one already
        onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", *kind), onnxruntime.OrtArenaCfg({}))


@cache
def _cores() -> int:
    return int(joblib.cpu_count(only_physical_cores=True))


def _workers() -> int:
    return min(_cores(), _MOST_WORKERS)
