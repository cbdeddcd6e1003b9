"""Products with frozen weights in int8. In LoRA training on a CPU they are most of a step."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from scibrief.decoding.kernels import choose_kernels
from scibrief.decoding.linear import Linear
from scibrief.decoding.weights import Dense

_ALIGNMENT = 64  # the fastest kernel takes only such widths, and a vocabulary is rarely one


class FrozenLinear(nn.Module):
    """x W' + b for weights that never change. `int8` applies in fp32 on a CPU, and is ignored elsewhere."""

    def __init__(self, base: nn.Linear, int8: bool) -> None:
        super().__init__()
        self.weight, self.bias, self.int8 = base.weight, base.bias, int8
        self._packed: dict[str, Linear] = {}

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        return self.multiply(rows).unflatten(0, states.shape[:-1])

    def multiply(self, rows: Tensor) -> Tensor:
        if self._takes_int8(rows):
            return _Int8Product.apply(rows, self)
        return F.linear(rows, self.weight, self.bias)

    def suits_bf16(self, rows: Tensor) -> bool:
        """Beside int8, the products around this one lose nothing by bf16, where the processor has it."""
        return self._takes_int8(rows) and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def _takes_int8(self, rows: Tensor) -> bool:
        is_fp32 = rows.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        return self.int8 and rows.is_cpu and is_fp32

    def packed(self, direction: str) -> Linear:
        """Packed at first use: the layers below the lowest adapter never go backward."""
        if direction not in self._packed:
            weight = F.pad(self.weight, (0, 0, 0, -len(self.weight) % _ALIGNMENT))
            weight = weight if direction == "forward" else weight.t().contiguous()
            bias = weight.new_zeros(len(weight))
            if direction == "forward" and self.bias is not None:
                bias[: len(self.bias)] = self.bias
            self._packed[direction] = choose_kernels("int8", weight.device).linear(Dense(weight, bias))
        return self._packed[direction]


def use_int8_where_frozen(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear) and not module.weight.requires_grad:
            network.set_submodule(name, FrozenLinear(module, int8=True))


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: FrozenLinear) -> Tensor:
        context.layer, context.outputs = layer, len(layer.weight)
        output = layer.packed("forward")(rows)
        return output if output.shape[1] == context.outputs else output[:, : context.outputs].clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        if padding := -context.outputs % _ALIGNMENT:
            gradient = F.pad(gradient, (0, padding))
        return context.layer.packed("backward")(gradient), None
