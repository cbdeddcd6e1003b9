"""The index of a run's tokenized pairs."""

import hashlib
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scibrief.training.batches import steps_in_epoch
from scibrief.training.config import TrainConfig

if TYPE_CHECKING:
    from scibrief.training.task import Example


def index_row(example: "Example") -> tuple[int, int, int]:
    """The pair's row of `PAIR_INDEX`. Checkpoints depend on the key, so it must never change."""
    tokens = np.array([len(example.source_ids), *example.source_ids, *example.target_ids], "<i4")
    content = tokens.tobytes() + "\n".join(example.texts).encode()
    key = int.from_bytes(hashlib.sha256(content).digest()[:8], "little", signed=True)
    return key, len(example.source_ids), len(example.target_ids)


@dataclass(frozen=True)
class Corpus:
    """Arrays of `PAIR_INDEX` in key order, which no renaming or reordering of the input files changes."""

    train: np.ndarray
    validation: np.ndarray

    @classmethod
    def of(cls, train: np.ndarray, validation: np.ndarray, max_validation: int) -> "Corpus":
        # Keys are hashes, so the first ones are a fair sample.
        return cls(np.sort(train, order="key"), np.sort(validation, order="key")[:max_validation])

    @property
    def data_hash(self) -> str:
        parts = [str(len(self.train)).encode(), self.train["key"].tobytes(), self.validation["key"].tobytes()]
        return hashlib.sha256(b":".join(parts)).hexdigest()[:16]

    def total_steps(self, config: TrainConfig) -> int:
        limits = [config.training.max_steps]
        if config.training.epochs is not None:
            steps = config.training.epochs * steps_in_epoch(len(self.train), config.pairs_per_step)
            limits.append(max(1, math.ceil(round(steps, 6))))
        return min(limit for limit in limits if limit is not None)
