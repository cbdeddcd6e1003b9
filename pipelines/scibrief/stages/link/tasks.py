"""Papers into a journal, through a pool of linkers, and out again. A task is a paper."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from scibrief.errors import ScibriefError
from scibrief.formats.papers.fields import BrokenPaper
from scibrief.linkage.registry import load_linker
from scibrief.model_info import ModelInfo
from scibrief.records import BrokenRecord, Digest, Link, Paper
from scibrief.stages.progress import Progress
from scibrief.stages.resources import Pool, enter_worker, plan_pool, require_same_version
from scibrief.stages.resumable.journal import ORDER, Journal
from scibrief.stages.resumable.workers import Work, run_missing

PAPERS_A_PAGE = 32

# `content` is JSON: of a Paper, of a BrokenPaper where `broken`, or of a result.
_TASKS = pa.schema({ORDER: pa.int64(), "broken": pa.bool_(), "content": pa.string()})
_RESULTS = pa.schema({ORDER: pa.int64(), "content": pa.string()})
_PAPER, _BROKEN = TypeAdapter(Paper), TypeAdapter(BrokenPaper)


@dataclass(frozen=True, slots=True)
class Staged:
    papers: int
    citances: int
    citations: dict[str, int] | None = None  # the counts of resolving full texts


@dataclass(frozen=True, slots=True)
class Extras:
    """What a result holds besides its `source` and its `links`."""

    digest: bool = False
    facets_of_gold: bool = False


def stage_papers(records: Iterable[Paper | BrokenRecord], journal: Journal) -> Staged:
    journal.tasks.folder.make_folder()
    papers = citances = 0
    records = iter(records)
    while page := list(islice(records, journal.page_rows)):
        numbers = range(papers, papers := papers + len(page))
        columns = [
            list(numbers),
            [not isinstance(record, Paper) for record in page],
            [json.dumps(asdict(record)) for record in page],
        ]
        journal.tasks.write(numbers, pa.table(columns, schema=_TASKS))
        citances += sum(len(record.citances) for record in page if isinstance(record, Paper))
    return Staged(papers, citances)


def link_missing(
    journal: Journal, staged: Staged, linker: ModelInfo, extras: Extras, workers: int | None
) -> None:
    """Link the papers that have no result yet, on the running Ray."""
    run_papers("Linking", journal, staged, linker, partial(LinkWork, linker, extras), workers)


def run_papers(
    label: str,
    journal: Journal,
    staged: Staged,
    linker: ModelInfo,
    start_work: Callable[[Pool], Work],
    workers: int | None = None,
) -> None:
    missing = sum(map(len, journal.missing(range(staged.papers))))
    pool = plan_pool(linker, workers, staged.citances * missing // staged.papers)
    pool = replace(
        pool, workers=min(pool.workers, missing), smallest_batch=1, largest_batch=2 if linker.neural else 32
    )
    with Progress(label, staged.papers, "papers", completed=staged.papers - missing) as progress:
        for number, batch in enumerate(run_missing(journal, staged.papers, partial(start_work, pool), pool)):
            if number == 0:
                progress.restart_clock(batch.seconds)
            progress.advance(batch.tasks)


def results(journal: Journal, staged: Staged) -> Iterator[dict[str, Any]]:
    """One for each paper, in input order."""
    found = 0
    for row in journal.results.rows():
        found += 1
        yield json.loads(row["content"])
    if found != staged.papers:
        raise ScibriefError(
            f"{journal.folder} holds {found} of {staged.papers} papers: delete it and run the job again"
        )


def linked_papers(journal: Journal, staged: Staged) -> Iterator[tuple[Paper, dict[str, Any]]]:
    """Each paper that could be read, with its result."""
    for task, result in zip(journal.tasks.rows(), results(journal, staged), strict=True):
        if not task["broken"]:
            yield _PAPER.validate_python(json.loads(task["content"])), result


class LinkWork:
    """What one actor does with a batch of papers."""

    def __init__(self, info: ModelInfo, extras: Extras, pool: Pool) -> None:
        self._linker = load_linker(info.name, device=enter_worker(pool, info.neural))
        self._extras = extras
        require_same_version(info, self._linker.version)

    def process(self, tasks: pa.Table) -> pa.Table:
        return _table(tasks, [self._result(record) for record in task_records(tasks)])

    def give_up(self, tasks: pa.Table) -> pa.Table:
        detail = "the worker died each time it was given this paper, even alone"
        return _table(tasks, [self._failure(record, "worker_died", detail) for record in task_records(tasks)])

    def _result(self, record: Paper | BrokenPaper) -> dict[str, Any]:
        if isinstance(record, BrokenPaper):
            return self._failure(record, record.reason, f"{record.source}: {record.detail}")
        links = self._linker.link([record])
        result = self._packed(record, links)
        if self._extras.facets_of_gold and all(link.status != "failed" for link in links):
            result["facets_of_gold"] = self._linker.facets_of_gold(record)
        return result

    def _failure(self, record: Paper | BrokenPaper, reason: str, detail: str) -> dict[str, Any]:
        ids = [one.id for one in record.citances] if isinstance(record, Paper) else record.citance_ids or [""]
        failed = partial(Link, paper_id=record.id, status="failed", reason=reason, detail=detail)
        name, version = self._linker.name, self._linker.version
        return self._packed(
            record, [failed(citance_id=id, linker=name, linker_version=version) for id in ids]
        )

    def _packed(self, record: Paper | BrokenPaper, links: list[Link]) -> dict[str, Any]:
        result = {"source": str(record.source or record.id), "links": [asdict(link) for link in links]}
        if not self._extras.digest:
            return result
        digest = (
            self._linker.digest(record, links) if isinstance(record, Paper) else Digest(paper_id=record.id)
        )
        return result | {"digest": asdict(digest)}


def task_records(tasks: pa.Table) -> list[Paper | BrokenPaper]:
    return [
        (_BROKEN if task["broken"] else _PAPER).validate_python(json.loads(task["content"]))
        for task in tasks.to_pylist()
    ]


def _table(tasks: pa.Table, results: list[dict[str, Any]]) -> pa.Table:
    return pa.table([tasks[ORDER], [json.dumps(result) for result in results]], schema=_RESULTS)
