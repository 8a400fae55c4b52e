"""The two runtimes and the conversion, on a real Flan-T5-small."""

import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from fakes import SMALL_T5
from hintsight import Analyzer, ModelError
from hintsight.methods.question import pose
from hintsight.models.cpu.conversion import convert
from hintsight.models.cpu.graph import Graph
from hintsight.models.cpu.sessions import CpuEncoder, CpuRuntime, _open, overflows
from hintsight.models.embedder import unit
from hintsight.models.load import find_weights, load_model
from hintsight.models.names import SHIPPED
from hintsight.models.runtime import Request
from hintsight.models.torch_runtime import TorchEncoder, TorchRuntime, load_encoder, load_t5
from hintsight.models.weights import Weights, plain_weights, trained_weights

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
    convert(tmp_path / "exact", find_weights(SMALL_T5), quantised=False)
    exact = replace(int8, runtime=CpuRuntime(tmp_path / "exact"))
    reference = replace(int8, runtime=TorchRuntime(network))
    assert probabilities(exact) == pytest.approx(probabilities(reference), abs=0.002)
    assert samples(exact) == samples(reference)


def test_the_shipped_model_agrees_in_int8_and_bf16(local):
    weights = find_weights("local")
    bf16 = replace(local.load(), runtime=TorchRuntime(load_t5(weights.base, weights.adapter).bfloat16()))
    assert probabilities(local.load()) == pytest.approx(probabilities(bf16), abs=0.08)


@pytest.mark.parametrize("part", ["encoder", "aep/classifier", "sentence-transformers/all-MiniLM-L6-v2"])
def test_unquantised_encoder_runtimes_agree(part, tmp_path):
    weights = plain_weights(part) if "MiniLM" in part else trained_weights(SHIPPED / part)
    weights = weights if part == "encoder" else replace(weights, adapter=None)
    sources = [weights.tokenizer().encode(review).ids for review in (*REVIEWS, " ".join(REVIEWS * 8))]
    convert(tmp_path / "exact", weights, encoder_only=True, quantised=False)
    ours, reference = CpuEncoder(tmp_path / "exact"), TorchEncoder(load_encoder(weights.base, weights.adapter))
    for found, expected in zip(ours.encode(sources), reference.encode(sources), strict=True):
        assert (unit(found) * unit(expected)).sum(axis=1).min() > 0.9999
    shutil.rmtree(tmp_path / "exact")


@pytest.mark.parametrize(
    ("kind", "options", "dtype"),
    [
        ("T5", {}, torch.float32),
        ("T5", {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}, torch.bfloat16),
        ("MT5", {}, torch.float32),
    ],
)
def test_each_kind_of_t5_decodes_as_in_transformers(kind, options, dtype, tmp_path):
    torch.manual_seed(0)
    sizes = {
        "vocab_size": 12,
        "d_model": 32,
        "d_ff": 64,
        "d_kv": 8,
        "num_heads": 3,
        "num_layers": 2,
        "num_decoder_layers": 3,
    }
    config = getattr(transformers, f"{kind}Config")(**sizes, **options, decoder_start_token_id=0)
    getattr(transformers, f"{kind}ForConditionalGeneration")(config).to(dtype).save_pretrained(
        tmp_path, max_shard_size="50kB"
    )
    convert(tmp_path / "exact", Weights(tmp_path, "tiny", None), quantised=False)
    draw = random.Random(0).choices
    prefixes = [(), (5, 1), (*draw(range(2, 12), k=25),), (1,), (7,)]
    requests = [Request((*draw(range(12), k=size),), own) for size in (1, 9, 9, 40, 300) for own in prefixes]
    ours, reference = CpuRuntime(tmp_path / "exact"), TorchRuntime(load_t5(tmp_path))
    answers = reference.decode(requests, 30, 30)
    for found, expected in zip(ours.decode(requests, 30, 30), answers, strict=True):
        assert found.tokens == expected.tokens
        assert found.logits == pytest.approx(expected.logits, abs=1e-3)
        assert found.log_probability == pytest.approx(expected.log_probability, abs=1e-3)
    for request, found in zip(requests, answers, strict=True):
        source, written = torch.tensor([request.source]), torch.tensor([found.tokens])
        with torch.no_grad():
            assert found.logits == pytest.approx(reference.network(source, labels=written).logits[0].numpy(), abs=1e-3)


@pytest.mark.parametrize("width", [1, 7, 64, 771])
def test_paired_weights_never_overflow_the_fastest_product(width, tmp_path):
    weight = np.random.default_rng(0).uniform(-1, 1, (40, width)).astype(np.float32)
    graph = Graph(tmp_path / "linear.onnx", paired=True)
    graph.save([graph.linear(graph.input("rows"), weight)])
    fast, safe = (_open(tmp_path / "linear.onnx", safe) for safe in (False, True))
    for rows in (np.ones((1, width), np.float32), np.sign(weight)):
        (found,), (expected,) = (own.run(None, {"rows": rows}) for own in (fast, safe))
        assert found == pytest.approx(expected, abs=1e-3)
        assert found == pytest.approx(rows @ weight.T, abs=0.02 * width**0.5)


def test_a_conversion_suits_this_cpu_and_one_from_another_is_still_right(int8, tmp_path, monkeypatch):
    convert(tmp_path / "here", find_weights(SMALL_T5))
    assert not overflows(tmp_path / "here")
    with monkeypatch.context() as with_vnni:
        with_vnni.setattr("hintsight.models.cpu.sessions.overflows", lambda folder: False)
        convert(tmp_path / "elsewhere", find_weights(SMALL_T5))
    here, elsewhere = (replace(int8, runtime=CpuRuntime(tmp_path / name)) for name in ("here", "elsewhere"))
    assert probabilities(elsewhere) == pytest.approx(probabilities(here), abs=0.08)


def test_a_t5_that_the_graphs_are_not_written_for_runs_in_torch(tiny, tmp_path):
    config = shutil.copytree(tiny[0], tmp_path / "model") / "config.json"
    config.write_text(config.read_text().replace('"relu"', '"silu"'))
    model = load_model(f"hf:{config.parent}", "cpu")
    assert isinstance(model.runtime, TorchRuntime) and sum(probabilities(model)) == pytest.approx(len(REVIEWS))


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


def test_an_encoders_batch_is_halved_too(tiny, monkeypatch):
    encoder, sources = TorchEncoder(load_encoder(tiny[1])), [[5] * size for size in (3, 9, 4, 9, 1)]
    whole, encode = encoder.encode(sources), encoder._encode_batch

    def cramped(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return encode(batch)

    monkeypatch.setattr(encoder, "_encode_batch", cramped)
    assert all(own == pytest.approx(other, abs=1e-4) for own, other in zip(encoder.encode(sources), whole, strict=True))


def test_conversion_survives_a_race_an_earlier_kill_and_damage(int8, empty_cache):
    folder = empty_cache / "models" / f"onnx-v1-{int8.revision}"
    (leftover := folder.with_suffix(".partial")).mkdir(parents=True)
    (leftover / "encoder.bin").write_bytes(b"half")
    with ThreadPoolExecutor(2) as pool:
        raced = list(pool.map(lambda _: probabilities(load_model(SMALL_T5, "cpu")), range(2)))
    assert raced == [probabilities(int8)] * 2 and not leftover.exists()
    for name in ("step.bin", "encoder.onnx"):
        os.truncate(folder / name, 1000)
        assert probabilities(load_model(SMALL_T5, "cpu")) == probabilities(int8)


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
