"""Work through a journal's missing tasks on a Ray Data pool of actors.

The dataset holds only ranges of task numbers. Each actor reads its records from the journal and writes
its results there, so no reader or writer competes for the CPUs, and memory does not grow with the input.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa
import ray

from scibrief.errors import ScibriefError
from scibrief.stages.resources import Pool
from scibrief.stages.resumable.journal import Journal

_TRIES = 2  # one death may be anyone's fault; a second at the same place is not chance
_FATAL_RECORDS_IN_A_ROW = 8  # so many are not the records' fault
_MEMORY_HINT = "If memory is short, try fewer --workers; the same command then goes on from here"


class Work(Protocol):
    """Both methods return the results of the tasks given, in order, with their `order` column."""

    def process(self, tasks: pa.Table) -> pa.Table: ...

    def give_up(self, tasks: pa.Table) -> pa.Table:
        """The result of a task that kills its worker."""
        ...


@dataclass(frozen=True, slots=True)
class FinishedBatch:
    tasks: int
    seconds: float
    worker: str


def cut_batches(missing: Sequence[range], pool: Pool) -> list[range]:
    """Full batches first, and smaller ones towards the end, so that all workers finish together."""
    batches, left = [], sum(map(len, missing))
    for gap in missing:
        while gap:
            share = left if pool.workers == 1 else math.ceil(left / (2 * pool.workers))
            size = min(max(share, pool.smallest_batch), pool.largest_batch)
            batches.append(gap[:size])
            gap, left = gap[size:], left - len(batches[-1])
    return batches


def run_missing(
    journal: Journal, task_count: int, start_work: Callable[[], Work], pool: Pool
) -> Iterator[FinishedBatch]:
    """`start_work` is called once in each actor, and again whenever Ray restarts one."""
    journal.forget_attempts()
    batches = cut_batches(journal.missing(range(task_count)), pool)
    dataset = ray.data.from_items(
        [{"start": batch.start, "stop": batch.stop} for batch in batches], override_num_blocks=len(batches)
    ).map_batches(
        _Worker,
        fn_constructor_args=(journal, task_count, start_work),
        batch_size=None,
        batch_format="pyarrow",
        **pool.map_options(),
    )
    try:
        for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            for row in table.to_pylist():
                if problem := row.pop("problem"):
                    raise ScibriefError(problem)
                yield FinishedBatch(**row)
    except (ray.exceptions.RayError, ray.data.exceptions.ExecutionTimeoutError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise ScibriefError(f"Ray could not finish the job: {cause}") from None


class _Worker:
    """Ray restarts an actor that dies, and hands it the same batch again, without limit.

    The attempts counted in the journal let it tell a retry from a first try, and put an end to that.
    """

    def __init__(self, journal: Journal, task_count: int, start_work: Callable[[], Work]) -> None:
        self._journal, self._task_count = journal, task_count
        self._name = f"worker-{ray.get_runtime_context().get_actor_id()}"  # the same after a restart
        self._problem = ""
        try:
            if not journal.folder.exists():
                raise ScibriefError(
                    f"a worker cannot see {journal.folder}: the output must be on storage that every "
                    "node shares, such as s3://"
                )
            if journal.count_attempt(self._name) > _TRIES:
                raise ScibriefError(f"a worker keeps dying while it loads the model. {_MEMORY_HINT}")
            self._work = start_work()
            journal.forget_attempt(self._name)
        except Exception as error:
            self._problem = _describe(error)

    def __call__(self, batches: pa.Table) -> pa.Table:
        """Errors travel as values: Ray would bury their message in tracebacks."""
        started = time.monotonic()
        ranges = [range(row["start"], row["stop"]) for row in batches.to_pylist()]
        try:
            if not self._problem:
                for numbers in ranges:
                    self._finish(numbers)
        except Exception as error:
            self._problem = _describe(error)
        outcome = {"tasks": sum(map(len, ranges)), "seconds": time.monotonic() - started}
        return pa.Table.from_pylist([{**outcome, "worker": self._name, "problem": self._problem}])

    def _finish(self, numbers: range) -> None:
        if not self._try(numbers):
            self._finish_one_by_one(numbers)

    def _try(self, numbers: range) -> bool:
        if self._journal.count_attempt(f"{numbers.start}-{numbers.stop}") > _TRIES:
            return False
        self._store(numbers, self._work.process)
        return True

    def _finish_one_by_one(self, numbers: range) -> None:
        fatal = []
        for gap in self._journal.missing(numbers):
            in_a_row = 0
            for number in gap:
                if self._try(range(number, number + 1)):
                    in_a_row = 0
                    continue
                fatal.append(range(number, number + 1))
                if (in_a_row := in_a_row + 1) == _FATAL_RECORDS_IN_A_ROW:
                    raise ScibriefError(f"workers die on one record after another. {_MEMORY_HINT}")
        for task in fatal:
            self._store(task, self._work.give_up)

    def _store(self, numbers: range, make_results: Callable[[pa.Table], pa.Table]) -> None:
        self._journal.results.write(
            numbers, make_results(self._journal.read_tasks(numbers, self._task_count))
        )


def _describe(error: Exception) -> str:
    if isinstance(error, ScibriefError):
        return str(error)
    logging.getLogger(__name__).error("The worker failed", exc_info=error)
    return f"a worker failed with {type(error).__name__}: {error}"
