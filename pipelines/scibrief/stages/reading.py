"""Input files as tables of records: read by Ray's workers if that pays, else by the driver.

Ray takes seconds to import, so only the functions that use it do.
"""

import itertools
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import pyarrow as pa

from scibrief.formats.files.fetching import fetched_ahead
from scibrief.formats.ingested.manifest import read_manifest
from scibrief.formats.ingested.splits import SPLITS, Split
from scibrief.formats.inputs import InputFile, ReadOptions, read_records
from scibrief.formats.revisions import Revisions, Superseded, find_revisions, scan_all, settle
from scibrief.formats.tables import records_to_table
from scibrief.records import Article, BrokenRecord

if TYPE_CHECKING:
    import ray.data

_TABLE_ROWS = 2048
_TABLE_CHARS = 4_000_000
# A task reads this much, so that its start-up costs little beside its work.
_TASK_BYTES = 8_000_000
_TASK_FILES = 256
# Below both of these the driver has read the input before Ray's readers would have started.
_PARALLEL_BYTES = 64_000_000
_PARALLEL_FILES = 256

NumberedFiles = list[tuple[int, InputFile]]
_Task = Callable[[], Iterator[pa.Table]]


def worth_reading_in_parallel(files: Sequence[InputFile]) -> bool:
    if len(files) == 1:
        return False
    return len(files) > _PARALLEL_FILES or sum(file.size for file in files) > _PARALLEL_BYTES


def read_revisions(files: Sequence[InputFile], options: ReadOptions) -> Revisions:
    """Needs a running Ray if the files are worth reading in parallel."""
    if not worth_reading_in_parallel(files):
        return find_revisions(files, options)
    import ray

    scan_group = ray.remote(scan_all)
    scans = ray.get([scan_group.remote([file for _, file in group], options) for group in file_groups(files)])
    return settle(list(itertools.chain.from_iterable(scans)))


def read_dataset(
    files: Sequence[InputFile], options: ReadOptions, revisions: Revisions | None = None
) -> "ray.data.Dataset":
    """Every record of the files, with two more columns that together are unique and give the input order.

    `file_index` is the place in `files`, from 0. `position` counts that file's records from 1, without
    gaps. It can differ from `source_position`, which is a line of the file that the record first came from.
    """
    from scibrief.stages.datasource import dataset_of

    return dataset_of(_tasks(files, options, revisions or read_revisions(files, options)))


def tables_in_order(
    files: Sequence[InputFile], options: ReadOptions, revisions: Revisions
) -> Iterator[pa.Table]:
    """The tables of `read_dataset`. Needs a running Ray if the files are worth reading in parallel."""
    tables: Iterable[pa.Table]
    if worth_reading_in_parallel(files):
        dataset = read_dataset(files, options, revisions)
        dataset.context.execution_options.preserve_order = True
        tables = dataset.iter_batches(batch_size=None, batch_format="pyarrow")
    else:
        tables = (table for task in _tasks(files, options, revisions) for table in task())
    return (table for table in tables if table.num_rows)


def ingested_splits(files: Sequence[InputFile]) -> list[Split | None]:
    """For each file that `ingest` wrote, the split that it gave it."""

    @cache
    def split_of(folder: str) -> Split | None:
        parent, name = posixpath.split(folder)
        return next((split for split in SPLITS if split == name and read_manifest(parent)), None)

    return [split_of(posixpath.dirname(file.uri)) for file in files]


def file_groups(files: Sequence[InputFile]) -> Iterator[NumberedFiles]:
    """Each is the work of one task."""
    group: NumberedFiles = []
    size = 0
    for index, file in enumerate(files):
        if group and (size + file.size > _TASK_BYTES or len(group) == _TASK_FILES):
            yield group
            group, size = [], 0
        group.append((index, file))
        size += file.size
    yield group


def fetched_group(group: NumberedFiles) -> Iterator[tuple[int, InputFile]]:
    return zip((index for index, _ in group), fetched_ahead(file for _, file in group), strict=True)


def _tasks(files: Sequence[InputFile], options: ReadOptions, revisions: Revisions) -> list[_Task]:
    return [
        partial(_read_tables, group, options, {index: revisions.superseded_in(file) for index, file in group})
        for group in file_groups(files)
    ]


def _read_tables(
    group: NumberedFiles, options: ReadOptions, superseded: Mapping[int, Superseded]
) -> Iterator[pa.Table]:
    rows: list[tuple[int, int, Article | BrokenRecord]] = []
    chars = 0
    for index, file in fetched_group(group):
        for position, record in enumerate(read_records(file, options, superseded[index]), 1):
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
