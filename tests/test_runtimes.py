"""The two runtimes and the conversion, on a real Flan-T5-small."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from fakes import SMALL_T5
from hintsight import Analyzer, ModelError
from hintsight.methods.question import pose
from hintsight.models.conversion import convert, converted
from hintsight.models.ct2_runtime import CTranslate2Encoder, CTranslate2Runtime
from hintsight.models.embedder import unit
from hintsight.models.load import find_weights, load_model
from hintsight.models.names import SHIPPED
from hintsight.models.torch_runtime import TorchEncoder, TorchRuntime, load_encoder, load_t5
from hintsight.models.weights import trained_weights

REVIEWS = ["The lid is superb.", "The lid split in a week, and nobody answered my e-mails.", "I put the lid on."]


@pytest.fixture(scope="module")
def int8():
    return load_model(SMALL_T5, "cpu")


@pytest.fixture(scope="module")
def network():
    return load_t5(find_weights(SMALL_T5).base)


def probabilities(model):
    verdicts = model.classify([pose(model, review, "lid")[0].query(model, "direct") for review in REVIEWS])
    return [share for verdict in verdicts for share in verdict.probabilities.values()]


def samples(model):
    prompts = [pose(model, review, "lid")[0].prompt(model, "aspect") for review in REVIEWS]
    return [[ballot.text for ballot in generation.ballots] for generation in model.generate(prompts, 8, 12)]


def test_unquantised_runtimes_agree_on_probabilities_and_samples(int8, network, tmp_path):
    convert(tmp_path / "exact", find_weights(SMALL_T5).base, quantization="float32")
    exact = replace(int8, runtime=CTranslate2Runtime(tmp_path / "exact", "float32"))
    reference = replace(int8, runtime=TorchRuntime(network))
    assert probabilities(exact) == pytest.approx(probabilities(reference), abs=0.002)
    assert samples(exact) == samples(reference)


def test_the_shipped_model_agrees_in_int8_and_bf16(local):
    weights = find_weights("local")
    bf16 = replace(local.load(), runtime=TorchRuntime(load_t5(weights.base, weights.adapter).bfloat16()))
    assert probabilities(local.load()) == pytest.approx(probabilities(bf16), abs=0.08)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_the_gpu_agrees_with_the_cpu():
    assert probabilities(load_model("local", "cuda")) == pytest.approx(
        probabilities(load_model("local", "cpu")), abs=0.08
    )


@pytest.mark.parametrize("part", ["encoder", "aep/classifier"])
def test_unquantised_encoder_runtimes_agree(part, tmp_path):
    weights = trained_weights(SHIPPED / part)
    adapter = weights.adapter if part == "encoder" else None
    sources = [weights.tokenizer().encode(review).ids for review in REVIEWS]
    convert(tmp_path / "encoder-exact", weights.base, adapter, quantization="float32")
    converted_states = CTranslate2Encoder(tmp_path / "encoder-exact", "float32").encode(sources)
    shutil.rmtree(tmp_path / "encoder-exact")
    for ours, reference in zip(
        converted_states, TorchEncoder(load_encoder(weights.base, adapter)).encode(sources), strict=True
    ):
        assert (unit(ours) * unit(reference)).sum(axis=1).min() > 0.999


def test_samples_differ_from_each_other_and_repeat_for_a_seed(int8):
    assert any(len(set(answers)) > 1 for answers in samples(int8))
    assert samples(int8) == samples(int8) != samples(replace(int8, seed=1))


class Cramped(TorchRuntime):
    room = 1

    def _decode_batch(self, requests, *limits):
        if len(requests) > self.room:
            raise torch.OutOfMemoryError
        return super()._decode_batch(requests, *limits)


def test_the_batch_is_halved_until_it_fits(int8, network):
    cramped = replace(int8, runtime=Cramped(network))
    assert probabilities(cramped) == pytest.approx(
        probabilities(replace(int8, runtime=TorchRuntime(network))), abs=1e-3
    )
    cramped.runtime.room = 0
    with pytest.raises(ModelError, match="--device cpu"):
        probabilities(cramped)


def test_conversion_survives_a_race_and_an_earlier_kill(int8, tmp_path, monkeypatch):
    weights = find_weights(SMALL_T5)
    leftover = tmp_path / "models" / f"{converted(weights).name}.partial"
    leftover.mkdir(parents=True)
    (leftover / "model.bin").write_bytes(b"half")
    monkeypatch.setenv("HINTSIGHT_CACHE", str(tmp_path))
    with ThreadPoolExecutor(2) as pool:
        (folder,) = set(pool.map(converted, [weights, weights]))
    assert probabilities(replace(int8, runtime=CTranslate2Runtime(folder))) == probabilities(int8)
    assert not leftover.exists()


def test_a_downloaded_model_needs_no_network_and_no_torch(int8, server):
    connections = []
    server.verify_request = lambda *request: connections.append(request)
    script = f"import sys, hintsight; hintsight.Analyzer({SMALL_T5!r}, device='cpu').analyze('A lid.')"
    script += "; print(*sys.modules)"
    environment = os.environ | {"HF_ENDPOINT": server.url}
    modules = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True).stdout
    assert connections == []
    assert b"torch" not in modules.split()


def test_a_folder_without_safetensors_is_refused(tmp_path):
    shutil.copy(find_weights(SMALL_T5).base / "config.json", tmp_path)
    with pytest.raises(ModelError, match="safetensors"):
        Analyzer(f"hf:{tmp_path}").load()
