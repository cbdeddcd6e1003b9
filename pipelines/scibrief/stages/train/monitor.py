"""A run's events, on standard error and in its TensorBoard log."""

import logging
from contextlib import ExitStack

from scibrief.stages.progress import Progress
from scibrief.training.events import Event, Started, StepDone
from scibrief.training.tensorboard_log import TensorBoardLog

log = logging.getLogger(__name__)


class Monitor:
    _progress: Progress

    def __init__(self, total_steps: int, tensorboard: TensorBoardLog) -> None:
        self._total_steps, self._tensorboard = total_steps, tensorboard
        self._bar = ExitStack()

    def show(self, event: Event) -> None:
        self._tensorboard.add(event)
        if isinstance(event, Started):  # again whenever lost workers have been replaced
            self.close()
            resuming = f", resuming after step {event.steps_done:,}" if event.steps_done else ""
            log.info(f"Training {event.trained_parameters:,} parameters in {event.precision}{resuming}")
            self._progress = Progress("Training", self._total_steps, "steps", event.steps_done)
            self._bar.enter_context(self._progress)
        elif isinstance(event, StepDone):
            self._progress.advance(note=f"loss {event.loss:.3f}")
        else:
            log.info(f"Step {event.step:,}: validation loss {event.loss:.4f}, accuracy {event.accuracy:.2%}")

    def close(self) -> None:
        self._bar.close()
