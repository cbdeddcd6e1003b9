"""The settings of a training run: one class for each section of its YAML file."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from scibrief.formats.ingested.splits import SplitSettings
from scibrief.formats.inputs import ReadOptions
from scibrief.settings import Settings
from scibrief.training.tasks import ModelSettings, OptimizerSettings


class DataSource(SplitSettings):
    """Files, folders or globs, split as `scibrief ingest` splits them. Training never sees `test`."""

    inputs: tuple[str, ...] = Field(min_length=1)
    read: ReadOptions = ReadOptions()

    @field_validator("inputs", mode="before")
    @classmethod
    def _accept_one_input(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value


class TrainingSettings(Settings):
    """A step takes `engine.workers` × `micro_batch` × `accumulation` pairs."""

    # The run ends at whichever limit comes first.
    epochs: float | None = Field(None, gt=0, le=1_000_000)
    max_steps: PositiveInt | None = None
    micro_batch: PositiveInt = 8
    accumulation: PositiveInt = 1
    # The largest gradient norm; 0 turns clipping off.
    clip_norm: float = Field(1.0, ge=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.epochs is None and self.max_steps is None:
            raise ValueError("set epochs, max_steps or both")
        return self


class ValidationSettings(Settings):
    # In steps. The last step is validated too, and every validation writes a checkpoint.
    every: PositiveInt = 500
    max_examples: PositiveInt = 2000
    # What ranks the checkpoints and decides early stopping. Both are means over target tokens.
    metric: Literal["loss", "accuracy"] = "loss"
    # Stop after this many validations in a row without a new best.
    patience: PositiveInt | None = None


class CheckpointSettings(Settings):
    every: PositiveInt = 500
    keep_best: PositiveInt = 3
    # Make the model from the mean of the kept checkpoints' weights, instead of from the best one.
    average: bool = False


class EngineSettings(Settings):
    workers: PositiveInt = 1
    # `auto` gives each worker a GPU if the cluster has enough of them.
    gpus_per_worker: Literal["auto", 0, 1] = "auto"
    # For each worker. By default the workers share the cores evenly.
    threads: PositiveInt | None = None
    # `auto` is bf16 on hardware that computes in it.
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    zero_stage: Literal[0, 1, 2, 3] = 1
    # What waits in host memory: the optimizer's state, or the parameters as well.
    offload: Literal["none", "optimizer", "all"] = "none"
    # How often lost workers are replaced, each time resuming from the last checkpoint.
    max_restarts: NonNegativeInt = 0

    @model_validator(mode="after")
    def _offload_fits_the_stage(self) -> Self:
        least_stage = {"none": 0, "optimizer": 1, "all": 3}[self.offload]
        if self.zero_stage < least_stage:
            raise ValueError(f"offload: {self.offload} needs a zero_stage of at least {least_stage}")
        return self


Section = Literal["optimizer", "training", "validation", "checkpoints"]


class TrainConfig(Settings):
    seed: int = Field(0, ge=0, lt=2**32)
    model: ModelSettings
    optimizer: OptimizerSettings
    data: tuple[DataSource, ...] = Field(min_length=1)
    training: TrainingSettings
    validation: ValidationSettings = ValidationSettings()
    checkpoints: CheckpointSettings = CheckpointSettings()
    engine: EngineSettings = EngineSettings()
    # For a model that is trained in stages: by stage, the keys that differ from those above.
    stages: dict[str, dict[Section, dict[str, Any]]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _stages_are_valid(self) -> Self:
        for name in self.stages:
            if name not in self.model.stages:
                known = ", ".join(self.model.stages) or "none"
                raise ValueError(
                    f"stages.{name}: not a stage of a {self.model.kind} model, which has {known}"
                )
            self.for_stage(name)
        return self

    @model_validator(mode="after")
    def _zero_stage_fits_the_model(self) -> Self:
        # ZeRO 3 gathers each layer as it runs, and here the ranks' data decide how often that is.
        if self.engine.zero_stage == 3 and self.model.kind in ("pgn", "rl-ea"):
            raise ValueError(f"engine.zero_stage: a {self.model.kind} model trains with 0, 1 or 2")
        return self

    def for_stage(self, name: str) -> Self:
        values = self.model_dump(exclude={"stages"})
        for section, keys in self.stages.get(name, {}).items():
            values[section] |= keys
        return self.checked(values, f"stages.{name}")

    @property
    def pairs_per_step(self) -> int:
        return self.engine.workers * self.training.micro_batch * self.training.accumulation
