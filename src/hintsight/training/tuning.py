"""Fine-tuning one T5 on a fixed list of lessons, into a folder of its own."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from hintsight.models.manifest import MANIFEST, Manifest
from hintsight.models.weights import Weights, trained_weights
from hintsight.training.loop import Plan, finish, fit, identity_of
from hintsight.training.mix import scheduled
from hintsight.training.seq2seq import Encoded, Lesson, answer_loss, make_batches, mean_loss, save_t5, trainable_t5

_ROWS_IN_A_DEV_CHECK = 160


@dataclass(frozen=True)
class Tuning:
    """With no LoRA `rank`, every weight is trained."""

    epochs: float
    learning_rate: float
    rank: int | None = 8
    batch_size: int = 16


@dataclass
class _LessonCourse:
    network: Any
    tokenizer: Tokenizer
    lessons: Sequence[Lesson]
    dev: Sequence[Lesson]
    batch_size: int

    def batches(self, rows: range) -> list[tuple[Encoded, ...]]:
        self.network.train()
        lessons = self.lessons[rows.start : rows.stop]
        return make_batches(lessons, self.tokenizer, self.batch_size, random.Random(rows.start))

    def loss(self, batch: Sequence[Encoded]) -> torch.Tensor:
        return answer_loss(self.network, batch)

    def dev_loss(self) -> float:
        return mean_loss(self.network, make_batches(self.dev, self.tokenizer, self.batch_size, random.Random(0)))


def tune(
    start: Weights,
    lessons: Sequence[Lesson],
    dev: Sequence[Lesson],
    tuning: Tuning,
    folder: Path,
    blank: Manifest,
    device: str,
    seed: int,
) -> Weights:
    """`blank` gives the folder's kind and prompts. A finished folder is left as it is, and a stopped run resumes."""
    if not (folder / MANIFEST).exists():
        rng, tokenizer, full = random.Random(seed), start.tokenizer(), tuning.rank is None
        torch.manual_seed(seed)
        network = trainable_t5(start, full, device, tuning.rank)
        schedule = scheduled(lessons, max(1, round(len(lessons) * tuning.epochs)), rng)
        checked = rng.sample(dev, min(len(dev), _ROWS_IN_A_DEV_CHECK))
        plan = Plan(len(schedule), tuning.learning_rate, folder, identity_of(start.revision, tuning, schedule, checked))
        losses = fit(network, _LessonCourse(network, tokenizer, schedule, checked, tuning.batch_size), plan)
        stage = asdict(tuning) | {"rows": len(schedule), "dev_losses": [round(loss, 4) for loss in losses]}
        earlier = start.manifest.stages if start.manifest and start.manifest.kind == blank.kind else []
        base = {} if full else {"base": start.base_name, "base_revision": start.base_revision}
        save_t5(network, tokenizer, folder)
        finish(folder, blank.model_copy(update=base | {"stages": [*earlier, stage]}))
    return trained_weights(folder)
