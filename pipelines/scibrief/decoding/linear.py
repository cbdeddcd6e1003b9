"""Linear layers on PyTorch's own kernels, with the weights packed once."""

from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from scibrief.decoding.weights import Activation, Dense

ACTIVATIONS = {None: lambda x: x, "gelu": functional.gelu, "relu": functional.relu}
_PLAIN_FP32_OUTPUT: tuple[object, ...] = (1.0, 0, torch.float32, "none", [], "")


class Linear(Protocol):
    def __call__(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        """activation(x W^T + b) + residual, for x [rows, inputs]."""
        ...


class FloatLinear:
    def __init__(self, dense: Dense, activation: Activation | None = None) -> None:
        self.dense, self.activate = dense, ACTIVATIONS[activation]

    def __call__(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        y = self.activate(functional.linear(x, self.dense.weight, self.dense.bias))
        return y if residual is None else y.add_(residual)


class PackedFloatLinear:
    """oneDNN with the weights laid out in advance. `functional.linear` would do that at every call."""

    def __init__(self, dense: Dense, activation: Activation | None = None) -> None:
        self.packed = torch.ops.mkldnn._reorder_linear_weight(dense.weight.contiguous(), None)
        self.bias = dense.bias
        self.fused: tuple[str, list[float], str] = (
            activation or "none",
            [],
            "none" if activation == "gelu" else "",
        )

    def __call__(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        y = torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, *self.fused)
        return y if residual is None else y.add_(residual)


class Int8Linear:
    """oneDNN's int8 product. Each row has its own scale, so that no row depends on another."""

    def __init__(self, dense: Dense, activation: Activation | None = None, weight_limit: int = 127) -> None:
        self.scales = dense.weight.abs().amax(1).clamp_min(1e-30) / weight_limit
        rounded = (dense.weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.zero_points = torch.zeros(len(rounded), dtype=torch.long)
        self.bias, self.activate = dense.bias, ACTIVATIONS[activation]

    def __call__(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        row_scales = torch.maximum(x.amax(1, keepdim=True), -x.amin(1, keepdim=True)).clamp_min_(1e-30) / 127
        # Shifted to unsigned; the cast truncates, so the extra half makes it round.
        unsigned = torch.addcmul(x.new_tensor(128.5), x, 1 / row_scales).to(torch.uint8)
        weights = (self.packed, self.scales, self.zero_points)
        y = torch.ops.onednn.qlinear_pointwise(unsigned, 1.0, 128, *weights, None, *_PLAIN_FP32_OUTPUT)
        y = self.activate(torch.addcmul(self.bias, y, row_scales, out=y))
        return y if residual is None else y.add_(residual)
