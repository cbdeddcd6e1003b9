"""A run's output folder: its config, logs and checkpoints, and the model that is made from them."""

import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from pyarrow import fs

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.storage import absolute_uri, resolve
from scibrief.training.checkpoints import Checkpoint, CheckpointStore
from scibrief.training.config import TrainConfig
from scibrief.training.config_file import dump_config
from scibrief.training.resume import require_same_settings
from scibrief.training.task import TrainingTask
from scibrief.training.tensorboard_log import TensorBoardLog

_OWN_ENTRIES = {"config.yaml", "checkpoints", "logs", "tensorboard", "model", "model.partial", "stages"}


class RunFolder:
    def __init__(self, uri: str, stage: str = "") -> None:
        """With `stage`, the folder within the run that holds that stage's checkpoints and model."""
        self.name, self._is_stage = uri.rstrip("/") or uri, bool(stage)
        place = f"{self.name}/stages/{stage}" if stage else uri
        self.filesystem, self.path = resolve(place)
        self.is_local = isinstance(self.filesystem, fs.LocalFileSystem)
        self.checkpoints = CheckpointStore(self.filesystem, f"{self.path}/checkpoints")
        self.model_uri = f"{absolute_uri(place)}/model"

    def resume_point(self, config: TrainConfig) -> Checkpoint | None:
        """The checkpoint to go on from, if any. Refuses a folder that holds anything but this run."""
        if self.filesystem.get_file_info(self.path).is_file:
            raise UsageError(f"{self.name} is a file: the output of training is a folder")
        latest = self.checkpoints.latest()
        if latest:
            require_same_settings(latest, config, self.name)
        if latest or self._is_stage:
            return latest
        entries = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        names = {entry.base_name for entry in entries if not entry.base_name.startswith(".")}
        # Every attempt makes `logs` first, so without it even a `config.yaml` is somebody else's.
        foreign = names - (_OWN_ENTRIES - {"model"}) if "logs" in names else names
        if foreign:
            raise UsageError(f"{self.name} holds {min(foreign)} and no run to resume: choose a new folder")
        return None

    def create(self) -> None:
        with self._writing():
            self.filesystem.create_dir(f"{self.path}/logs")

    def write_config(self, config: TrainConfig) -> None:
        with self._writing(), self.filesystem.open_output_stream(f"{self.path}/config.yaml") as stream:
            stream.write(dump_config(config).encode())

    @contextmanager
    def tensorboard(self) -> Iterator[TensorBoardLog]:
        self.filesystem.create_dir(f"{self.path}/tensorboard")
        path = f"{self.path}/tensorboard/events.out.tfevents.{time.time():.6f}"
        with self.filesystem.open_output_stream(path) as stream:
            yield TensorBoardLog(stream)

    def write_model(self, task: TrainingTask, steps: Sequence[int], provenance: Mapping[str, Any]) -> None:
        """Make `model` from the mean of these checkpoints' weights."""
        with self.new_model() as folder:
            task.save(self._mean_weights(steps), folder, provenance)

    @contextmanager
    def new_model(self) -> Iterator[Path]:
        """An empty local folder, whose files become `model` when the block ends."""
        target = f"{self.path}/model"
        # An object store cannot rename a folder. There, running again mends a half-copied model.
        staging = f"{target}.partial" if self.is_local else target
        with self._writing(), tempfile.TemporaryDirectory(prefix="scibrief-model-") as scratch:
            yield Path(scratch)
            self._delete(staging)
            self.filesystem.create_dir(staging)
            fs.copy_files(scratch, staging, destination_filesystem=self.filesystem)
            if staging != target:
                self._delete(target)
                self.filesystem.move(staging, target)

    def _mean_weights(self, steps: Sequence[int]) -> dict[str, torch.Tensor]:
        sums: dict[str, torch.Tensor] = {}
        for step in sorted(steps):
            for name, weights in self.checkpoints.tensors(self.checkpoints.read(step), "weights"):
                sums[name] = sums[name] + weights if name in sums else weights
        return {name: sums.pop(name) / len(steps) for name in sorted(sums)}

    def _delete(self, folder: str) -> None:
        if self.filesystem.get_file_info(folder).type == fs.FileType.Directory:
            self.filesystem.delete_dir(folder)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ScibriefError(f"cannot write to {self.name}: {error}") from None
