"""What a job knows of a summarizer or a linker before it loads one."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ModelInfo:
    name: str
    version: str  # a hash of the weights and the settings
    neural: bool
    memory_bytes: int  # the peak of one process that runs it
