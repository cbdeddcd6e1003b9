"""A model small enough to check by hand, and groups of processes that run the loop on it without Ray."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
import torch.distributed as dist
from torch import nn

from scibrief.training.batches import PAIR_INDEX
from scibrief.training.config import TrainConfig
from scibrief.training.corpus import Corpus, index_row
from scibrief.training.run_folder import RunFolder
from scibrief.training.task import Example, OptimizerPlan, TrainingTask

VOCABULARY = 13
_random = np.random.default_rng(0)
# 19 training pairs: a batch of 8 leaves 3, too few for four passes. The targets differ widely in length.
EXAMPLES = [
    Example(*(_random.integers(1, VOCABULARY, _random.integers(1, 12)).tolist() for _ in "st"))
    for _ in range(24)
]


def indexed(examples):
    """The examples by key, and a corpus that validates on the last five."""
    index = np.array([index_row(example) for example in examples], PAIR_INDEX)
    return dict(zip(index["key"].tolist(), examples, strict=True)), Corpus.of(index[:-5], index[-5:], 100)


BY_KEY, CORPUS = indexed(EXAMPLES)


def toy_config(**sections):
    values = {
        "model": {"kind": "seq2seq", "base": "unused"},
        "optimizer": {"learning_rate": 0.1},
        "data": [{"inputs": "unused"}],
        "training": {"max_steps": 7, "micro_batch": 8, "clip_norm": 0},
        "engine": {"precision": "fp32"},
    }
    merged = {name: values.get(name, {}) | changes for name, changes in sections.items()}
    return TrainConfig.checked(values | merged)


class ToyModel(nn.Module):
    """Its sizes are odd, so that two ranks cannot halve them."""

    def __init__(self, dropout):
        super().__init__()
        self.frozen = nn.Embedding(VOCABULARY, 5).requires_grad_(False)
        self.layers = nn.Sequential(nn.Linear(5, 7), nn.Tanh(), nn.Dropout(dropout), nn.Linear(7, VOCABULARY))

    def forward(self, first_source_token, targets):
        logits = self.layers(self.frozen(first_source_token)).float()
        loss = nn.functional.cross_entropy(logits, targets, reduction="sum")
        return loss, (logits.argmax(-1) == targets).sum().float()


@dataclass
class ToyTask(TrainingTask):
    dropout: float = 0.0
    learning_rate: float = 0.05
    # From this step the learning rate is infinite.
    diverges_at: int | None = None

    def encode(self, article):
        raise NotImplementedError

    def collate(self, examples):
        pairs = [(example.source_ids[0], token) for example in examples for token in example.target_ids]
        return dict(zip(["first_source_token", "targets"], torch.tensor(pairs).T.contiguous(), strict=True))

    def build_model(self):
        return ToyModel(self.dropout)

    def build_optimizer(self, model, total_steps):
        groups = [{"params": list(model.layers[place].parameters())} for place in (0, 3)]
        return OptimizerPlan(torch.optim.AdamW(groups), [self.rate, lambda step: self.learning_rate / 2])

    def rate(self, step):
        return float("inf") if step == self.diverges_at else self.learning_rate / step**0.5

    def save(self, trained, folder, provenance):
        safetensors.torch.save_file(dict(trained), folder / "weights.safetensors")


class Killed(Exception):
    pass


class Ranks:
    """Long-lived, since importing DeepSpeed takes longer than all the training in these tests."""

    def __init__(self, count, rendezvous):
        context = multiprocessing.get_context("spawn")
        self._pools = [
            ProcessPoolExecutor(1, context, _join, (rank, count, rendezvous)) for rank in range(count)
        ]

    def train(self, config, folder, task=None, killed_before=None, examples=EXAMPLES):
        """Rank 0's events."""
        assert config.engine.workers == len(self._pools)
        runs = [
            pool.submit(_train, config, task or ToyTask(), str(folder), killed_before, examples)
            for pool in self._pools
        ]
        errors = [run.exception() for run in runs]
        assert len({repr(error) for error in errors}) == 1, errors
        return runs[0].result()

    def close(self):
        for pool in self._pools:
            pool.shutdown()


def _device(rank, count):
    return torch.device("cuda", rank) if torch.cuda.device_count() >= count else torch.device("cpu")


def _join(rank, count, rendezvous):
    device = _device(rank, count)
    loopback = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
    os.environ.update(loopback, DS_ACCELERATOR=device.type, RANK=str(rank), WORLD_SIZE=str(count))
    torch.set_num_threads(1)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    backend = "nccl" if device.type == "cuda" else "gloo"
    dist.init_process_group(backend, f"file://{rendezvous}", rank=rank, world_size=count)


def _train(config, task, folder, killed_before, examples):
    from scibrief.training.loop import TrainingLoop

    class KillableLoop(TrainingLoop):
        def _train(self, step, *arguments):
            if step == killed_before:
                raise Killed
            super()._train(step, *arguments)

    by_key, corpus = indexed(examples)

    def fetch(keys):
        return {key: by_key[key] for key in keys}

    events = []
    device = _device(dist.get_rank(), dist.get_world_size())
    KillableLoop(config, task, corpus, fetch, RunFolder(folder).checkpoints, device, events.append).run()
    return events
