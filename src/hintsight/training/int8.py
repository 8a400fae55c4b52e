"""Frozen layers in int8, forwards and backwards, which is where a CPU spends a LoRA step (Wortsman et al. 2023)."""

from typing import Any

import torch


def _quantised(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row has its own scale, so that one token's outlier does not flatten the others."""
    scale = rows.abs().amax(-1, keepdim=True).float().clamp_min(1e-30) / 127
    return (rows * scale.reciprocal()).round_().to(torch.int8), scale


def _product(rows: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    whole, scale = _quantised(rows.reshape(-1, rows.shape[-1]))
    return torch._int_mm(whole, matrix).float().mul_(scale).view(*rows.shape[:-1], -1)


class _Projection(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, layer: "Int8Linear") -> torch.Tensor:
        context.layer, context.dtype = layer, inputs.dtype
        return _product(inputs, layer.transposed).mul_(layer.scale).to(layer.dtype)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _product(gradient * context.layer.scale, context.layer.weight).to(context.dtype), None


class Int8Linear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, scale = _quantised(linear.weight.detach())
        self.transposed, self.scale, self.dtype = self.weight.T.contiguous(), scale.flatten(), linear.weight.dtype

    def forward(self, inputs: torch.Tensor) -> Any:
        return _Projection.apply(inputs, self)


def freeze_in_int8(stack: torch.nn.Module) -> None:
    """Changes every frozen linear layer without a bias, in place. Only VNNI makes torch's int8 product fast."""
    if not torch.cpu._is_vnni_supported():
        return
    for parent in list(stack.modules()):
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear and child.bias is None and not child.weight.requires_grad:
                setattr(parent, name, Int8Linear(child))
