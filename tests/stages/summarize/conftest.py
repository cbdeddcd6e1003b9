from contextlib import nullcontext
from functools import partial

import pytest

from scibrief.stages.resources import plan_pool
from scibrief.stages.resumable.journal import ORDER
from scibrief.stages.resumable.workers import FinishedBatch
from scibrief.stages.summarize import job


class InlineJobs:
    """The real job without its pool: batches are worked in this process, to spare actors the start-up."""

    def __init__(self):
        self.decoded = []  # places in the input
        self.batches_left = None

    def __call__(self, inputs, output, interrupt_after=None, **options):
        self.decoded, self.batches_left = [], interrupt_after
        inputs = [str(path) for path in (inputs if isinstance(inputs, list) else [inputs])]
        run = partial(
            job.run_job, job.SummarizeJob(inputs=inputs, output=str(output), **{"model": "lead-2"} | options)
        )
        if interrupt_after is None:
            return run()
        with pytest.raises(KeyboardInterrupt):
            run()
        return None

    def run_missing(self, journal, task_count, start_work, pool):
        work = start_work()
        batches = [
            gap[at : at + 4] for gap in journal.missing(range(task_count)) for at in range(0, len(gap), 4)
        ]
        for done, numbers in enumerate(reversed(batches)):  # a pool finishes them in no set order
            if done == self.batches_left:
                raise KeyboardInterrupt
            tasks = journal.read_tasks(numbers, task_count)
            journal.results.write(numbers, work.process(tasks))
            self.decoded = sorted(self.decoded + tasks[ORDER].to_pylist())
            yield FinishedBatch(len(numbers), 0.01, "inline")


@pytest.fixture
def summarize(monkeypatch):
    jobs = InlineJobs()
    monkeypatch.setattr(job, "run_missing", jobs.run_missing)
    monkeypatch.setattr(job, "ray_session", lambda *_, **__: nullcontext())
    monkeypatch.setattr(job, "plan_pool", partial(plan_pool, nodes=[{"CPU": 1}]))
    return jobs
