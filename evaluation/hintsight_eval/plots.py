"""The report's plots, each as an SVG data address. Every function takes the summaries of runs on one exam."""

import base64
import io
import textwrap
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

Runs = list[dict[str, Any]]

# Names of models and files are text, not formulas.
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "svg.fonttype": "none"}


def draw_plots(runs: Runs) -> dict[str, str]:
    plots = {
        "Macro-F1 with 95% intervals": _f1,
        "Reliability: accuracy at each confidence": _reliability,
        "Quality against cost": _quality_against_cost,
        "Confusion: gold down, predicted across": _confusion,
    }
    with matplotlib.rc_context(_STYLE):
        return {title: _address(plot(runs)) for title, plot in plots.items()}


def _f1(runs: Runs) -> Figure:
    figure = Figure((6, 3.8), layout="constrained")
    axes = figure.subplots()
    names = list(runs[0]["slices"])
    for index, run in enumerate(runs):
        parts = [run["slices"][name] for name in names]
        places = np.arange(len(names)) + (index - (len(runs) - 1) / 2) * 0.6 / len(runs)
        (dots,) = axes.plot(places, [part["macro_f1"] * 100 for part in parts], "o", label=run["name"])
        ends = np.array([_ends(part) for part in parts])
        axes.vlines(places, ends[:, 0], ends[:, 1], color=dots.get_color())
    axes.set_xticks(range(len(names)), names)
    axes.set_ylabel("Macro-F1")
    figure.legend(loc="outside lower center", fontsize="small", frameon=False)
    return figure


def _reliability(runs: Runs) -> Figure:
    figure = Figure((6, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey", label="perfectly calibrated")
    for index, run in enumerate(runs):
        bins = run["slices"]["all"]["reliability"]
        confidence, accuracy, share = ([b[key] for b in bins] for key in ("confidence", "accuracy", "share"))
        axes.plot(confidence, accuracy, color=f"C{index}", label=run["name"])
        axes.scatter(confidence, accuracy, [10 + 300 * size for size in share], color=f"C{index}")
    axes.set(xlabel="Confidence (a dot's area shows its share of the rows)", ylabel="Accuracy")
    figure.legend(loc="outside lower center", fontsize="small", frameon=False)
    return figure


def _quality_against_cost(runs: Runs) -> Figure:
    figure = Figure((6, 3.8), layout="constrained")
    time, money = figure.subplots(1, 2, sharey=True)
    for index, run in enumerate(runs):
        f1, cost, speed = run["slices"]["all"]["macro_f1"] * 100, run["usage"]["cost"], run["rows_per_second"]
        seconds, dollars = 1 / speed if speed else np.nan, np.nan if cost is None else cost / run["rows"] * 1000
        for axes, spent in ((time, seconds), (money, dollars)):
            axes.plot(spent, f1, "o", color=f"C{index}", clip_on=False, label=run["name"] if axes is time else None)
            axes.plot([spent] * 2, _ends(run["slices"]["all"]), color=f"C{index}", clip_on=False)
    time.set(xlabel="Seconds a row", ylabel="Macro-F1", xlim=(0, None))
    money.set(xlabel="US$ for 1,000 rows, where known", xlim=(0, None))
    figure.legend(loc="outside lower center", fontsize="small", frameon=False)
    return figure


def _confusion(runs: Runs) -> Figure:
    lines = (len(runs) + 1) // 2
    figure = Figure((6, 2.9 * lines), layout="constrained")
    for index, run in enumerate(runs):
        axes = figure.add_subplot(lines, min(2, len(runs)), index + 1)
        confusion = run["slices"]["all"]["confusion"]
        counts = np.array(confusion["counts"])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
        axes.set_xticks(range(counts.shape[1]), confusion["predicted"], fontsize="x-small")
        axes.set_yticks(range(counts.shape[0]), confusion["gold"], fontsize="x-small")
        axes.set_title(textwrap.fill(run["name"], 40), fontsize="small")
    return figure


def _ends(scores: dict[str, Any]) -> list[float]:
    return [end * 100 for end in scores["macro_f1_interval"] or [scores["macro_f1"]] * 2]


def _address(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
