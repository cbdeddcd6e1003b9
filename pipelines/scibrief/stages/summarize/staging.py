"""Sort the input into the journal: articles to decode, and blurbs that are settled without the model."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Generic, TypeVar

import pyarrow as pa

from scibrief.formats.tables import records_to_table
from scibrief.model_info import ModelInfo
from scibrief.records import Article, BrokenRecord
from scibrief.stages.resumable.journal import ORDER, PAGE_ROWS, Journal, Pages
from scibrief.stages.summarize.earlier import EarlierBlurbs
from scibrief.stages.summarize.rows import Row, failed_blurb, journal_table

_Item = TypeVar("_Item")


@dataclass(slots=True)
class Staged:
    tasks: int = 0
    unreadable: int = 0
    reused: int = 0
    kept: int = 0  # earlier blurbs whose articles are not in this input
    dropped: int = 0  # the same, where the user asked to drop them
    revised: int = 0
    deleted: int = 0
    pubmed_files: list[str] = field(default_factory=list)


def stage(
    records: Iterable[Article | BrokenRecord],
    journal: Journal,
    model: ModelInfo,
    earlier: EarlierBlurbs | None,
    keep_absent: bool,
) -> Staged:
    """Afterwards the journal is all that the job needs: neither input nor earlier output is read again."""
    staged = Staged()
    tasks = _PageWriter(journal.tasks, _task_table)
    settled = _PageWriter(journal.pages("settled"), journal_table)
    for order, record in enumerate(records):
        if isinstance(record, BrokenRecord):
            settled.add(order, failed_blurb(record, model, record.reason, record.detail))
            staged.unreadable += 1
        elif earlier and (blurb := earlier.take(record)):
            settled.add(order, blurb)
            staged.reused += 1
        else:
            tasks.add(order, record)
            staged.tasks += 1
    kept = _PageWriter(journal.pages("kept"), journal_table)
    for order, blurb in enumerate(earlier.not_taken() if earlier else ()):
        if keep_absent:
            kept.add(order, blurb)
            staged.kept += 1
        else:
            staged.dropped += 1
    for writer in (tasks, settled, kept):
        writer.flush()
    return staged


def kept_rows(journal: Journal) -> Iterator[Row]:
    return map(_without_order, journal.pages("kept").rows())


def input_rows(journal: Journal) -> Iterator[Row]:
    """One row for each record of the input, in its order."""
    merged = heapq.merge(journal.results.rows(), journal.pages("settled").rows(), key=itemgetter(ORDER))
    return map(_without_order, merged)


def _without_order(row: Row) -> Row:
    del row[ORDER]
    return row


def _task_table(articles: Mapping[int, Article]) -> pa.Table:
    return records_to_table(articles.values()).append_column(ORDER, pa.array(list(articles), pa.int64()))


class _PageWriter(Generic[_Item]):
    def __init__(self, pages: Pages, to_table: Callable[[Mapping[int, _Item]], pa.Table]) -> None:
        self._pages, self._to_table = pages, to_table
        self._items: dict[int, _Item] = {}
        self._written = 0
        pages.folder.make_folder()

    def add(self, order: int, item: _Item) -> None:
        self._items[order] = item
        if len(self._items) == PAGE_ROWS:
            self.flush()

    def flush(self) -> None:
        if self._items:
            numbers = range(self._written, self._written + len(self._items))
            self._pages.write(numbers, self._to_table(self._items))
            self._written, self._items = numbers.stop, {}
