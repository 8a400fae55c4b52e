"""The protocol `discovery`: exact-span F1 of the targets that are found, alone and with their polarity."""

import time
from collections.abc import Sequence
from itertools import batched
from typing import Any

from hintsight.analyzer import Analyzer
from hintsight.corpora.tagged import Tagged
from hintsight.progress import progress
from hintsight.scoring import match_scores
from hintsight_eval.grids import Grid, in_points

_TEXTS_AT_ONCE = 200


def run_discovery(name: str, texts: Sequence[Tagged], analyzer: Analyzer) -> dict[str, Any]:
    """A target whose views conflict counts as a span, and is left out on both sides when polarity is scored."""
    analyzer.analyze(texts[0].text)  # loading is not timed
    found, started = [], time.perf_counter()
    with progress(f"{name}: {analyzer.model_name} {analyzer.method}", len(texts)) as advance:
        for batch in batched(texts, _TEXTS_AT_ONCE):
            results = analyzer.analyze_many([own.text for own in batch])
            found += [{(f.start, f.end): f.polarity for f in result.findings if f.target} for result in results]
            advance(len(results))
    seconds = time.perf_counter() - started
    gold: list[dict[Any, str | None]] = [{tuple(tag.span): tag.label for tag in own.tags} for own in texts]
    settled = [{pair for pair in own.items() if pair[1]} for own in gold]
    judged = [{pair for pair in own.items() if tags.get(pair[0], True)} for own, tags in zip(found, gold, strict=True)]
    return {
        "data": name,
        "model": analyzer.model_name,
        "method": analyzer.method,
        "spans": match_scores([own.keys() for own in gold], [own.keys() for own in found]),
        "with_polarity": match_scores(settled, judged),
        "texts_per_second": len(texts) / seconds,
    }


def discovery_grid(runs: Sequence[dict[str, Any]]) -> Grid:
    rows = [
        [
            run["data"],
            f"{run['model']} {run['method']}",
            f"{run['spans']['n']:,}",
            *(in_points(run["spans"][key]) for key in ("precision", "recall")),
            *(in_points(run[key]["f1"], run[key]["f1_interval"]) for key in ("spans", "with_polarity")),
            f"{run['texts_per_second']:.1f}",
        ]
        for run in runs
    ]
    header = ["Data", "Run", "Targets", "Precision", "Recall", "Span F1 (95%)", "With polarity", "Texts/s"]
    return Grid("Discovery: exact spans", header, rows)
