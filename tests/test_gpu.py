"""The CUDA path against the CPU, mostly on a seeded T5, so that it can run where nothing can be downloaded."""

import random
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
import torch
import transformers

from hintsight import Analyzer
from hintsight.models.devices import choose_device
from hintsight.models.runtime import Request
from hintsight.models.torch_runtime import TorchRuntime

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

draw = random.Random(0).choices
REQUESTS = [
    Request((*draw(range(12), k=size),), prefix) for size in (1, 9, 40, 300) for prefix in [(), (5, 1), (7,), (3,) * 25]
]


@pytest.fixture(scope="module")
def on_cpu():
    torch.manual_seed(0)
    sizes = {"vocab_size": 12, "d_model": 32, "d_ff": 64, "d_kv": 8, "num_heads": 3, "num_layers": 2}
    config = transformers.T5Config(**sizes, feed_forward_proj="gated-gelu", decoder_start_token_id=0)
    return TorchRuntime(transformers.T5ForConditionalGeneration(config).eval())


@pytest.fixture
def on_gpu(on_cpu):
    return TorchRuntime(deepcopy(on_cpu.network).cuda())


def tokens(runtime, requests):
    return [answer.tokens for answer in runtime.decode(requests, 30)]


def test_auto_takes_the_gpu():
    assert choose_device("auto") == "cuda"


@pytest.mark.parametrize("steps", [2, 30])
def test_it_decodes_as_the_cpu_does(on_cpu, on_gpu, steps):
    for found, expected in zip(*(own.decode(REQUESTS, steps, steps) for own in (on_gpu, on_cpu)), strict=True):
        assert found.tokens == expected.tokens
        assert found.logits == pytest.approx(expected.logits, abs=1e-3)
        assert found.log_probability == pytest.approx(expected.log_probability, abs=1e-3)


def test_threads_get_their_own_answers(on_cpu, on_gpu):
    groups = [REQUESTS[first : first + size] for first in range(12) for size in (1, 2, 5)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda own: tokens(on_gpu, own), groups)) == [tokens(on_cpu, own) for own in groups]


def test_the_shipped_model_agrees_with_the_cpu():
    reviews = ["The lid is superb.", "The lid split in a week, and nobody answered my e-mails.", "I put the lid on."]
    analyzers = (Analyzer(method="direct", fallback=False, device=device) for device in ("cuda", "cpu"))
    for found, expected in zip(*(own.analyze_many(reviews, ["lid"]) for own in analyzers), strict=True):
        assert found.findings[0].probabilities == pytest.approx(expected.findings[0].probabilities, abs=0.08)
