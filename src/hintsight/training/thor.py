"""`hintsight train thor`: supervise the hops, and revise the reasoning towards the gold label."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from hintsight.corpora.rows import Row, sample_rows
from hintsight.errors import InputError
from hintsight.models.devices import choose_device, t5_runtime
from hintsight.models.load import find_weights
from hintsight.models.local import LocalModel
from hintsight.models.manifest import Manifest
from hintsight.models.torch_runtime import TorchRuntime
from hintsight.models.weights import plain_weights
from hintsight.progress import notify
from hintsight.training.calibration import calibrate
from hintsight.training.lessons import draw_lessons
from hintsight.training.loop import Plan, check_folder, finish, fit, identity_of
from hintsight.training.mix import Mix
from hintsight.training.networks import mixed_precision
from hintsight.training.seq2seq import Encoded, answer_loss, make_batches, mean_loss, save_t5, trainable_t5
from hintsight_prompts import load_prompts

_ROWS_IN_A_DEV_CHECK = 800


@dataclass(frozen=True)
class Recipe:
    epochs: float = 3.0
    learning_rate: float | None = None
    batch_size: int = 16
    full: bool = False
    revising: bool = True
    seed: int = 0
    # Out of the `repr`, which is part of a checkpoint's identity: they count there only when they are set.
    rank: int | None = field(default=None, repr=False)
    encoder_layers: int | None = field(default=None, repr=False)


@dataclass
class _ThorCourse:
    network: Any
    model: LocalModel
    rows: Sequence[Row]
    dev: Sequence[Row]
    recipe: Recipe

    def batches(self, rows: range) -> list[tuple[Encoded, ...]]:
        batches = self._batches(self.rows[rows.start : rows.stop], f"{self.recipe.seed}:{rows.start}")
        self.network.train()
        return batches

    def loss(self, batch: Sequence[Encoded]) -> torch.Tensor:
        return answer_loss(self.network, batch)

    def dev_loss(self) -> float:
        return mean_loss(self.network, self._batches(self.dev, "dev"))

    def _batches(self, rows: Sequence[Row], seed: str) -> list[tuple[Encoded, ...]]:
        rng = random.Random(seed)
        self.network.eval()
        with mixed_precision(self.network):
            lessons = draw_lessons(self.model, rows, self.recipe.revising, rng)
        return make_batches(lessons, self.model.tokenizer, self.recipe.batch_size, rng)


def train_thor(mix: Mix, start: str, folder: Path, recipe: Recipe, device: str = "auto") -> Manifest:
    """Train from the model named `start`, and write a model to `folder`. The same call resumes a stopped run."""
    check_folder(folder)
    rows = mix.schedule(recipe.epochs, recipe.seed)
    if not rows:
        raise InputError("That leaves no rows to train on. Raise --epochs.")
    weights, device = find_weights(start), choose_device(device)
    shape = recipe.rank, recipe.encoder_layers
    if (recipe.full and any(shape)) or (recipe.encoder_layers and weights.adapter):
        raise InputError("--rank is for an adapter, and --encoder-layers for a new one. Leave it out here.")
    torch.manual_seed(recipe.seed)
    network = trainable_t5(weights, recipe.full, device, *shape)
    runtime = TorchRuntime(network, batch_size=64)
    model = LocalModel(start, weights.revision, load_prompts("tuned"), weights.tokenizer(), runtime, seed=recipe.seed)
    rate = recipe.learning_rate or (1e-4 if recipe.full else 3e-4 if weights.manifest else 6e-4)
    identity = identity_of(weights.revision, recipe, rows, mix.dev, *([shape] if any(shape) else []))
    notify(f"Training on {len(rows):,} rows ({device}), with {len(mix.dev):,} set aside for selection and calibration.")

    course = _ThorCourse(network, model, rows, sample_rows(mix.dev, _ROWS_IN_A_DEV_CHECK), recipe)
    losses = fit(network, course, Plan(len(rows), rate, folder, identity))
    save_t5(network, model.tokenizer, folder)
    trained = plain_weights(str(folder)) if recipe.full else replace(weights, adapter=folder)
    # In the runtime that will serve it, which on a CPU is also the faster by far.
    calibration = calibrate(replace(model, runtime=t5_runtime(trained, device)), mix.dev)

    stage = asdict(recipe) | {
        "learning_rate": rate,
        "rows": len(rows),
        "distinct_rows": {name: len(pool) for name, (pool, _) in mix.sources.items()},
        "dev_losses": [round(loss, 4) for loss in losses],
    }
    manifest = Manifest(
        base=None if recipe.full else weights.base_name,
        base_revision=None if recipe.full else weights.base_revision,
        prompts_version=model.prompts.version,
        calibration=calibration,
        stages=[*(weights.manifest.stages if weights.manifest else []), stage],
    )
    finish(folder, manifest)
    return manifest
