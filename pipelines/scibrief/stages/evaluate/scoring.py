"""Write and score blurbs on a pool of actors, one system at a time."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, cast

import pyarrow as pa

from scibrief.formats.tables import records_to_table, table_to_records
from scibrief.metrics.blurbs.report import Run, Speed
from scibrief.metrics.blurbs.scoring import YARDSTICKS, ArticleScorer, Outcome, failure
from scibrief.model_info import ModelInfo
from scibrief.records import Article
from scibrief.stages.progress import Progress
from scibrief.stages.resources import Pool, load_in_worker, plan_pool
from scibrief.stages.resumable.journal import ORDER, PAGE_ROWS, Journal
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.workers import Work, run_missing
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import describe_model

_WORKER_DIED = failure("worker_died", "the worker process died on this article, twice")


class Scoring:
    """`scratch` is a folder that the workers can reach too. Each pool is gone before the next starts."""

    def __init__(self, articles: Sequence[Article], scratch: Location, workers: int | None) -> None:
        self._articles, self._journal, self._workers = articles, Journal(scratch), workers

    def run_yardsticks(self) -> list[Run]:
        pool = plan_pool(describe_model("lead-2", SummarySettings()), self._workers, len(self._articles))
        results, _ = self._run("Scoring the yardsticks", _YardstickWork, pool)
        by_system = zip(*map(_outcomes, results), strict=True)
        return [Run(name, outcomes) for name, outcomes in zip(YARDSTICKS, by_system, strict=True)]

    def run_model(self, name: str, model: ModelInfo, settings: SummarySettings, titles: bool) -> Run:
        pool = plan_pool(model, self._workers, len(self._articles))
        results, workers = self._run(
            f"Scoring {name}", partial(_ModelWork, model, settings, pool, titles), pool
        )
        seconds = sum(result["seconds"] for result in results) / workers
        speed = Speed(len(results) / seconds, workers, pool.threads, pool.gpus) if seconds else None
        return Run(name, [_outcomes(result)[0] for result in results], model.version, speed)

    def _run(
        self, label: str, start_work: Callable[[], Work], pool: Pool
    ) -> tuple[list[dict[str, Any]], int]:
        """A result for each article, and the number of workers that took part."""
        workers: set[str] = set()
        total = len(self._articles)
        try:
            self._write_tasks()
            with Progress(label, total, "articles") as progress:
                for batch in run_missing(self._journal, total, start_work, pool):
                    if not workers:
                        progress.restart_clock(batch.seconds)
                    workers.add(batch.worker)
                    progress.advance(batch.tasks)
            return list(self._journal.results.rows()), len(workers)
        finally:
            self._journal.discard()

    def _write_tasks(self) -> None:
        self._journal.discard()  # what a killed run left
        self._journal.tasks.folder.make_folder()
        self._journal.results.folder.make_folder()
        for start in range(0, len(self._articles), PAGE_ROWS):
            page = records_to_table(self._articles[start : start + PAGE_ROWS])
            numbers = range(start, start + len(page))
            self._journal.tasks.write(numbers, page.append_column(ORDER, pa.array(numbers)))


class _YardstickWork:
    def process(self, tasks: pa.Table) -> pa.Table:
        return _results(tasks, [ArticleScorer(article).score_yardsticks() for article in _articles(tasks)])

    def give_up(self, tasks: pa.Table) -> pa.Table:
        return _results(tasks, [[_WORKER_DIED] * len(YARDSTICKS)] * len(tasks))


class _ModelWork:
    def __init__(self, model: ModelInfo, settings: SummarySettings, pool: Pool, titles: bool) -> None:
        self._summarizer, self._titles = load_in_worker(model, settings, pool), titles

    def process(self, tasks: pa.Table) -> pa.Table:
        articles = _articles(tasks)
        inputs = [self._as_shown(article) for article in articles]
        started = time.perf_counter()
        written = self._summarizer.summarize_with_drafts(inputs)
        seconds = time.perf_counter() - started
        outcomes = [
            [ArticleScorer(article).score_blurb(blurb, draft)]
            for article, (blurb, draft) in zip(articles, written, strict=True)
        ]
        return _results(tasks, outcomes, seconds)

    def give_up(self, tasks: pa.Table) -> pa.Table:
        return _results(tasks, [[_WORKER_DIED]] * len(tasks))

    def _as_shown(self, article: Article) -> Article:
        """A model never sees the references."""
        if self._titles:
            return replace(article, reference_summaries=())
        spans = tuple(span for span in article.spans if span.field != "title")
        return replace(article, reference_summaries=(), title="", spans=spans)


def _articles(tasks: pa.Table) -> list[Article]:
    return cast(list[Article], table_to_records(tasks))


def _results(tasks: pa.Table, outcomes: Sequence[Sequence[Outcome]], seconds: float = 0.0) -> pa.Table:
    encoded = [json.dumps(list(map(asdict, of_article))) for of_article in outcomes]
    return pa.table(
        {ORDER: tasks[ORDER], "outcomes": encoded, "seconds": [seconds / len(tasks)] * len(tasks)}
    )


def _outcomes(result: dict[str, Any]) -> list[Outcome]:
    return [Outcome(**fields) for fields in json.loads(result["outcomes"])]
