"""The optimizer, with one learning-rate schedule for the encoder and one for the rest."""

from collections import defaultdict
from functools import partial
from typing import Any

import torch
from torch import nn

from scibrief.training.task import OptimizerPlan
from scibrief.training.tasks.settings import OptimizerSettings

_DEFAULT_WARMUP_SHARE = 0.05


def plan_optimizer(model: nn.Module, settings: OptimizerSettings, total_steps: int) -> OptimizerPlan:
    groups: dict[tuple[bool, bool], list[nn.Parameter]] = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            is_matrix = parameter.ndim > 1  # biases and norms do not decay
            groups["encoder" in name.split("."), is_matrix].append(parameter)
    optimizer = _optimizer(
        settings,
        [
            {"params": parameters, "weight_decay": settings.weight_decay if is_matrix else 0.0}
            for (_, is_matrix), parameters in groups.items()
        ],
    )
    schedules = [partial(learning_rate, settings, in_encoder, total_steps) for in_encoder, _ in groups]
    return OptimizerPlan(optimizer, schedules)


def _optimizer(settings: OptimizerSettings, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
    if settings.algorithm == "adamw":
        return torch.optim.AdamW(groups, settings.learning_rate, fused=True)
    optimizer = torch.optim.Adagrad(
        groups, settings.learning_rate, initial_accumulator_value=settings.initial_accumulator
    )
    optimizer.state.clear()  # the first step makes it again, on the device that the weights are on by then
    return optimizer


def learning_rate(settings: OptimizerSettings, in_encoder: bool, total_steps: int, step: int) -> float:
    rate = settings.learning_rate
    share = 0 if settings.schedule == "constant" else _DEFAULT_WARMUP_SHARE
    warmup = settings.warmup_steps or max(1, round(total_steps * share))
    if in_encoder:
        rate = settings.encoder_learning_rate or rate
        warmup = settings.encoder_warmup_steps or warmup
    if settings.schedule == "noam":
        return rate * min(step**-0.5, step * warmup**-1.5)
    if step <= warmup or settings.schedule == "constant":
        return rate * min(step, warmup) / warmup
    return rate * max(0, total_steps + 1 - step) / max(1, total_steps + 1 - warmup)
