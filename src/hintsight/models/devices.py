"""Choosing a device, and the runtime that is fastest on it."""

import ctypes
import os

from hintsight.errors import InputError, ModelError
from hintsight.models.cpu.conversion import open_converted
from hintsight.models.cpu.support import is_convertible
from hintsight.models.runtime import EncoderRuntime, Runtime
from hintsight.models.weights import Weights

DEVICES = ("auto", "cpu", "cuda")


def choose_device(device: str) -> str:
    if device not in DEVICES:
        raise InputError(f"Unknown device {device!r}. Use one of: {', '.join(DEVICES)}.")
    # Importing torch takes seconds, which a machine without a driver need not spend.
    if (device == "cuda" or (device == "auto" and _has_driver())) and _torch_has_gpu():
        return "cuda"
    if device == "cuda":
        raise ModelError("No CUDA GPU is usable here. Install a CUDA build of torch, or use --device cpu.")
    return "cpu"


def t5_runtime(weights: Weights, device: str) -> Runtime:
    if device == "cuda" or not is_convertible(weights):
        from hintsight.models.torch_runtime import TorchRuntime, load_t5, placed

        return TorchRuntime(placed(load_t5(weights.base, weights.adapter), device))
    from hintsight.models.cpu.sessions import CpuRuntime

    return open_converted(CpuRuntime, weights)


def encoder_runtime(weights: Weights, device: str) -> EncoderRuntime:
    if device == "cuda" or not is_convertible(weights):
        from hintsight.models.torch_runtime import TorchEncoder, load_encoder, placed

        return TorchEncoder(placed(load_encoder(weights.base, weights.adapter), device))
    from hintsight.models.cpu.sessions import CpuEncoder

    return open_converted(CpuEncoder, weights, encoder_only=True)


def _has_driver() -> bool:
    try:
        return bool(ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1"))
    except OSError:
        return False


def _torch_has_gpu() -> bool:
    import torch

    try:  # torch calls a card available even if it has no code for it
        return bool(torch.cuda.is_available() and (torch.ones(1, device="cuda") + 1).item())
    except RuntimeError:
        return False
