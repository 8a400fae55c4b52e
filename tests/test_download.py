"""The first download of a model, from a stand-in hub on loopback."""

import os
import subprocess
import sys

import pytest

from fakes import StandInHub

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


def fetch(name, hub, folder):
    """In a process of its own, since the hub's client reads its address once, on import."""
    script = f"from hintsight.models.hub import fetch_model; fetch_model({name!r})"
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub.origin, "HF_HOME": str(folder)}
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)


def test_the_download_states_its_size_skips_pickles_and_happens_once(hub, tmp_path):
    first = fetch("maker/t5", hub, tmp_path)
    assert first.returncode == 0, first.stderr
    assert "Downloading maker/t5 (3 MB)" in first.stderr
    assert not any(path.endswith(".bin") for path in hub.paths)
    hub.paths.clear()
    assert (fetch("maker/t5", hub, tmp_path).stderr, hub.paths) == ("", [])


def test_an_unknown_model_names_the_cause(hub, tmp_path):
    assert "did not give maker/other (HTTP 404). Check the name." in fetch("maker/other", hub, tmp_path).stderr
