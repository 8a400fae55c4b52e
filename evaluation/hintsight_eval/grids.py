"""A summary as grids of text, for the terminal and the report alike."""

from typing import Any, NamedTuple


class Grid(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def grids(summary: dict[str, Any]) -> list[Grid]:
    made = []
    for data in dict.fromkeys(run["data"] for run in summary["runs"]):
        runs, published, comparisons = (
            [entry for entry in summary[key] if entry["data"] == data] for key in ("runs", "published", "comparisons")
        )
        made += [_scores(data, runs), _published(data, published), _comparisons(data, comparisons), _costs(data, runs)]
        made += [_escalation(curve) for curve in summary["escalation"] if curve["data"] == data]
    return [grid for grid in made if grid.rows]


def class_grid(run: dict[str, Any]) -> Grid:
    rows = [
        [name, label, f"{scores['n']:,}", *(_points(scores[key]) for key in ("precision", "recall", "f1"))]
        for name, part in run["slices"].items()
        for label, scores in part["classes"].items()
        if name != "balanced"
    ]
    return Grid(f"{run['name']}: by class", ["Slice", "Class", "n", "Precision", "Recall", "F1"], rows)


def _scores(data: str, runs: list[dict[str, Any]]) -> Grid:
    rows = [
        [
            run["name"] if name == "all" else "",
            name,
            f"{part['n']:,}",
            _points(part["accuracy"]),
            in_points(part["macro_f1"], part["macro_f1_interval"]),
            _shown(part["calibration_error"], ".3f"),
        ]
        for run in runs
        for name, part in run["slices"].items()
    ]
    whole = runs[0]["slices"]["all"]
    majority = whole["majority"]
    baseline = [_points(majority["accuracy"]), _points(majority["macro_f1"])]
    rows.append([f"always {majority['label']}", "all", f"{whole['n']:,}", *baseline, "-"])
    title = f"{data}: labels {', '.join(runs[0]['labels'])}"
    return Grid(title, ["Run", "Slice", "n", "Accuracy", "Macro-F1 (95%)", "ECE"], rows)


def _published(data: str, figures: list[dict[str, Any]]) -> Grid:
    def cell(figure: dict[str, Any], name: str) -> str:
        metrics = {"macro_f1": "macro-F1", "accuracy": "accuracy"}
        return ", ".join(f"{_points(figure[key][name])} {metrics[key]}" for key in metrics if name in figure[key])

    rows = [[figure["system"], cell(figure, "all"), cell(figure, "implicit"), figure["source"]] for figure in figures]
    return Grid(f"{data}: published by others", ["System", "All", "Implicit", "Source"], rows)


def _comparisons(data: str, comparisons: list[dict[str, Any]]) -> Grid:
    rows = [
        [
            *((pair["first"], pair["second"]) if name == "all" else ("", "")),
            name,
            f"{test['difference'] * 100:+.1f}{_range(test['interval'])}",
            f"{test['p_value']:.3f}",
        ]
        for pair in comparisons
        for name, test in pair["slices"].items()
    ]
    return Grid(f"{data}: paired tests", ["Run", "Against", "Slice", "Macro-F1 gain (95%)", "p"], rows)


def _costs(data: str, runs: list[dict[str, Any]]) -> Grid:
    rows = [
        [
            run["name"],
            *(f"{run[status]:,}" for status in ("failed", "unreadable")),
            f"{sum(run['fallbacks'].values()):,}",
            _shown(run["latency_seconds"], ".2f"),
            _shown(run["rows_per_second"], ".2f"),
            f"{run['usage']['input_tokens'] + run['usage']['output_tokens']:,}",
            _shown(run["usage"]["cost"], ".4f"),
        ]
        for run in runs
    ]
    header = ["Run", "Failed", "Unreadable", "By fallback", "Latency, s", "Rows/s", "Tokens", "US$"]
    return Grid(f"{data}: cost", header, rows)


def _escalation(curve: dict[str, Any]) -> Grid:
    rows = [
        [f"{min(own['below'], 1):g}", f"{own['share']:.0%}", _points(own["macro_f1"]), f"{own['seconds_a_row']:.3f}"]
        for own in curve["points"]
    ]
    title = f"{curve['data']}: auto, as it would go from {curve['first']} to {curve['second']}"
    return Grid(title, ["Escalate below", "Rows escalated", "Macro-F1", "Seconds a row"], rows)


def _shown(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _points(share: float | None) -> str:
    return _shown(None if share is None else share * 100, ".1f")


def in_points(share: float | None, interval: list[float] | None = None) -> str:
    return _points(share) + _range(interval)


def _range(interval: list[float] | None) -> str:
    return f" ({_points(interval[0])} to {_points(interval[1])})" if interval else ""
