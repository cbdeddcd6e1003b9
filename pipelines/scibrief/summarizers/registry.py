"""From a model's name to a Summarizer."""

from dataclasses import dataclass
from typing import Any

from scibrief.identity import stable_hash
from scibrief.summarizers.base import Summarizer
from scibrief.summarizers.method import SummarySettings


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """What is known of a model without loading its weights."""

    name: str
    version: str
    neural: bool
    memory_bytes: int  # the peak of one process that runs it


def describe_model(model: str, settings: SummarySettings) -> ModelInfo:
    return ModelInfo(model, stable_hash([model, settings.model_dump()]), False, 2**28)


def load_summarizer(model: str = "default", *, device: str = "auto", **settings: Any) -> Summarizer:
    from scibrief.summarizers.lead import Lead

    checked = SummarySettings.checked(settings)
    return Summarizer(Lead(checked), checked, model, describe_model(model, checked).version)
