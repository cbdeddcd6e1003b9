"""Weights packed for linear.c, which explains the method."""

import torch
from torch import Tensor

from scibrief.decoding.native.library import call, instruction_set
from scibrief.decoding.weights import Activation, Dense

BLOCK = 64
_LANE_NORM = 197.0  # with rounding (at most 2.83) under the 200 that int8_avx2.h counts on
_ACTIVATION_CODES = {None: 0, "gelu": 1, "relu": 2}


class NativeInt8Linear:
    def __init__(self, dense: Dense, activation: Activation | None = None) -> None:
        self.outputs, self.inputs = dense.weight.shape
        if not self.fits(dense):
            raise ValueError(f"the kernel cannot take a {self.outputs} by {self.inputs} matrix")
        weight = dense.weight.float()
        self.scales = _scales(weight)
        unsigned = (weight / self.scales[:, None]).round_().add_(128).to(torch.uint8)
        panels = unsigned.view(-1, call("panel_columns"), self.inputs // 4, 4)
        self.packed = panels.transpose(1, 2).contiguous()
        self.bias = dense.bias.float().contiguous()
        self.activation = _ACTIVATION_CODES[activation]

    @staticmethod
    def fits(dense: Dense) -> bool:
        return dense.weight.shape[0] % call("panel_columns") == 0 and dense.weight.shape[1] % BLOCK == 0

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


def _scales(weight: Tensor) -> Tensor:
    """One for each output, as fine as the kernel's sums allow."""
    needed = weight.abs().amax(1) / 127
    if instruction_set() == "avx2":
        lanes = weight.square().view(len(weight), -1, BLOCK // 4, 4).sum(2).view(len(weight), -1, 2).sum(2)
        needed = torch.maximum(needed, lanes.amax(1).sqrt() / _LANE_NORM)
    return needed.clamp_min(1e-30)
