"""The input as one stream of records, in order."""

from collections.abc import Generator, Iterable, Sequence
from itertools import chain

from scibrief.formats.inputs import InputFile, ReadOptions, read_records
from scibrief.formats.tables import table_to_records
from scibrief.records import Article, BrokenRecord
from scibrief.stages.progress import Progress
from scibrief.stages.reading import read_dataset

# Below both of these the driver has read the input before Ray's readers would have started.
_PARALLEL_BYTES = 64_000_000
_PARALLEL_FILES = 256
_PROGRESS_STEP = 1000


def worth_reading_in_parallel(files: Sequence[InputFile]) -> bool:
    if len(files) == 1:
        return False
    return len(files) > _PARALLEL_FILES or sum(file.size for file in files) > _PARALLEL_BYTES


def records_in_order(
    files: Sequence[InputFile], options: ReadOptions, in_parallel: bool
) -> Generator[Article | BrokenRecord, None, None]:
    """Reading in parallel needs a running Ray."""
    parts: Iterable[Iterable[Article | BrokenRecord]]
    if in_parallel:
        dataset = read_dataset(files, options)
        dataset.context.execution_options.preserve_order = True
        parts = map(table_to_records, dataset.iter_batches(batch_size=None, batch_format="pyarrow"))
    else:
        parts = (read_records(file, options) for file in files)
    with Progress("Reading", None, "records") as progress:
        for count, record in enumerate(chain.from_iterable(parts), 1):
            if count % _PROGRESS_STEP == 0:
                progress.advance(_PROGRESS_STEP)
            yield record
