"""A model's tensors, read one at a time, with its adapter merged in."""

import ml_dtypes  # noqa: F401  # lets safetensors read bfloat16
import numpy as np
from safetensors import safe_open

from hintsight.models.hub import weight_files
from hintsight.models.manifest import ADAPTER, ADAPTER_SHAPE
from hintsight.models.weights import Weights, read_config

# What a checkpoint's or an adapter's names may open with, and what old ones call a norm's parts.
_PREFIXES = ("base_model.model.", "bert.", "roberta.")
_OLD_NAMES = {".gamma": ".weight", ".beta": ".bias"}


class Checkpoint:
    def __init__(self, weights: Weights) -> None:
        self.config = read_config(weights.base)
        files = [weights.base / name for name in weight_files(weights.base)]
        if weights.adapter:
            shape = read_config(weights.adapter, ADAPTER_SHAPE)
            self._strength = shape["lora_alpha"] / shape["r"]
            files.append(weights.adapter / ADAPTER)
        opened = [safe_open(file, "np") for file in files]
        self._places = {_usual(name): (file, name) for file in opened for name in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def first_of(self, *names: str) -> np.ndarray:
        return self[next(filter(self._places.get, names), names[0])]

    def __getitem__(self, name: str) -> np.ndarray:
        file, stored = self._places[name]
        tensor: np.ndarray = file.get_tensor(stored).astype(np.float32, copy=False)
        down, up = (name.removesuffix("weight") + f"lora_{side}.weight" for side in "AB")
        return tensor + self._strength * self[up] @ self[down] if down in self else tensor


def _usual(name: str) -> str:
    for prefix in _PREFIXES:
        name = name.removeprefix(prefix)
    stem, dot, last = name.rpartition(".")
    return stem + _OLD_NAMES.get(dot + last, dot + last)
