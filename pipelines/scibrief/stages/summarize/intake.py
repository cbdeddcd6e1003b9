"""The input as one stream of records, in order."""

from collections.abc import Generator, Iterator, Sequence

from scibrief.formats.inputs import InputFile, ReadOptions, read_all
from scibrief.formats.revisions import Revisions
from scibrief.formats.tables import table_to_records
from scibrief.records import Article, BrokenRecord
from scibrief.stages.progress import Progress
from scibrief.stages.reading import tables_in_order, worth_reading_in_parallel

_PROGRESS_STEP = 1000


def records_in_order(
    files: Sequence[InputFile], options: ReadOptions, revisions: Revisions
) -> Generator[Article | BrokenRecord, None, None]:
    """Needs a running Ray if the files are worth reading in parallel."""
    records: Iterator[Article | BrokenRecord]
    if worth_reading_in_parallel(files):
        tables = tables_in_order(files, options, revisions)
        records = (record for table in tables for record in table_to_records(table))
    else:
        records = read_all(files, options, revisions)
    with Progress("Reading", None, "records") as progress:
        for count, record in enumerate(records, 1):
            if count % _PROGRESS_STEP == 0:
                progress.advance(_PROGRESS_STEP)
            yield record
