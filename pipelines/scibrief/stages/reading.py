"""Input files as a Ray dataset of record tables."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import ray.data
from ray.data.block import BlockMetadata

from scibrief.formats.inputs import InputFile, ReadOptions, read_records
from scibrief.formats.tables import records_to_table
from scibrief.records import Article, BrokenRecord

_TABLE_ROWS = 2048
_TABLE_CHARS = 4_000_000
# A task reads this much, so that its start-up costs little beside its work.
_TASK_BYTES = 8_000_000
_TASK_FILES = 256

_NumberedFiles = list[tuple[int, InputFile]]


def read_dataset(files: Sequence[InputFile], options: ReadOptions) -> ray.data.Dataset:
    """Every record of the files, with two more columns that together are unique and give the input order.

    `file_index` is the place in `files`, from 0. `position` counts that file's records from 1, without
    gaps. It can differ from `source_position`, which is a line of the file that the record first came from.
    """
    groups = list(_group_small_files(files))
    # Naming the number of blocks stops Ray from cutting each table into slivers.
    dataset = ray.data.read_datasource(_Records(groups, options), override_num_blocks=len(groups))
    # Ray holds a task's output back until it fills a block, by default of 128 MB.
    dataset.context.target_max_block_size = _TABLE_CHARS
    return dataset


class _Records(ray.data.Datasource):
    def __init__(self, groups: list[_NumberedFiles], options: ReadOptions) -> None:
        super().__init__()
        self._groups = groups
        self._options = options

    def get_name(self) -> str:
        return "Records"

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ray.data.ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None)
        return [
            ray.data.ReadTask(partial(_read_tables, group, self._options), unknown, None, per_task_row_limit)
            for group in self._groups
        ]


def _group_small_files(files: Sequence[InputFile]) -> Iterator[_NumberedFiles]:
    group: _NumberedFiles = []
    size = 0
    for index, file in enumerate(files):
        if group and (size + file.size > _TASK_BYTES or len(group) == _TASK_FILES):
            yield group
            group, size = [], 0
        group.append((index, file))
        size += file.size
    yield group


def _read_tables(group: _NumberedFiles, options: ReadOptions) -> Iterator[pa.Table]:
    rows: list[tuple[int, int, Article | BrokenRecord]] = []
    chars = 0
    for index, file in group:
        for position, record in enumerate(read_records(file, options), 1):
            if len(rows) == _TABLE_ROWS or chars > _TABLE_CHARS:
                yield _numbered_table(rows)
                rows, chars = [], 0
            rows.append((index, position, record))
            if isinstance(record, Article):
                chars += len(record.title) + len(record.abstract)
    yield _numbered_table(rows)


def _numbered_table(rows: list[tuple[int, int, Article | BrokenRecord]]) -> pa.Table:
    table = records_to_table(record for _, _, record in rows)
    table = table.append_column("file_index", pa.array([index for index, _, _ in rows], pa.int64()))
    return table.append_column("position", pa.array([position for _, position, _ in rows], pa.int64()))
