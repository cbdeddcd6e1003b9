"""AdamW, with one learning-rate schedule for the encoder and one for the rest."""

from collections import defaultdict
from functools import partial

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
    optimizer = torch.optim.AdamW(
        [
            {"params": parameters, "weight_decay": settings.weight_decay if is_matrix else 0.0}
            for (_, is_matrix), parameters in groups.items()
        ],
        lr=settings.learning_rate,
        fused=True,
    )
    schedules = [partial(learning_rate, settings, in_encoder, total_steps) for in_encoder, _ in groups]
    return OptimizerPlan(optimizer, schedules)


def learning_rate(settings: OptimizerSettings, in_encoder: bool, total_steps: int, step: int) -> float:
    rate = settings.learning_rate
    warmup = settings.warmup_steps or max(1, round(total_steps * _DEFAULT_WARMUP_SHARE))
    if in_encoder:
        rate = settings.encoder_learning_rate or rate
        warmup = settings.encoder_warmup_steps or warmup
    if settings.schedule == "noam":
        return rate * min(step**-0.5, step * warmup**-1.5)
    if step <= warmup:
        return rate * step / warmup
    return rate * max(0, total_steps + 1 - step) / max(1, total_steps + 1 - warmup)
