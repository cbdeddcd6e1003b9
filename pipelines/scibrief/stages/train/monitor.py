"""A run's events, on standard error and in its TensorBoard log."""

import sys
from typing import Self

from scibrief.stages.progress import Progress
from scibrief.training.events import Event, Started, StepDone, TensorBoardLog


def say(message: str) -> None:
    # Control characters can come from a file's name or content.
    print("".join(filter(str.isprintable, message)), file=sys.stderr, flush=True)


class Monitor:
    def __init__(self, total_steps: int, steps_done: int, log: TensorBoardLog) -> None:
        self._step, self._log = steps_done, log
        self._progress = Progress("Training", total_steps, "steps", steps_done)

    def __enter__(self) -> Self:
        self._progress.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._progress.__exit__(*error)

    def show(self, event: Event) -> None:
        self._log.add(event)
        if isinstance(event, Started):
            resuming = f", resuming after step {event.steps_done:,}" if event.steps_done else ""
            say(f"Training {event.trained_parameters:,} parameters in {event.precision}{resuming}")
            self._move_to(event.steps_done)  # backwards, if lost workers have been replaced
            self._progress.restart_clock()
        elif isinstance(event, StepDone):
            self._move_to(event.step, f"loss {event.loss:.3f}")
        else:
            say(f"Step {event.step:,}: validation loss {event.loss:.4f}, accuracy {event.accuracy:.2%}")

    def _move_to(self, step: int, note: str = "") -> None:
        self._progress.advance(step - self._step, note)
        self._step = step
