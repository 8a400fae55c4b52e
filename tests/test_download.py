"""The first download of a model, from a stand-in hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from fakes import LoopbackServer

COMMIT = "a" * 40
FILES = {
    "config.json": b'{"model_type": "t5"}',
    "tokenizer.json": b"{}",
    "model.safetensors": bytes(3_000_000),
    "pytorch_model.bin": bytes(5_000_000),
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path, name = self.path.partition("?")[0], self.path.rpartition("/")[2]
        self.server.paths.append(path)
        if "/tree/" in path:
            content = json.dumps([{"type": "file", "path": k, "size": len(v), "oid": k} for k, v in FILES.items()])
        else:
            content = FILES.get(name) or json.dumps({"id": "maker/t5", "sha": COMMIT})
        content = content.encode() if isinstance(content, str) else content
        self.send_response(200 if "maker/t5" in path else 404)
        self.send_header("content-length", len(content))
        self.send_header("x-repo-commit", COMMIT)
        self.send_header("etag", hashlib.sha256(content).hexdigest())
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with LoopbackServer(Hub) as server:
        server.paths = []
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
