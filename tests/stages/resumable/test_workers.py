import os
import signal
from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scibrief.errors import ScibriefError
from scibrief.stages.resources import Pool
from scibrief.stages.resumable.journal import ORDER, Journal
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.workers import _Worker, cut_batches, run_missing

POOL = Pool(workers=2, threads=1, gpus=0, smallest_batch=16, largest_batch=64, batches_in_flight=1)
SMALL_POOL = replace(POOL, smallest_batch=4, largest_batch=4)
TASKS = 12


@pytest.fixture
def journal(tmp_path):
    journal = Journal(Location.of(str(tmp_path / "journal")))
    journal.tasks.folder.make_folder()
    journal.tasks.write(range(TASKS), pa.table({ORDER: list(range(TASKS))}))
    journal.write_plan({})
    return journal


def work_that(before_each_task):
    class Work:
        def process(self, tasks):
            for number in tasks[ORDER].to_pylist():
                before_each_task(number)
            return tasks.append_column("status", pa.array(["ok"] * len(tasks)))

        def give_up(self, tasks):
            return tasks.append_column("status", pa.array(["failed"] * len(tasks)))

    return Work


def statuses(journal):
    return [(row[ORDER], row["status"]) for row in journal.results.rows()]


def test_a_killed_worker_costs_nothing_and_a_fatal_record_only_itself(ray_cluster, journal, tmp_path):
    killed_once = tmp_path / "killed"

    def misfortune(number):
        if number == 1 and not killed_once.exists():
            killed_once.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if number == 6:
            os.kill(os.getpid(), signal.SIGKILL)

    finished = list(run_missing(journal, TASKS, work_that(misfortune), SMALL_POOL))
    assert killed_once.exists()
    assert sum(batch.tasks for batch in finished) == TASKS
    assert statuses(journal) == [(number, "failed" if number == 6 else "ok") for number in range(TASKS)]


def test_a_model_that_does_not_load_gives_its_own_message(ray_cluster, journal):
    def start_work():
        raise ScibriefError("model 'm' is damaged")

    with pytest.raises(ScibriefError, match=r"^model 'm' is damaged$"):
        list(run_missing(journal, TASKS, start_work, replace(SMALL_POOL, workers=1)))


class Death(BaseException):
    """Stands in for a kill where real ones would take minutes of restarts."""


def die(*_):
    raise Death


def problem_after_restarts(journal, start_work):
    journal.forget_attempts()
    for _ in range(100):
        try:
            worker = _Worker(journal, TASKS, start_work)
            return worker(pa.table({"start": [0], "stop": [TASKS]}))["problem"][0].as_py()
        except Death:
            continue
    pytest.fail("the worker would be restarted for ever")


@pytest.mark.parametrize(
    ("start_work", "problem"),
    [(die, "while it loads the model"), (work_that(die), "one record after another")],
)
def test_workers_that_always_die_end_the_job_and_blame_no_record(ray_cluster, journal, start_work, problem):
    assert problem in problem_after_restarts(journal, start_work)
    assert statuses(journal) == []


@given(st.lists(st.integers(0, 2000), max_size=8, unique=True), st.integers(1, 9))
def test_batches_cover_exactly_what_is_missing(edges, workers):
    edges.sort()
    missing = [range(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=False)]
    batches = cut_batches(missing, replace(POOL, workers=workers))
    assert [number for batch in batches for number in batch] == [number for gap in missing for number in gap]
    assert all(0 < len(batch) <= POOL.largest_batch for batch in batches)


def test_two_workers_finish_a_small_catalogue_together():
    loads = [0, 0]
    for batch in cut_batches([range(457)], POOL):
        loads[loads.index(min(loads))] += len(batch)
    assert max(loads) < 1.04 * 457 / 2
