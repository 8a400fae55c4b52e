"""A real OpenAI-compatible server on loopback: `transformers serve` with SmolLM2."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

from hintsight import Analyzer
from hintsight.findings import POLARITIES

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def smollm(tmp_path_factory):
    snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors", "merges.txt"], ignore_patterns="*/*")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--host=127.0.0.1", f"--port={port}"]
    command += ["--device=cpu", "--dtype=float32"]  # its own bf16 is very slow on most CPUs
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 300
            while not _listening(port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.3)
            yield f"compatible:{MODEL}@http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("method", ["direct", "thor"])
def test_a_real_server_is_asked_and_its_replies_are_counted(smollm, monkeypatch, method):
    """So small a model often rambles. Whatever it says, a label must come from its reply."""
    monkeypatch.setenv("HINTSIGHT_API_CONCURRENCY", "1")
    monkeypatch.setenv("HINTSIGHT_API_TIMEOUT", "300")
    reviews = ["I love this kettle.", "The kettle is terrible.", "Great kettle!"]
    findings = [
        result.findings[0] for result in Analyzer(smollm, method, 2, fallback=False).analyze_many(reviews, ["kettle"])
    ]
    assert any(ballot.text for finding in findings for ballot in finding.hops[0].ballots)
    for finding in findings:
        assert finding.usage.requests == sum(len(hop.ballots) for hop in finding.hops)
        assert finding.usage.input_tokens > finding.usage.requests * 50 and finding.usage.output_tokens > 0
        if finding.status == "judged":
            assert finding.polarity in POLARITIES
            assert any(finding.polarity in (ballot.text or "").lower() for ballot in finding.hops[-1].ballots)
        else:
            assert finding.polarity is None and finding.reason.startswith("The model's reply")
