"""The first download of a model, from a stand-in hub on loopback."""

import os
import subprocess
import threading

import pytest

from fakes import StandInHub, python

FILES = {
    "config.json": b'{"model_type": "t5"}',
    "tokenizer.json": b"{}",
    "model.safetensors": bytes(3_000_000),
    "pytorch_model.bin": bytes(5_000_000),
}


@pytest.fixture
def hub():
    with StandInHub(FILES) as server:
        yield server


def start_fetching(name, hub, folder):
    """In a process of its own, since the hub's client reads its address once, on import."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub.origin, "HF_HOME": str(folder)}
    return python(f"from hintsight.models.hub import fetch_model; fetch_model({name!r})", env=environment)


def fetch(*arguments):
    process = start_fetching(*arguments)
    return subprocess.CompletedProcess([], stderr=process.communicate()[1], returncode=process.returncode)


def test_the_download_states_its_size_skips_pickles_and_happens_once(hub, tmp_path):
    first = fetch("maker/t5", hub, tmp_path)
    assert first.returncode == 0, first.stderr
    assert "Downloading maker/t5 (3 MB)" in first.stderr
    assert not any(path.endswith(".bin") for path in hub.paths)
    hub.paths.clear()
    assert (fetch("maker/t5", hub, tmp_path).stderr, hub.paths) == ("", [])


def test_an_unknown_model_names_the_cause(hub, tmp_path):
    assert "did not give maker/other (HTTP 404). Check the name." in fetch("maker/other", hub, tmp_path).stderr


def test_a_download_that_is_killed_is_finished_the_next_time(hub, tmp_path):
    halfway, killed = threading.Event(), threading.Event()
    hub.stall = lambda: halfway.set() or killed.wait(120)
    with start_fetching("maker/t5", hub, tmp_path) as process:
        assert halfway.wait(120)
        process.kill()
    killed.set()
    hub.stall = None
    assert fetch("maker/t5", hub, tmp_path).returncode == 0
    (weights,) = tmp_path.rglob("model.safetensors")
    assert weights.read_bytes() == FILES["model.safetensors"]


def test_with_no_network_the_error_says_so(tmp_path):
    with StandInHub({}) as gone:
        pass
    assert "Check the network" in fetch("maker/t5", gone, tmp_path).stderr
