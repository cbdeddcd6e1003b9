"""How a model plugs into the trainer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from scibrief.records import Article


@dataclass(frozen=True, slots=True)
class Example:
    """One tokenized pair. The loss is averaged over the target tokens of a whole optimizer step."""

    source_ids: Sequence[int]
    target_ids: Sequence[int]
    texts: Sequence[str] = ()  # for a task that needs more than ids, such as the words for a frozen encoder


@dataclass(frozen=True, slots=True)
class OptimizerPlan:
    """A torch optimizer, and for each of its parameter groups the learning rate at a step (from 1)."""

    optimizer: torch.optim.Optimizer
    learning_rates: Sequence[Callable[[int], float]]


class TrainingTask(ABC):
    """Cheap to build and to pickle: weights load in `build_model`, not before."""

    # Set by a task with CPU kernels of its own, which take fp32 and are faster than bf16.
    prefers_fp32_on_cpu = False

    @abstractmethod
    def encode(self, article: Article) -> list[Example]:
        """The article's training pairs: none if it lacks an abstract or a reference summary."""

    @abstractmethod
    def collate(self, examples: Sequence[Example]) -> dict[str, Any]:
        """The keyword arguments of the model's `forward`. Tensors among them are moved to its device."""

    @abstractmethod
    def build_model(self) -> nn.Module:
        """A module whose `forward(**batch)` gives two fp32 scalars, each summed over the target tokens:
        the loss, and the number of tokens predicted correctly."""

    @abstractmethod
    def build_optimizer(self, model: nn.Module, total_steps: int) -> OptimizerPlan: ...

    @abstractmethod
    def save(self, trained: Mapping[str, torch.Tensor], folder: Path, provenance: Mapping[str, Any]) -> None:
        """Write a model folder from the trainable parameters, named as in `named_parameters()`.

        `provenance` holds `data_hash`, the resolved `config`, and the run's `results`.
        """
