"""Running the contenders one after another, and relating each to the baseline."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import psutil

from hintsight.analyzer import Analyzer
from hintsight.corpora.rows import Row
from hintsight.errors import HintsightError
from hintsight.models.devices import choose_device
from hintsight.progress import notify
from hintsight_eval.grids import Grid

BASELINE = "transformers generate, fp32"
_ALTERNATIVES = {"transformers": BASELINE, "ctranslate2": "stock CTranslate2, int8"}
_SECONDS_BETWEEN_READINGS = 0.05


def run_contest(
    rows: Sequence[Row], analyzers: Sequence[Analyzer], baseline_model: str, device: str, seed: int
) -> dict[str, Any]:
    results, device = [], choose_device(device)
    # CTranslate2 needs CUDA libraries of its own, and on the CPU it is no fair rival to a GPU.
    engines = list(_ALTERNATIVES) if device == "cpu" else ["transformers"]
    for method in dict.fromkeys(analyzer.method for analyzer in analyzers):
        entrants: list[tuple[str, str, dict[str, Any]]] = [
            (_ALTERNATIVES[engine], engine, {"model": baseline_model, "device": device}) for engine in engines
        ]
        for ours in (analyzer for analyzer in analyzers if analyzer.method == method):
            name = f"Hintsight {ours.model_name}" + (f" ×{ours.votes}" if ours.votes > 1 else "")
            options = {"model": ours.model_name, "votes": ours.votes, "device": device, "seed": seed}
            entrants.append((name, "hintsight", options))
        timed = [_time(name, engine, options | {"method": method}, rows) for name, engine, options in entrants]
        results += [
            result
            | {
                "speed_ratio": result["targets_per_second"] / timed[0]["targets_per_second"],
                "memory_ratio": result["peak_mb"] / timed[0]["peak_mb"],
            }
            for result in timed
        ]
    return {"baseline": f"{baseline_model}, {BASELINE}", "targets": len(rows), "results": results}


def contest_grid(contest: dict[str, Any]) -> Grid:
    rows = [
        [
            result["method"],
            result["contender"],
            f"{result['targets_per_second']:.2f} ({result['speed_ratio']:.1f}×)",
            f"{result['latency_seconds']:.2f}",
            f"{result['peak_mb']:,.0f} ({result['memory_ratio']:.2f}×)",
        ]
        for result in contest["results"]
    ]
    title = f"{contest['targets']:,} targets; ratios to {contest['baseline']}"
    return Grid(title, ["Method", "Contender", "Targets/s", "One alone, s", "Peak MB"], rows)


def resident_bytes(process: Any) -> int:
    """On Windows, a virtual environment's Python only starts the real one."""
    return sum(own.memory_info().rss for own in (process, *(process.children() if psutil.WINDOWS else ())))


def _time(name: str, engine: str, options: dict[str, Any], rows: Sequence[Row]) -> dict[str, Any]:
    notify(f"Timing {options['method']}: {name}")
    job = json.dumps({"engine": engine, "options": options, "rows": [asdict(row) for row in rows]})
    command = [sys.executable, "-P", "-m", "hintsight_eval.bench.worker"]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
        with ThreadPoolExecutor(1) as pool:
            talk, peak = pool.submit(worker.communicate, job), 0
            while not talk.done():
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, resident_bytes(worker))
                time.sleep(_SECONDS_BETWEEN_READINGS)
        measured = json.loads(talk.result()[0] or '{"error": "Its process died, perhaps for lack of memory."}')
    if "error" in measured:
        raise HintsightError(f"Could not time {name}. {measured['error']}")
    return {"method": options["method"], "contender": name, **measured, "peak_mb": peak / 1e6}
