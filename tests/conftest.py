import json
import os
import socket
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from fakes import SMALL_T5, ScriptedServer
from hintsight import Analyzer
from hintsight.models.weights import plain_weights
from hintsight.orchestrator.team import Shelf
from hintsight_ui.cli import main
from hintsight_ui.service.host import Host
from hintsight_ui.service.offer import Choice, Offer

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
def shelf():
    return Shelf()


@pytest.fixture(scope="session")
def local(shelf):
    return Analyzer(shelf=shelf)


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
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("HINTSIGHT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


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


@pytest.fixture
def make_host(shelf):
    """The first model is the default."""

    def make(*models, method="thor", **options):
        return Host(Offer(models or ["local"], Choice(*models[:1], method=method), shelf=shelf, **options))

    return make


@pytest.fixture
def serve(monkeypatch):
    """Starts the whole app on loopback, and returns its address."""
    import uvicorn

    from hintsight_ui.web.server import build_app

    monkeypatch.setenv("GRADIO_TEMP_DIR", "")
    with ExitStack() as running:

        def start(host, token=None):
            listener = running.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(
                uvicorn.Config(build_app(host, token), log_level="critical", timeout_graceful_shutdown=0)
            )
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            running.callback(thread.join, 10)
            running.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start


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
