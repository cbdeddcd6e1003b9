"""What the loop reports as it runs."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Started:
    steps_done: int
    precision: str
    trained_parameters: int


@dataclass(frozen=True, slots=True)
class StepDone:
    step: int
    loss: float
    accuracy: float
    learning_rates: list[float]
    pairs: int
    seconds: float


@dataclass(frozen=True, slots=True)
class Validation:
    step: int
    loss: float
    accuracy: float


Event = Started | StepDone | Validation
