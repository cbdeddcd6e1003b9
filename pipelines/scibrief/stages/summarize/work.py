"""What one actor does with a batch of articles."""

from collections.abc import Iterable
from typing import cast

import pyarrow as pa

from scibrief.formats.tables import table_to_records
from scibrief.model_info import ModelInfo
from scibrief.records import Article, Blurb
from scibrief.stages.resources import Pool, load_in_worker
from scibrief.stages.resumable.journal import ORDER
from scibrief.stages.summarize.rows import failed_blurb, journal_table
from scibrief.summarizers.method import SummarySettings


class SummarizeWork:
    def __init__(self, model: ModelInfo, settings: SummarySettings, pool: Pool) -> None:
        self._model = model
        self._summarizer = load_in_worker(model, settings, pool)

    def process(self, tasks: pa.Table) -> pa.Table:
        return _results(tasks, self._summarizer.summarize(cast(list[Article], table_to_records(tasks))))

    def give_up(self, tasks: pa.Table) -> pa.Table:
        detail = "the worker died each time it was given this article, even alone"
        records = table_to_records(tasks)
        return _results(tasks, (failed_blurb(one, self._model, "worker_died", detail) for one in records))


def _results(tasks: pa.Table, blurbs: Iterable[Blurb]) -> pa.Table:
    return journal_table(dict(zip(tasks[ORDER].to_pylist(), blurbs, strict=True)))
