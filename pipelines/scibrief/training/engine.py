"""One rank's DeepSpeed engine. Every method is collective: all ranks call it, in the same order."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import deepspeed
import torch
import torch.distributed as dist
from deepspeed import utils as partitioned
from torch import nn

from scibrief.identity import stable_hash
from scibrief.training.batches import MicroBatch, Share
from scibrief.training.config import TrainConfig
from scibrief.training.task import Example, TrainingTask

# DeepSpeed's default, 5e8 elements, is a 2 GB buffer that it allocates for every backward pass.
_LARGEST_BUCKET = 50_000_000


class Engine:
    """Needs an initialised `torch.distributed`, and DS_ACCELERATOR set before this module is imported."""

    def __init__(
        self,
        task: TrainingTask,
        model: nn.Module,
        config: TrainConfig,
        total_steps: int,
        device: torch.device,
    ) -> None:
        self._task, self._config, self._device = task, config, device
        self._trained = {name: value for name, value in model.named_parameters() if value.requires_grad}
        self.sizes = {name: value.numel() for name, value in self._trained.items()}
        plan = task.build_optimizer(model, total_steps)
        self._schedules = list(zip(plan.optimizer.param_groups, plan.learning_rates, strict=True))
        bf16 = _uses_bf16(config.engine.precision, task, device)
        self.precision = "bf16" if bf16 else "fp32"

        os.environ["LOCAL_RANK"] = str(device.index or 0)  # DeepSpeed takes it for the GPU's number
        # Only DeepSpeed's inference uses this extension, and building it takes a C++ compiler and 40 s.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        self._engine, *_ = deepspeed.initialize(
            model=model,
            optimizer=plan.optimizer,
            config=deepspeed_config(config, bf16, sum(self.sizes.values())),
        )
        # Not the plan's own: ZeRO builds an Adagrad anew, from the same parameter groups.
        self._optimizer = self._engine.optimizer.optimizer if config.engine.zero_stage else plan.optimizer

    def learning_rates(self, step: int) -> list[float]:
        return [schedule(step) for _, schedule in self._schedules]

    def train_step(self, step: int, share: Share, examples: Mapping[int, Example]) -> tuple[float, float]:
        """Update the weights. Returns the whole batch's loss and accuracy; the loss is NaN if its
        gradient was not finite."""
        # DeepSpeed averages over ranks and passes. Undoing that leaves the mean over the batch's tokens.
        weight = dist.get_world_size() * len(share.micro_batches) / share.target_tokens
        sums = torch.zeros(2, device=self._device)
        self._set_learning_rates(self.learning_rates(step))
        for micro_batch in share.micro_batches:
            # Dropout is seeded afresh, so checkpoints need no random state, whatever the number of ranks.
            torch.manual_seed(int(stable_hash([self._config.seed, step, micro_batch.slot]), 16))
            loss, correct = self._forward(micro_batch, examples)
            self._engine.backward(loss * weight)
            self._engine.step()
            sums += torch.stack([loss.detach(), correct.detach()])
        loss_mean, accuracy = self._mean_over_tokens(sums, share)
        return loss_mean if self._engine.was_step_applied() else float("nan"), accuracy

    @torch.no_grad()
    def validate(self, share: Share, examples: Mapping[int, Example]) -> tuple[float, float]:
        self._engine.eval()
        sums = torch.zeros(2, device=self._device)
        for micro_batch in share.micro_batches:
            sums += torch.stack(self._forward(micro_batch, examples))
        self._engine.train()
        return self._mean_over_tokens(sums, share)

    def _forward(
        self, micro_batch: MicroBatch, examples: Mapping[int, Example]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        batch = self._task.collate([examples[key] for key in micro_batch.keys])
        batch |= {name: value.to(self._device) for name, value in batch.items() if torch.is_tensor(value)}
        loss, correct = self._engine(**batch)
        return (loss * 0, correct * 0) if micro_batch.is_filler else (loss, correct)

    def _mean_over_tokens(self, sums: torch.Tensor, share: Share) -> tuple[float, float]:
        dist.all_reduce(sums)
        loss, accuracy = (sums / share.target_tokens).tolist()
        return loss, accuracy

    def _set_learning_rates(self, rates: list[float]) -> None:
        for (group, _), rate in zip(self._schedules, rates, strict=True):
            group["lr"] = rate

    def gathered_state(self) -> Iterator[tuple[str, str | None, torch.Tensor]]:
        """Each trained parameter in fp32, and then its optimizer moments, whole, however ZeRO has cut them.

        Yields the parameter's name, the moment's name or None for the weights, and the tensor.
        """
        self._link_moments()
        moments = sorted(key for key in next(iter(self._optimizer.state.values())) if key != "step")
        for name, parameter in self._trained.items():
            for moment in [None, *moments]:
                yield name, moment, self._gather(parameter, moment)

    def _gather(self, parameter: nn.Parameter, moment: str | None) -> torch.Tensor:
        if self._config.engine.zero_stage == 0:
            return self._whole(parameter, moment)
        if moment is None:
            return partitioned.safe_get_full_fp32_param(parameter)
        return partitioned.safe_get_full_optimizer_state(parameter, moment)

    def _whole(self, parameter: nn.Parameter, moment: str | None) -> torch.Tensor:
        return parameter.data if moment is None else self._optimizer.state[parameter][moment]

    def set_state(self, name: str, moment: str | None, value: torch.Tensor) -> None:
        """The reverse of `gathered_state`. Set the weights, then call `prime`, then set the moments."""
        parameter, stage = self._trained[name], self._config.engine.zero_stage
        if stage == 0:
            self._whole(parameter, moment).copy_(value)
        elif stage == 3:
            # DeepSpeed's setters of whole tensors fail on a size that the ranks do not divide.
            padded = nn.functional.pad(value.flatten(), (0, -value.numel() % dist.get_world_size()))
            own_part = padded.chunk(dist.get_world_size())[dist.get_rank()]
            if moment is None:
                partitioned.safe_set_local_fp32_param(parameter, own_part)
            else:
                partitioned.safe_set_local_optimizer_state(parameter, own_part, moment)
        elif moment is None:
            partitioned.safe_set_full_fp32_param(parameter, value)
        else:
            partitioned.safe_set_full_optimizer_state(parameter, value, moment)

    def prime(self, steps_done: int, example: Example) -> None:
        """Take a step that changes no weight. It makes the optimizer allocate its moments, and makes
        ZeRO copy its fp32 weights into the module."""
        self._set_learning_rates([0.0] * len(self._schedules))
        for _ in range(self._config.training.accumulation):
            loss, _ = self._forward(MicroBatch([0], slot=0, is_filler=True), {0: example})
            self._engine.backward(loss)
            self._engine.step()
        for state in self._optimizer.state.values():
            state["step"].fill_(steps_done)
        self._link_moments()

    def _link_moments(self) -> None:
        """ZeRO 1 and 2 look for the moments once, when only the first parameter group has any."""
        if self._config.engine.zero_stage in (1, 2):
            self._engine.optimizer._hp_optimizer_states_linked = False
            self._engine.optimizer._lazy_init_hp_params_optimizer_state()


def deepspeed_config(config: TrainConfig, bf16: bool, trained_size: int) -> dict[str, Any]:
    stage, offload = config.engine.zero_stage, config.engine.offload
    bucket = min(_LARGEST_BUCKET, max(trained_size, 2**16))
    zero: dict[str, Any] = {
        "stage": stage,
        "reduce_bucket_size": bucket,
        "allgather_bucket_size": _LARGEST_BUCKET,
    }
    if offload != "none":
        zero["offload_optimizer"] = {"device": "cpu"}
    if offload == "all":
        zero["offload_param"] = {"device": "cpu"}
    settings = {
        "train_micro_batch_size_per_gpu": config.training.micro_batch,
        "gradient_accumulation_steps": config.training.accumulation,
        "gradient_clipping": config.training.clip_norm,
        "zero_optimization": zero,
        # The task's torch optimizer is used as it is, so nothing has to be compiled.
        "zero_allow_untested_optimizer": True,
        "zero_force_ds_cpu_optimizer": False,
    }
    if bf16 and stage == 0:
        # Without ZeRO to keep fp32 copies, the module's own weights stay in fp32.
        settings["torch_autocast"] = {
            "enabled": True,
            "dtype": "bfloat16",
            "lower_precision_safe_modules": [],
        }
    elif bf16:
        settings |= {"bf16": {"enabled": True}, "data_types": {"grad_accum_dtype": "fp32"}}
    return settings


def _uses_bf16(precision: str, task: TrainingTask, device: torch.device) -> bool:
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False) and not task.prefers_fp32_on_cpu
    # Nodes can differ, and the ranks must agree.
    everywhere = torch.tensor(int(native), device=device)
    dist.all_reduce(everywhere, dist.ReduceOp.MIN)
    return bool(everywhere)
