"""The protocol `few-shot` (Wawer 2024): tag ten query texts word by word, from ten support texts."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from scipy import stats

from hintsight.corpora.tagged import Tagged
from hintsight.errors import InputError
from hintsight.methods.fewshot.nearest import NO_TARGET, Nearest, word_labels
from hintsight.models.devices import choose_device
from hintsight.models.encoder import Reading, TokenEncoder
from hintsight.orchestrator.team import EXAMPLE_METHODS
from hintsight.progress import progress
from hintsight.scoring import match_scores
from hintsight.training.encoder.run import encoder_weights, teachable
from hintsight.training.encoder.tagger import Tagger
from hintsight.training.networks import mixed_precision
from hintsight_eval.grids import Grid

_SUPPORT = _QUERY = 10
# The paper's section 3.2. The ten texts make one batch, so an epoch is one step.
_FINE_TUNING_EPOCHS = 3
_FINE_TUNING_RATE = 1e-4
_OVERALL = "overall"
CAVEAT = "AspectEmo is not at hand, so these scores are not comparable with the paper's."


def run_episodes(
    name: str, texts: Sequence[Tagged], encoder: TokenEncoder, episodes: int, device: str, seed: int
) -> list[dict[str, Any]]:
    texts = [own for own in texts if own.tags and all(tag.label for tag in own.tags)]
    if len(texts) < _SUPPORT + _QUERY:
        raise InputError(f"An episode needs {_SUPPORT + _QUERY} texts with targets, and {name} has {len(texts)}.")
    labels = sorted({str(tag.label) for own in texts for tag in own.tags})
    fine_tuned = _fine_tuner(encoder, labels, device, seed)
    rng, scores = random.Random(seed), defaultdict(list)
    with progress(f"{name}: episodes", episodes) as advance:
        for _ in range(episodes):
            drawn = rng.sample(texts, _SUPPORT + _QUERY)
            readings = encoder.read([own.text for own in drawn])
            gold = [
                word_labels(r.words, [(t.span, str(t.label)) for t in own.tags])
                for r, own in zip(readings, drawn, strict=True)
            ]
            support, queries = readings[:_SUPPORT], readings[_SUPPORT:]
            tagged = {
                "zero-shot": _tagged(encoder, queries),
                "gradient": fine_tuned(drawn[:_SUPPORT], drawn[_SUPPORT:]),
            }
            for method in EXAMPLE_METHODS:
                nearest = Nearest.of(method, np.vstack([own.vectors for own in support]), _joined(gold[:_SUPPORT]))
                tagged[method] = nearest.tag(np.vstack([own.vectors for own in queries]))
            for method, tags in tagged.items():
                scores[method].append(_f1_by_class(_joined(gold[_SUPPORT:]), tags))
            advance(1)
    return [
        {"data": name, "model": encoder.name, "method": method, "episodes": episodes, "f1": _means(own, labels)}
        for method, own in scores.items()
    ]


def episode_grids(runs: Sequence[dict[str, Any]]) -> list[Grid]:
    def cell(score: dict[str, Any]) -> str:
        error = "" if score["standard_error"] is None else f" ± {score['standard_error'] * 100:.1f}"
        return "-" if score["mean"] is None else f"{score['mean'] * 100:.1f}{error}"

    grids = []
    for data in dict.fromkeys(run["data"] for run in runs):
        own = [run for run in runs if run["data"] == data]
        rows = [[f"{run['model']} {run['method']}", *map(cell, run["f1"].values())] for run in own]
        grids.append(Grid(f"{data}: F1 of words ± standard error", ["Run", *own[0]["f1"]], rows))
    return grids


def _fine_tuner(
    encoder: TokenEncoder, labels: Sequence[str], device: str, seed: int
) -> Callable[[Sequence[Tagged], Sequence[Tagged]], list[str]]:
    torch.manual_seed(seed)
    kept = encoder.labels if set(labels) <= set(encoder.labels) else labels
    tagger = Tagger(encoder_weights(encoder.name), kept, choose_device(device))
    weights = {name: weight for name, weight in tagger.named_parameters() if weight.requires_grad}
    untouched = deepcopy(weights)

    def fine_tuned(support: Sequence[Tagged], queries: Sequence[Tagged]) -> list[str]:
        tagger.load_state_dict(untouched, strict=False)
        optimizer, items = torch.optim.AdamW(weights.values(), _FINE_TUNING_RATE), teachable(tagger, support)
        for _ in range(_FINE_TUNING_EPOCHS):
            tagger.loss(items).backward()
            optimizer.step()
            optimizer.zero_grad()
        with mixed_precision(tagger):
            return _tagged(tuned := tagger.as_encoder(), tuned.read([own.text for own in queries]))

    return fine_tuned


def _tagged(encoder: TokenEncoder, readings: Sequence[Reading]) -> list[str]:
    return _joined([word_labels(own.words, list(encoder.labelled_targets(own).items())) for own in readings])


def _joined(texts: Sequence[Sequence[str]]) -> list[str]:
    return [label for labels in texts for label in labels]


def _f1_by_class(gold: Sequence[str], tags: Sequence[str]) -> dict[str, float]:
    """A class that the query texts lack has no score in this episode. The overall score pools all target words."""
    wanted, given = ({pair for pair in enumerate(own) if pair[1] != NO_TARGET} for own in (gold, tags))
    groups = {label: {label} for _, label in wanted} | {_OVERALL: {label for _, label in wanted | given}}
    return {
        name: match_scores(*([{pair for pair in own if pair[1] in group}] for own in (wanted, given)))["f1"]
        for name, group in groups.items()
    }


def _means(episodes: Sequence[dict[str, float]], labels: Sequence[str]) -> dict[str, dict[str, float | None]]:
    scores = {label: [own[label] for own in episodes if label in own] for label in (*labels, _OVERALL)}
    return {
        label: {
            "mean": float(np.mean(own)) if own else None,
            "standard_error": float(stats.sem(own)) if own[1:] else None,
        }
        for label, own in scores.items()
    }
