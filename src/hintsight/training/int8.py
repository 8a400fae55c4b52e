"""Frozen layers in int8, forwards and backwards, which is where a CPU spends a LoRA step (Wortsman et al. 2023)."""

from collections.abc import Callable
from typing import Any

import torch

_Multiply = Callable[[torch.Tensor], torch.Tensor]


def _quantised(rows: torch.Tensor, largest: int = 127) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row has its own scale, so that one token's outlier does not flatten the others."""
    scale = rows.abs().amax(-1, keepdim=True).float().clamp_min(1e-30) / largest
    return (rows * scale.reciprocal()).round_().to(torch.int8), scale


def _multiplier(matrix: torch.Tensor) -> _Multiply:
    """Whole numbers times this matrix, as floats."""
    if torch.cpu._is_vnni_supported():
        return lambda whole: torch._int_mm(whole, matrix).float()
    # Without VNNI, torch's own product is very slow. oneDNN's is fast, and takes unsigned bytes around 128.
    packed, width = torch.ops.onednn.qlinear_prepack(matrix.T.contiguous(), None), matrix.shape[1]
    unscaled = torch.ones(width), torch.zeros(width, dtype=torch.long)
    return lambda whole: torch.ops.onednn.qlinear_pointwise(
        whole.view(torch.uint8) ^ 128, 1.0, 128, packed, *unscaled, None, 1.0, 0, torch.float32, "none", [], ""
    )


def _product(rows: torch.Tensor, multiply: _Multiply) -> torch.Tensor:
    whole, scale = _quantised(rows.reshape(-1, rows.shape[-1]))
    return multiply(whole).mul_(scale).view(*rows.shape[:-1], -1)


class _Projection(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, layer: Int8Linear) -> torch.Tensor:
        context.layer, context.dtype = layer, inputs.dtype
        return _product(inputs, layer.forwards).mul_(layer.scale).to(layer.dtype)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _product(gradient * context.layer.scale, context.layer.backwards).to(context.dtype), None


class Int8Linear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        # AVX2 adds pairs of products in 16 bits, which weights of more than 7 bits can overflow.
        self.weight, scale = _quantised(linear.weight.detach(), 127 if torch.cpu._is_vnni_supported() else 63)
        self.forwards, self.backwards = _multiplier(self.weight.T.contiguous()), _multiplier(self.weight)
        self.scale, self.dtype = scale.flatten(), linear.weight.dtype

    def forward(self, inputs: torch.Tensor) -> Any:
        return _Projection.apply(inputs, self)


def freeze_in_int8(stack: torch.nn.Module) -> None:
    """Changes every frozen linear layer without a bias, in place, on a CPU where that is faster."""
    if not torch.cpu._is_avx2_supported():
        return
    for parent in list(stack.modules()):
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear and child.bias is None and not child.weight.requires_grad:
                setattr(parent, name, Int8Linear(child))
