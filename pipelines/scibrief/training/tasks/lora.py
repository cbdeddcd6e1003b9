"""Low-rank adapters (Hu et al. 2021), stored in peft's format."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from scibrief.errors import UsageError
from scibrief.summarizers.folder import ADAPTER_CONFIG_NAME, ADAPTER_WEIGHTS_NAME, read_json_object
from scibrief.summarizers.sources import ModelSource
from scibrief.training.tasks.frozen import FrozenLinear, use_int8_where_frozen
from scibrief.training.tasks.settings import Lora

_PEFT_PREFIX = "base_model.model."
_LAYER_NAME = re.compile(r"(?:^|\.)(encoder|decoder)\.\w+\.(\d+)\.")


class LoraLinear(FrozenLinear):
    """x W' + b + scale * x A' B'. Unlike peft's layer, it makes no extra pass over its output."""

    def __init__(self, base: nn.Linear, settings: Lora) -> None:
        super().__init__(base, settings.int8_base)
        self.scale = settings.alpha / settings.rank
        bound = 1 / math.sqrt(base.in_features)
        self.lora_A = nn.Parameter(torch.empty(settings.rank, base.in_features).uniform_(-bound, bound))
        self.lora_B = nn.Parameter(torch.zeros(base.out_features, settings.rank))

    def multiply(self, rows: Tensor) -> Tensor:
        output = super().multiply(rows)
        if self.suits_bf16(rows):
            down = F.linear(rows.bfloat16(), self.lora_A.bfloat16())
            return output.add_(F.linear(down, (self.scale * self.lora_B).bfloat16()))
        # The cast is for autocast, which leaves in-place operations alone.
        return output.addmm_(F.linear(rows, self.lora_A), self.lora_B.t().to(output.dtype), alpha=self.scale)


def add_adapter(network: nn.Module, settings: Lora, start: Mapping[str, Tensor]) -> None:
    """Freeze the network and adapt its layers' linear maps, going on from the adapter `start`."""
    network.requires_grad_(False)
    trained = layers_to_adapt(network, settings)
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Linear) and (name in trained or f"{name}.lora_A" in start):
            adapted = LoraLinear(module, settings)
            adapted.lora_A.requires_grad = adapted.lora_B.requires_grad = name in trained
            network.set_submodule(name, adapted)
    if settings.int8_base:
        use_int8_where_frozen(network)
    network.load_state_dict(start, strict=False)


@torch.no_grad()
def merge_adapter(network: nn.Module, settings: Lora, adapter: Mapping[str, Tensor]) -> None:
    for name in _adapted_layers(adapter):
        down, up = adapter[f"{name}.lora_A"].float(), adapter[f"{name}.lora_B"].float()
        network.get_parameter(f"{name}.weight").addmm_(up, down, alpha=settings.alpha / settings.rank)


def read_adapter(source: ModelSource | None, settings: Lora) -> dict[str, Tensor]:
    """The source's adapter, named as `add_adapter` names its parameters; empty if it has none."""
    if source is None or source.base is None:
        return {}
    config = read_json_object(source.folder / ADAPTER_CONFIG_NAME)
    rank, alpha = config.get("r"), config.get("lora_alpha")
    if (rank, alpha) != (settings.rank, settings.alpha):
        raise UsageError(
            f"model.lora: training goes on with the adapter of {source.name!r}, "
            f"so rank must be {rank} and alpha {alpha}"
        )
    return {
        name.removeprefix(_PEFT_PREFIX).removesuffix(".weight"): tensor
        for name, tensor in load_file(source.folder / ADAPTER_WEIGHTS_NAME).items()
    }


def write_adapter(folder: Path, settings: Lora, adapter: Mapping[str, Tensor], base: ModelSource) -> None:
    # Adapter weights are small numbers, for which fp16 is finer than bf16.
    tensors = {f"{_PEFT_PREFIX}{name}.weight": value.half().contiguous() for name, value in adapter.items()}
    save_file(tensors, folder / ADAPTER_WEIGHTS_NAME, metadata={"format": "pt"})
    config: dict[str, Any] = {
        "peft_type": "LORA",
        "task_type": "SEQ_2_SEQ_LM",
        "base_model_name_or_path": base.name,
        "revision": base.revision,
        "r": settings.rank,
        "lora_alpha": settings.alpha,
        "target_modules": _adapted_layers(adapter),
    }
    (folder / ADAPTER_CONFIG_NAME).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def _adapted_layers(adapter: Mapping[str, Tensor]) -> list[str]:
    return sorted(name.removesuffix(".lora_A") for name in adapter if name.endswith(".lora_A"))


def layers_to_adapt(network: nn.Module, settings: Lora) -> set[str]:
    places = {
        name: (match[1], int(match[2]))
        for name, module in network.named_modules()
        if isinstance(module, nn.Linear) and (match := _LAYER_NAME.search(name))
    }
    if not places:
        raise UsageError(f"model.lora: found no Transformer layers to adapt in {type(network).__name__}")
    depth = 1 + max((index for stack, index in places.values() if stack == "encoder"), default=0)
    lowest = 0 if settings.encoder_layers is None else depth - settings.encoder_layers
    return {name for name, (stack, index) in places.items() if stack == "decoder" or index >= lowest}
