"""What the service runs: the `args` of a Serve config."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from scibrief.settings import Settings
from scibrief.summarizers.method import SummarySettings
from scibrief_serving.limits import MAX_ARTICLES


class ReplicaSettings(Settings):
    """One model's copies. An item is an article for a summarizer, and a paper for a linker."""

    name: str = Field(min_length=1)  # what callers ask for
    model: str = Field(min_length=1)
    cpus: float = Field(1, gt=0, allow_inf_nan=False)
    gpus: float = Field(0, ge=0, le=1)
    min_replicas: PositiveInt = 1
    max_replicas: PositiveInt = 1
    max_batch: PositiveInt = 32
    batch_wait_ms: float = Field(50, ge=0, le=10_000)
    # Items that may wait for a replica. Any less, and an idle service could refuse a full request.
    queue: int = Field(2 * MAX_ARTICLES, ge=MAX_ARTICLES)

    @model_validator(mode="after")
    def _bounds_are_in_order(self) -> Self:
        if self.max_replicas < self.min_replicas:
            raise ValueError("max_replicas is below min_replicas")
        return self


class SummarizerSettings(ReplicaSettings):
    blurbs: SummarySettings = SummarySettings()


class LinkerSettings(ReplicaSettings):
    max_batch: PositiveInt = 4
    batch_wait_ms: float = Field(5, ge=0, le=10_000)
    queue: int = Field(MAX_ARTICLES, ge=MAX_ARTICLES)


class ServiceSettings(Settings):
    """A caller who names no model gets the first. Lists, since KubeRay sorts the keys of a mapping."""

    summarizers: tuple[SummarizerSettings, ...] = ()
    linkers: tuple[LinkerSettings, ...] = ()
    # The key itself must never be a setting: Ray logs these, and shows them in its dashboard.
    api_key_file: str | None = None
    allow_no_key: bool = False
    timeout_seconds: float = Field(120, gt=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _models_can_be_chosen(self) -> Self:
        if not self.summarizers and not self.linkers:
            raise ValueError("name at least one of summarizers and linkers")
        for models in (self.summarizers, self.linkers):
            names = [model.name for model in models]
            if repeated := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"two models are named {repeated[0]!r}")
        return self
