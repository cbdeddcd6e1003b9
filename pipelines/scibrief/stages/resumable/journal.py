"""What a job has to do and what it has done, in a folder that the driver and the workers share.

    plan.json    written once the tasks are complete; without it the folder means nothing
    tasks/       the records to work on, numbered from 0
    results/     one file for each finished range of task numbers
    attempts/    how often each range has been begun in this run

Every file appears whole or not at all, so there is no state to repair after a kill.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from scibrief.errors import ScibriefError
from scibrief.stages.resumable.location import Location

FORMAT_VERSION = 1
PAGE_ROWS = 1024
ORDER = "order"  # a column of every table here: the place of its record in the whole input

_RANGE_FILE = re.compile(r"(\d{12})-(\d{12})\.parquet")
_READ_AHEAD = 8  # files; hides an object store's latency
_ROWS_AT_ONCE = 128


class Pages:
    """A folder of small tables, each named after the range of numbers that it covers."""

    def __init__(self, folder: Location) -> None:
        self.folder = folder

    def ranges(self) -> list[range]:
        matches = filter(None, map(_RANGE_FILE.fullmatch, self.folder.names()))
        return [range(int(match[1]), int(match[2])) for match in matches]

    def write(self, numbers: range, table: pa.Table) -> None:
        content = pa.BufferOutputStream()
        pq.write_table(table, content, compression="zstd", compression_level=1)
        self._file(numbers).write(content.getvalue().to_pybytes())

    def read(self, numbers: range) -> pa.Table:
        file = self._file(numbers)
        if (content := file.read()) is None:
            raise ScibriefError(
                f"{file} is missing. On a cluster, the output must be on storage that every node shares"
            )
        try:
            return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        except (pa.ArrowInvalid, OSError) as error:
            raise ScibriefError(f"{file} is damaged ({error})") from None

    def rows(self) -> Iterator[dict[str, Any]]:
        """Every row in input order, and once, even where a retried worker covered a range twice."""
        reached = -1
        for table in self._tables():
            # A few rows at a time stay in the processor's cache on their way to the output.
            for batch in table.to_batches(_ROWS_AT_ONCE):
                for row in batch.to_pylist():
                    if row[ORDER] > reached:
                        reached = row[ORDER]
                        yield row

    def _tables(self) -> Iterator[pa.Table]:
        with ThreadPoolExecutor(_READ_AHEAD) as threads:
            reads: deque[Future[pa.Table]] = deque()
            for numbers in self.ranges():
                reads.append(threads.submit(self.read, numbers))
                if len(reads) > _READ_AHEAD:
                    yield reads.popleft().result()
            yield from (read.result() for read in reads)

    def _file(self, numbers: range) -> Location:
        return self.folder / f"{numbers.start:012}-{numbers.stop:012}.parquet"


class Journal:
    def __init__(self, folder: Location, page_rows: int = PAGE_ROWS) -> None:
        self.folder, self.page_rows = folder, page_rows
        self.tasks = self.pages("tasks")
        self.results = self.pages("results")
        self._plan = folder / "plan.json"
        self._attempts = folder / "attempts"

    def pages(self, name: str) -> Pages:
        return Pages(self.folder / name)

    def read_plan(self) -> dict[str, Any] | None:
        return self._plan.read_document(FORMAT_VERSION)

    def write_plan(self, plan: Mapping[str, Any]) -> None:
        self.results.folder.make_folder()
        self._plan.write_document(plan, FORMAT_VERSION)

    def discard(self) -> None:
        self._plan.delete()  # first, so that a half-deleted journal is never resumed
        self.folder.delete()

    def read_tasks(self, numbers: range, task_count: int) -> pa.Table:
        first = numbers.start - numbers.start % self.page_rows
        pages = [
            self.tasks.read(range(start, min(start + self.page_rows, task_count)))
            for start in range(first, numbers.stop, self.page_rows)
        ]
        return pa.concat_tables(pages).slice(numbers.start - first, len(numbers))

    def missing(self, numbers: range) -> list[range]:
        """The parts of `numbers` that have no result yet."""
        gaps, reached = [], numbers.start
        for done in [*self.results.ranges(), range(numbers.stop, numbers.stop)]:
            if gap := range(reached, min(done.start, numbers.stop)):
                gaps.append(gap)
            reached = max(reached, done.stop)
        return gaps

    def count_attempt(self, name: str) -> int:
        """Note that `name` is being tried, and return how often it has been, this time included."""
        marker = self._attempts / name
        attempts = len(marker.read() or b"") + 1
        marker.write(b"." * attempts)
        return attempts

    def forget_attempt(self, name: str) -> None:
        (self._attempts / name).delete()

    def forget_attempts(self) -> None:
        """What was under way when a driver died is not to blame for it."""
        self._attempts.delete()
        self._attempts.make_folder()
