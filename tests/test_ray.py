"""A real Ray on this machine."""

import threading
from contextlib import suppress

import psutil
import pytest

from fakes import sensible
from hintsight_ui.cli.analyze import with_ray_address


def test_the_address_may_be_left_out():
    assert with_ray_address(["--ray", "in.csv", "--ray"]) == ["--ray=local", "in.csv", "--ray=local"]
    assert with_ray_address(["--ray", "ray://head:10001"]) == ["--ray", "ray://head:10001"]


def test_ray_gives_the_same_answers_also_when_a_worker_is_killed(cli, server, tmp_path, monkeypatch):
    pytest.importorskip("ray", reason="needs the extra hintsight[ray]")
    (tmp_path / "in.csv").write_text(
        "text,target\n" + "".join(f"A {('bad', 'good')[i % 2]} lid {i},lid\n" for i in range(100))
    )
    killed, seen, once = [], [], threading.Lock()

    def kill_a_worker(body):
        if len(server.bodies) > 140 and once.acquire(blocking=False):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    seen.append(" ".join(child.cmdline()))
                    if "_Worker" in seen[-1] and not killed:
                        child.kill()
                        killed.append(child.pid)
        return sensible(body)

    server.script = kill_a_worker
    outputs = []
    for name, options in (("plain", []), ("ray", ["--ray"])):
        monkeypatch.setenv("HINTSIGHT_HOME", str(tmp_path / name))
        outcome = cli(
            "analyze",
            tmp_path / "in.csv",
            "-o",
            tmp_path / "out.csv",
            "--model",
            server.model,
            "--no-fallback",
            *options,
        )
        assert outcome.code == 0, outcome.err
        outputs.append((tmp_path / "out.csv").read_bytes())
    assert killed and outputs[0] == outputs[1]
    assert not any("dashboard.py" in command for command in seen)  # it would call cloud metadata addresses
