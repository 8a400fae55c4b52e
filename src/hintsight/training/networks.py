"""What training any network takes: mixed precision, and saving an adapter."""

import json
from pathlib import Path
from typing import Any

import torch
from peft import get_peft_model_state_dict
from safetensors.torch import save_file

from hintsight.models.manifest import ADAPTER, ADAPTER_SHAPE
from hintsight.models.torch_runtime import fastest_dtype


def mixed_precision(network: Any) -> Any:
    device = next(network.parameters()).device.type
    return torch.autocast(device, torch.bfloat16, enabled=fastest_dtype(device) == torch.bfloat16)


def save_adapter(network: Any, folder: Path) -> None:
    tensors = get_peft_model_state_dict(network, save_embedding_layers=False)
    save_file({name: tensor.half() for name, tensor in tensors.items()}, folder / ADAPTER)
    # Written by hand, because peft's own file records the base model's path on this machine.
    config = network.peft_config["default"]
    shape = {"r": config.r, "lora_alpha": config.lora_alpha, "target_modules": sorted(config.target_modules)}
    shape |= {"exclude_modules": config.exclude_modules} if config.exclude_modules else {}
    (folder / ADAPTER_SHAPE).write_text(json.dumps({"peft_type": "LORA", **shape}) + "\n", encoding="utf-8")
