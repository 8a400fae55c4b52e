import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from hypothesis import settings

from fakes import SMALL_T5, ScriptedServer
from hintsight import Analyzer
from hintsight.models.conversion import convert
from hintsight.models.weights import plain_weights
from hintsight_ui.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def clean_environment(pytestconfig):
    """No key or setting of the developer's reaches a test. Converted models are kept between runs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "HINTSIGHT_"))]:
            patch.delenv(name)
        patch.setenv("HINTSIGHT_CACHE", str(pytestconfig.cache.mkdir("hintsight")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HINTSIGHT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def local():
    return Analyzer()


@pytest.fixture(scope="session")
def encoder(local):
    return local.team.encoder()


@pytest.fixture(scope="session")
def aep(local):
    return local.team.standbys[0]()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders of a T5 and a BERT with seeded weights and real vocabularies, for tests of what training does."""
    import torch
    import transformers

    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    networks = {
        SMALL_T5[3:]: transformers.T5ForConditionalGeneration(
            transformers.T5Config(d_model=32, d_ff=64, d_kv=16, num_layers=1, num_heads=2, decoder_start_token_id=0)
        ),
        "sentence-transformers/all-MiniLM-L6-v2": transformers.BertForMaskedLM(transformers.BertConfig(**sizes)),
    }
    folders = []
    for source, network in networks.items():
        folders.append(tmp_path_factory.mktemp("tiny"))
        network.save_pretrained(folders[-1])
        transformers.AutoTokenizer.from_pretrained(plain_weights(source).base).save_pretrained(folders[-1])
    return folders


@pytest.fixture
def quick_conversion(monkeypatch, tmp_path):
    """Converts in this process, which already has torch, and into a cache that goes with the test."""

    def run(command, **_):
        convert(*map(Path, command[4:]))
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr("hintsight.models.conversion.subprocess", SimpleNamespace(run=run))
    monkeypatch.setenv("HINTSIGHT_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public data sets in ../shared, which are not part of the repository")
    return folder


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
