"""Weights packed for linear.c, which explains the method."""

import torch
from torch import Tensor

from scibrief.decoding.native.library import call
from scibrief.decoding.weights import Activation, Dense

BLOCK = 64
COLUMNS = 16
_LANE_NORM = 197.0  # with rounding (at most 2.83) under the 200 that linear.c counts on
_ACTIVATION_CODES = {None: 0, "gelu": 1, "relu": 2}


class NativeInt8Linear:
    def __init__(self, dense: Dense, activation: Activation | None = None) -> None:
        self.outputs, self.inputs = dense.weight.shape
        if not self.fits(dense):
            raise ValueError(f"the kernel cannot take a {self.outputs} by {self.inputs} matrix")
        weight = dense.weight.float()
        lanes = weight.square().view(self.outputs, -1, BLOCK // 4, 4).sum(2).view(self.outputs, -1, 2).sum(2)
        needed = torch.maximum(lanes.amax(1).sqrt() / _LANE_NORM, weight.abs().amax(1) / 127)
        self.scales = needed.clamp_min(1e-30)
        unsigned = (weight / self.scales[:, None]).round_().add_(128).to(torch.uint8)
        self.packed = unsigned.view(-1, COLUMNS, self.inputs // 4, 4).transpose(1, 2).contiguous()
        self.bias = dense.bias.float().contiguous()
        self.activation = _ACTIVATION_CODES[activation]

    @staticmethod
    def fits(dense: Dense) -> bool:
        return dense.weight.shape[0] % COLUMNS == 0 and dense.weight.shape[1] % BLOCK == 0

    def __call__(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        rows = len(x)
        x = x.float().reshape(rows, self.inputs).contiguous()
        if residual is not None:
            residual = residual.float().reshape(rows, self.outputs).contiguous()
        out = x.new_empty(rows, self.outputs)
        tensors = (x, self.packed, self.scales, self.bias, residual, out)
        if not call(
            "linear", *tensors, rows, self.inputs, self.outputs, self.activation, torch.get_num_threads()
        ):
            raise MemoryError("no memory for the quantized inputs")
        return out
