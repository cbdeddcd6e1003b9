"""Functions that yield Arrow tables, as a Ray dataset."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import ray.data
from ray.data.block import BlockMetadata

_BLOCK_BYTES = 4_000_000

_Task = Callable[[], Iterator[pa.Table]]


def dataset_of(tasks: Sequence[_Task]) -> ray.data.Dataset:
    # Naming the number of blocks stops Ray from cutting each table into slivers.
    dataset = ray.data.read_datasource(_Records(tasks), override_num_blocks=len(tasks))
    # Ray holds a task's output back until it fills a block, by default of 128 MB.
    dataset.context.target_max_block_size = _BLOCK_BYTES
    return dataset


class _Records(ray.data.Datasource):
    def __init__(self, tasks: Sequence[_Task]) -> None:
        super().__init__()
        self._tasks = tasks

    def get_name(self) -> str:
        return "Records"

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ray.data.ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [ray.data.ReadTask(task, unknown, None, per_task_row_limit) for task in self._tasks]
