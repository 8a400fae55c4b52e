"""Training the token encoder, and choosing its checkpoint by F1 on dev texts."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import batched
from pathlib import Path

import torch

from hintsight.corpora.tagged import Tagged
from hintsight.errors import InputError
from hintsight.findings import POLARITIES
from hintsight.models.devices import choose_device
from hintsight.models.manifest import Manifest
from hintsight.models.names import parse_model_name, shipped
from hintsight.models.weights import Weights, plain_weights, trained_weights
from hintsight.progress import notify
from hintsight.scoring import match_scores
from hintsight.training.calibration import fit_calibration
from hintsight.training.encoder.tagger import Item, Tagger
from hintsight.training.encoder.texts import Texts
from hintsight.training.loop import Plan, check_folder, finish, fit, identity_of
from hintsight.training.networks import mixed_precision


@dataclass(frozen=True)
class EncoderRecipe:
    epochs: float = 3.0
    learning_rate: float = 6e-4
    batch_size: int = 16
    seed: int = 0


@dataclass
class TaggingCourse:
    tagger: Tagger
    items: Sequence[Item]
    dev: Sequence[Tagged]
    batch_size: int

    def batches(self, rows: range) -> list[tuple[Item, ...]]:
        items = sorted(self.items[rows.start : rows.stop], key=lambda item: item.length)
        cut = list(batched(items, self.batch_size))
        return random.Random(rows.start).sample(cut, len(cut))

    def loss(self, batch: Sequence[Item]) -> torch.Tensor:
        return self.tagger.loss(batch)

    def dev_loss(self) -> float:
        """One less the mean F1 of spans, alone and labelled. Cross-entropy turns upward while F1 still rises."""
        encoder = self.tagger.as_encoder()
        with mixed_precision(self.tagger):
            readings = encoder.read([own.text for own in self.dev])
        found = list(map(encoder.labelled_targets, readings))
        gold = [{tag.span: tag.label for tag in own.tags} for own in self.dev]
        spans = match_scores([own.keys() for own in gold], [own.keys() for own in found])["f1"]
        labelled = match_scores([own.items() for own in gold], [own.items() for own in found])["f1"]
        notify(f"Dev F1: {spans:.1%} of spans, {labelled:.1%} with their labels.")
        return float(1 - (spans + labelled) / 2)


def train_encoder(texts: Texts, start: str, folder: Path, recipe: EncoderRecipe, device: str = "auto") -> Manifest:
    """The same call resumes a stopped run."""
    check_folder(folder)
    labels, schedule, weights = texts.labels, texts.schedule(recipe.epochs, recipe.seed), encoder_weights(start)
    torch.manual_seed(recipe.seed)
    tagger = Tagger(weights, labels, choose_device(device))
    items = teachable(tagger, schedule)
    if not items:
        raise InputError("That leaves no texts to train on. Raise --epochs.")
    notify(f"Training on {len(items):,} texts, with {len(texts.dev):,} set aside. Labels: {', '.join(labels)}.")
    plan = Plan(len(items), recipe.learning_rate, folder, identity_of(weights.revision, recipe, schedule, texts.dev))
    losses = fit(tagger, TaggingCourse(tagger, items, texts.dev, recipe.batch_size), plan)
    if labels == POLARITIES:
        _calibrate(tagger, texts.dev)
    stage = asdict(recipe) | {
        "rows": len(items),
        "distinct_rows": {name: len(pool) for name, (pool, _) in texts.sources.items()},
        "dev_losses": [round(loss, 4) for loss in losses],
    }
    manifest = Manifest(
        kind="encoder",
        base=weights.base_name,
        base_revision=weights.base_revision,
        labels=labels,
        stages=[*(weights.manifest.stages if weights.manifest else []), stage],
    )
    tagger.save(folder)
    finish(folder, manifest)
    return manifest


def encoder_weights(name: str) -> Weights:
    if name == "local":
        return trained_weights(shipped("encoder")[1])
    parsed = parse_model_name(name)
    if parsed.kind not in ("hf", "encoder"):
        raise InputError(f"{name} is not an encoder. Use local, hf:NAME or a folder that train encoder wrote.")
    return plain_weights(parsed.source) if parsed.kind == "hf" else trained_weights(Path(parsed.source))


def teachable(tagger: Tagger, texts: Sequence[Tagged]) -> list[Item]:
    """Also notes on the tagger which heads these texts teach."""
    items = [item for item in map(tagger.item, texts) if any(item.answers.values())]
    tagger.taught |= {head for item in items for head, answers in item.answers.items() if answers}
    return items


@torch.no_grad()
def _calibrate(tagger: Tagger, dev: Sequence[Tagged]) -> None:
    """Folds a scale and a bias into the label head."""
    encoder = tagger.as_encoder()
    with mixed_precision(tagger):
        readings = encoder.read([own.text for own in dev])
    pairs = [
        (chances, tag.label)
        for own, reading in zip(dev, readings, strict=True)
        for tag in own.tags
        if tag.label in POLARITIES and (chances := encoder.probabilities("label", reading.of([tag.span])))
    ]
    if pairs:
        fitted, head = fit_calibration(*zip(*pairs, strict=True)), tagger.heads["label"]
        head.weight *= fitted.scale
        head.bias.mul_(fitted.scale).add_(head.bias.new_tensor([fitted.bias[label] for label in POLARITIES]))
