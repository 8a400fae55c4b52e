"""Timing one contender. It runs in a process of its own, so that its memory is its own."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import Any

from hintsight.corpora.rows import Row
from hintsight.errors import HintsightError

_ASKED_ALONE = 5


def measure(engine: str, options: dict[str, Any], rows: Sequence[Row]) -> dict[str, float]:
    ask = _contender(engine, options)
    ask(rows[:1])  # loads and warms up
    latency = median(_seconds(ask, [row]) for row in rows[:_ASKED_ALONE])
    return {"targets_per_second": len(rows) / _seconds(ask, rows), "latency_seconds": latency}


def _contender(engine: str, options: dict[str, Any]) -> Callable[[Sequence[Row]], Any]:
    if engine == "hintsight":
        from hintsight.analyzer import Analyzer

        analyzer = Analyzer(**options, discover=False)
        analyzer.load_helpers()
        return lambda rows: _check(analyzer.analyze_many([row.as_review() for row in rows]))
    from hintsight_eval.bench import baselines

    load = baselines.stock_ctranslate2
    if engine == "transformers":
        load = partial(baselines.plain_generate, device=options["device"])
    # The alternatives have no AEP or encoder, so those meet their one prompt. `auto` stands in for their chain.
    method = {"thor": "thor", "auto": "thor", "cot": "cot"}.get(options["method"], "direct")
    return partial(baselines.run_calls, load(options["model"]), method)


def _check(results: Sequence[Any]) -> None:
    if all(result.findings[0].status == "failed" for result in results):
        raise HintsightError(f"The model gave no answer to time. {results[0].findings[0].reason}")


def _seconds(ask: Callable[[Sequence[Row]], Any], rows: Sequence[Row]) -> float:
    started = time.perf_counter()
    ask(rows)
    return time.perf_counter() - started


if __name__ == "__main__":
    job = json.load(sys.stdin)
    try:
        print(json.dumps(measure(job["engine"], job["options"], [Row(**row) for row in job["rows"]])))
    except HintsightError as error:
        print(json.dumps({"error": str(error)}))
