"""A run's events, as a file that TensorBoard reads."""

import time
from typing import BinaryIO

from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.summary.writer.record_writer import RecordWriter

from scibrief.training.events import Event, Started, StepDone, Validation


class TensorBoardLog:
    """Writes to a stream, where torch's `SummaryWriter` wants a folder that it can open by itself."""

    def __init__(self, stream: BinaryIO) -> None:
        self._records = RecordWriter(stream)
        self._write(file_version="brain.Event:2")

    def add(self, event: Event) -> None:
        if isinstance(event, Started):
            # Makes TensorBoard forget the steps that a killed attempt took after its last checkpoint.
            restart = event_pb2.SessionLog(status=event_pb2.SessionLog.START)
            self._write(step=event.steps_done + 1, session_log=restart)
            return
        section = "validation" if isinstance(event, Validation) else "train"
        scalars = {f"{section}/loss": event.loss, f"{section}/accuracy": event.accuracy}
        if isinstance(event, StepDone):
            scalars["train/pairs_per_second"] = event.pairs / event.seconds
            scalars |= {f"learning_rate/{group}": rate for group, rate in enumerate(event.learning_rates)}
        values = [summary_pb2.Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(step=event.step, summary=summary_pb2.Summary(value=values))

    def _write(self, **fields: object) -> None:
        self._records.write(event_pb2.Event(wall_time=time.time(), **fields).SerializeToString())
        self._records.flush()
