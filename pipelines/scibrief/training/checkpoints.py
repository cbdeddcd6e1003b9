"""Checkpoints, as safetensors and JSON on any pyarrow file system.

Each rank writes its share of the trained parameters, but every tensor is whole, so a checkpoint fits
any number of workers and any ZeRO stage. `checkpoint.json` is written last, and makes it complete.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import safetensors.torch
import torch
from pyarrow import fs
from pydantic import BaseModel

from scibrief.errors import ScibriefError
from scibrief.training.config import TrainConfig
from scibrief.training.events import Validation

FORMAT_VERSION = 1
_MANIFEST = "checkpoint.json"

Part = Literal["weights", "optimizer"]


class Checkpoint(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    step: int
    ranks: int
    data_hash: str
    config: dict[str, Any]
    # All of the run's, up to this step.
    validations: tuple[Validation, ...] = ()


def best_first(validations: Sequence[Validation], metric: str) -> list[Validation]:
    """Of two equal scores, the earlier is the better."""
    return sorted(
        validations, key=lambda score: (score.loss if metric == "loss" else -score.accuracy, score.step)
    )


def is_out_of_patience(validations: Sequence[Validation], config: TrainConfig) -> bool:
    if config.validation.patience is None or not validations:
        return False
    best = best_first(validations, config.validation.metric)[0]
    return sum(score.step > best.step for score in validations) >= config.validation.patience


class CheckpointStore:
    def __init__(self, filesystem: fs.FileSystem, root: str) -> None:
        self._filesystem, self._root = filesystem, root

    def folder(self, step: int) -> str:
        return f"{self._root}/step-{step:08d}"

    def steps(self) -> list[int]:
        """Those of the complete checkpoints, in order."""
        return [
            step for step in self._steps_with_folder() if self._exists(f"{self.folder(step)}/{_MANIFEST}")
        ]

    def latest(self) -> Checkpoint | None:
        steps = self.steps()
        return self.read(steps[-1]) if steps else None

    def best(self, latest: Checkpoint, config: TrainConfig) -> list[Validation]:
        """The scores of the best checkpoints that the config keeps, best first."""
        steps = set(self.steps())
        stored = [score for score in latest.validations if score.step in steps]
        return best_first(stored, config.validation.metric)[: config.checkpoints.keep_best]

    def read(self, step: int) -> Checkpoint:
        path = f"{self.folder(step)}/{_MANIFEST}"
        try:
            values = json.loads(self._read(path))
            if values["format_version"] > FORMAT_VERSION:
                raise ScibriefError(f"{path} has format version {values['format_version']}: upgrade scibrief")
            return Checkpoint.model_validate(values)
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise ScibriefError(f"{path} is damaged: {str(error).splitlines()[0]}") from None

    def tensors(self, checkpoint: Checkpoint, part: Part) -> Iterator[tuple[str, torch.Tensor]]:
        """Reads one rank's file at a time."""
        for rank in range(checkpoint.ranks):
            path = self._part_path(checkpoint.step, part, rank, checkpoint.ranks)
            try:
                tensors = safetensors.torch.load(self._read(path))
            except (OSError, safetensors.SafetensorError) as error:
                raise ScibriefError(f"{path} is missing or damaged: {error}") from None
            yield from tensors.items()

    def write_part(
        self, checkpoint: Checkpoint, part: Part, rank: int, tensors: Mapping[str, torch.Tensor]
    ) -> None:
        self._filesystem.create_dir(self.folder(checkpoint.step))
        path = self._part_path(checkpoint.step, part, rank, checkpoint.ranks)
        self._write(path, safetensors.torch.save(dict(tensors)))

    def commit(self, checkpoint: Checkpoint) -> None:
        """Call once every rank has written its parts."""
        for rank in range(checkpoint.ranks):
            if not self._exists(self._part_path(checkpoint.step, "optimizer", rank, checkpoint.ranks)):
                raise ScibriefError(
                    f"{self._root}: worker 0 cannot see the files of worker {rank}. "
                    "On a cluster, the output must be on shared storage or in a bucket"
                )
        path = f"{self.folder(checkpoint.step)}/{_MANIFEST}"
        self._write(f"{path}.partial", checkpoint.model_dump_json(indent=2).encode())
        self._filesystem.move(f"{path}.partial", path)

    def prune(self, latest: Checkpoint | None, config: TrainConfig) -> None:
        """Keep the latest checkpoint, and the weights of the best ones."""
        best = {score.step for score in self.best(latest, config)} if latest else set()
        for step in self._steps_with_folder():
            if latest and step == latest.step:
                continue
            files = self._filesystem.get_file_info(fs.FileSelector(self.folder(step)))
            # The manifest goes first, so that a half-deleted checkpoint never passes for a complete one.
            for file in sorted(files, key=lambda file: file.base_name != _MANIFEST):
                if file.base_name.startswith("optimizer-") or (
                    file.base_name == _MANIFEST and step not in best
                ):
                    self._filesystem.delete_file(file.path)
            if step not in best:
                self._filesystem.delete_dir(self.folder(step))

    def _steps_with_folder(self) -> list[int]:
        entries = self._filesystem.get_file_info(fs.FileSelector(self._root, allow_not_found=True))
        numbers = [
            entry.base_name.removeprefix("step-") for entry in entries if entry.base_name.startswith("step-")
        ]
        return sorted(int(number) for number in numbers if number.isdecimal() and len(number) >= 8)

    def _part_path(self, step: int, part: Part, rank: int, ranks: int) -> str:
        return f"{self.folder(step)}/{part}-{rank:05d}-of-{ranks:05d}.safetensors"

    def _exists(self, path: str) -> bool:
        return bool(self._filesystem.get_file_info(path).is_file)

    def _read(self, path: str) -> bytes:
        with self._filesystem.open_input_stream(path) as stream:
            return bytes(stream.read())

    def _write(self, path: str, content: bytes) -> None:
        try:
            if isinstance(self._filesystem, fs.LocalFileSystem):
                # pyarrow cannot sync, and the checkpoint before this one is about to be deleted.
                with open(path, "wb") as file:  # noqa: PTH123
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            else:
                with self._filesystem.open_output_stream(path) as stream:
                    stream.write(content)
        except OSError as error:
            raise ScibriefError(f"cannot write {path}: {error}") from None
