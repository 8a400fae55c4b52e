"""Many clients on a real server at once, beside the speed of a file on the same rows."""

import http.client
import json
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count, cycle
from statistics import median
from typing import Any

import psutil

from hintsight.analyzer import Analyzer
from hintsight.bulk.engine import on_this_machine
from hintsight.corpora.rows import Row
from hintsight.errors import HintsightError
from hintsight.progress import notify
from hintsight_eval.bench.contest import resident_bytes
from hintsight_eval.grids import Grid

_MEMORY_READINGS = 4
_SECONDS_FOR_AN_ANSWER = 600


def run_load(rows: Sequence[Row], analyzer: Analyzer, clients: int, seconds: float) -> dict[str, Any]:
    """Each client asks about one row after another. The file goes first, and gets half the time."""
    notify(f"Timing {analyzer.method}: a file")
    in_bulk = _bulk_speed(rows, analyzer, seconds / 2)
    options = {name: analyzer.options[name] for name in ("model", "method", "device", "seed")} | {
        "votes": analyzer.votes
    }
    with _server([f"--{name}={own}" for name, own in options.items()]) as (process, port):
        notify(f"Timing {analyzer.method}: {clients} clients")
        numbers, started, memory = count(), time.monotonic(), []
        with ThreadPoolExecutor(clients) as pool:
            work = [pool.submit(_client, port, rows, numbers, started + seconds) for _ in range(clients)]
            for _ in range(_MEMORY_READINGS):
                time.sleep(seconds / _MEMORY_READINGS)
                memory.append(resident_bytes(process) / 1e6)
        answers, took = [answer for own in work for answer in own.result()], time.monotonic() - started
    outcomes = Counter(outcome for outcome, _ in answers)
    return {
        "name": f"{analyzer.model_name} {analyzer.method} ×{analyzer.votes}",
        "clients": clients,
        "outcomes": dict(outcomes),
        "reviews_per_second": outcomes["answered"] / took,
        "share_of_bulk": outcomes["answered"] / took / in_bulk,
        "median_seconds": median(wait for _, wait in answers),
        "memory_mb": memory,
    }


def load_grid(results: Sequence[dict[str, Any]]) -> Grid:
    rows = [
        [
            own["name"],
            ", ".join(f"{number:,} {outcome}" for outcome, number in own["outcomes"].items()),
            f"{own['reviews_per_second']:.2f} ({own['share_of_bulk']:.0%})",
            f"{own['median_seconds']:.2f}",
            ", ".join(f"{reading:,.0f}" for reading in own["memory_mb"]),
        ]
        for own in results
    ]
    header = ["Run", "Requests", "Reviews/s (of a file's)", "Median wait, s", "MB at each quarter"]
    return Grid(f"{results[0]['clients']} clients on /v1/analyze", header, rows)


def _bulk_speed(rows: Sequence[Row], analyzer: Analyzer, seconds: float) -> float:
    analyzer.analyze_many([rows[0].as_review()])
    analyzer.load_helpers()
    done, started = 0, time.monotonic()
    for answered in on_this_machine(analyzer, (row.as_review() for row in cycle(rows))):
        done += len(answered)
        if time.monotonic() - started > seconds:
            break
    return done / (time.monotonic() - started)


@contextmanager
def _server(options: Sequence[str]) -> Iterator[tuple[Any, int]]:
    command = [sys.executable, "-P", "-m", "hintsight_ui", "serve", "--port=0", *options]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next((own for own in process.stderr if own.startswith(("Hintsight is at", "Error"))), "It died.")
            if not line.startswith("Hintsight"):
                raise HintsightError(f"Could not start the server. {line}")
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield process, int(line.rpartition(":")[2])
        finally:
            process.kill()


def _client(port: int, rows: Sequence[Row], numbers: Iterator[int], until: float) -> list[tuple[str, float]]:
    answers = []
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=_SECONDS_FOR_AN_ANSWER)) as connection:
        while (asked := time.monotonic()) < until:
            row = rows[next(numbers) % len(rows)]
            connection.request("POST", "/v1/analyze", json.dumps(row.as_review()), {"content-type": "application/json"})
            response = connection.getresponse()
            answers.append((_outcome(row, response.status, response.read()), time.monotonic() - asked))
    return answers


def _outcome(row: Row, status: int, body: bytes) -> str:
    if status != http.client.OK:
        return f"HTTP {status}"
    result = json.loads(body)
    finding = result["findings"][0]
    if result["text"] != row.text or (row.target and finding["target"] != row.target.strip()):
        return "crossed"
    return "failed" if finding["status"] == "failed" else "answered"
