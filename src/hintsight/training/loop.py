"""The training loop that every model shares: rounds of batches, checkpoints, resume, and selection on dev data."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from hintsight.errors import InputError, ModelError
from hintsight.files import check_destination, replacing
from hintsight.models.manifest import MANIFEST, Manifest
from hintsight.progress import notify, progress

CHECKPOINT = "checkpoint.safetensors"
_CHECKPOINT_FORMAT = "1"
_WARMUP = 0.04
_DEV_CHECKS = 4


class Course(Protocol):
    """What to learn. A round is built just before it is used, so it may hold the network's own current answers."""

    def batches(self, rows: range) -> Sequence[Sequence[Any]]:
        """The batches for these positions of the run, one item for each position."""
        ...

    def loss(self, batch: Sequence[Any]) -> torch.Tensor: ...

    def dev_loss(self) -> float: ...


@dataclass(frozen=True)
class Plan:
    """`identity` covers the data and every option: a checkpoint resumes only the run that wrote it."""

    rows: int
    learning_rate: float
    folder: Path
    identity: str
    round_size: int = 1024


def identity_of(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def check_folder(folder: Path, unfinished: str = CHECKPOINT) -> None:
    """It must be new or empty, or hold the file that marks an `unfinished` run."""
    if (folder / MANIFEST).exists() or (any(folder.glob("[!.]*")) and not (folder / unfinished).exists()):
        raise InputError(f"{folder} is not empty. Choose a new folder, so that nothing is overwritten.")
    check_destination(folder / unfinished)


def finish(folder: Path, manifest: Manifest) -> None:
    """Call it last, since the manifest is what marks a folder as a model."""
    manifest.write(folder)
    (folder / CHECKPOINT).unlink()


def fit(network: Any, course: Course, plan: Plan) -> list[float]:
    """Train, leave the network with the weights that did best on dev data, and return each check's dev loss."""
    weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    optimizer = torch.optim.AdamW(weights.values(), lr=plan.learning_rate, weight_decay=0.01, fused=True)
    done, losses, best = _resume(plan, weights, optimizer)
    rounds = math.ceil(plan.rows / plan.round_size)
    checked = {min(math.ceil(rounds * (i + 1) / _DEV_CHECKS) * plan.round_size, plan.rows) for i in range(_DEV_CHECKS)}
    with progress("Training", plan.rows, done) as advance:
        while done < plan.rows:
            for batch in course.batches(range(done, min(done + plan.round_size, plan.rows))):
                share = (done + len(batch) / 2) / plan.rows
                optimizer.param_groups[0]["lr"] = plan.learning_rate * min(share / _WARMUP, (1 - share) / (1 - _WARMUP))
                course.loss(batch).backward()
                if not torch.nn.utils.clip_grad_norm_(weights.values(), 1.0).isfinite():
                    raise ModelError("Training diverged. Start again with a lower --learning-rate.")
                optimizer.step()
                optimizer.zero_grad()
                done += len(batch)
                advance(len(batch))
            if done in checked:
                losses.append(course.dev_loss())
                notify(f"Dev loss after {done:,} rows: {losses[-1]:.4f}")
                if losses[-1] == min(losses):
                    best = {name: weight.detach().cpu().clone() for name, weight in weights.items()}
            _save(plan, weights, optimizer, best, {"done": done, "losses": losses})
    network.load_state_dict(best, strict=False)
    return losses


def _save(plan: Plan, weights: dict[str, Any], optimizer: Any, best: dict[str, Any], state: dict[str, Any]) -> None:
    tensors = {f"best/{name}": weight for name, weight in best.items()}
    for name, weight in weights.items():
        tensors[f"weight/{name}"] = weight.detach()
        tensors |= {f"{part}/{name}": value for part, value in optimizer.state[weight].items()}
    with replacing(plan.folder / CHECKPOINT) as scratch:
        save_file(tensors, scratch, {"format": _CHECKPOINT_FORMAT, "run": plan.identity, "state": json.dumps(state)})


def _resume(plan: Plan, weights: dict[str, Any], optimizer: Any) -> tuple[int, list[float], dict[str, Any]]:
    path = plan.folder / CHECKPOINT
    best: dict[str, Any] = {}
    if not path.exists():
        return 0, [], best
    with safe_open(path, "pt") as saved:
        about = saved.metadata()
        if (about["format"], about["run"]) != (_CHECKPOINT_FORMAT, plan.identity):
            raise InputError(
                f"{plan.folder} holds an unfinished run with other data or options. Choose another folder."
            )
        for key in saved.keys():  # noqa: SIM118
            part, name = key.split("/", 1)
            tensor = saved.get_tensor(key).clone()
            if part == "best":
                best[name] = tensor
            elif part == "weight":
                weights[name].data.copy_(tensor)
            else:
                optimizer.state[weights[name]][part] = tensor.to(weights[name].device)
    state = json.loads(about["state"])
    notify(f"Resuming after {state['done']:,} of {plan.rows:,} rows.")
    return state["done"], state["losses"], best
