"""One run of `scibrief link`."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import Any

from pydantic import BaseModel

from scibrief.errors import ScibriefError
from scibrief.formats.fulltext.reading import may_hold_full_texts
from scibrief.formats.inputs import ReadOptions, expand_inputs
from scibrief.formats.papers.source import PaperFiles, require_papers
from scibrief.identity import stable_hash
from scibrief.linkage.registry import describe_linker
from scibrief.stages.cluster import cluster_address, ray_session
from scibrief.stages.link.citations import COUNTS, cited_papers, require_full_texts
from scibrief.stages.link.output import LinkOutput
from scibrief.stages.link.pages import PageFolder
from scibrief.stages.link.tasks import Extras, Staged, link_missing, linked_papers, results, stage_papers
from scibrief.stages.resumable.fingerprint import fingerprint
from scibrief.stages.resumable.lock import exclusive
from scibrief.stages.resumable.output import Row
from scibrief.stages.resumable.rerun import finished_report, interrupted_work, refuse_foreign_folder
from scibrief.stages.sharing import warn_of_local_paths

FORMAT_VERSION = 1  # of the report

_EXAMPLES = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkJob:
    inputs: Sequence[str]
    output: str
    linker: str = "default"
    read_options: ReadOptions = field(default_factory=ReadOptions)
    digest: bool = False
    html: str | None = None  # a folder for a view of each paper
    overwrite: bool = False
    workers: int | None = None
    address: str | None = None


class LinkReport(BaseModel):
    """Written last, so its presence means that the output is whole."""

    job: str  # a hash of the input files, the reading options and the linker's version
    inputs: list[str]
    linker: str
    linker_version: str
    files: dict[str, int]  # the output's, with their sizes
    papers: int
    resumed_papers: int
    links: int
    statuses: dict[str, int]
    reasons: dict[str, int]
    first_failures: list[dict[str, Any]]  # one for each paper
    citations: dict[str, int] | None = None  # where the input has full texts
    seconds: float


@dataclass(frozen=True, slots=True)
class Outcome:
    report: LinkReport
    report_file: str
    digest_file: str | None
    already_finished: bool


def run_job(job: LinkJob) -> Outcome:
    """Do whatever is left of the job. Ray starts only once there is work for it."""
    try:
        return _Run(job).run()
    except OSError as error:
        raise ScibriefError(f"{job.output}: {error}") from None


class _Run:
    def __init__(self, job: LinkJob) -> None:
        self.job, self.started = job, time.monotonic()
        self.address = cluster_address(job.address) or "local"
        self.output = LinkOutput(job.output)
        self.journal = self.output.journal
        self.earlier = self.output.report.read_document(FORMAT_VERSION) or {}
        self.owns_digests = self.output.digests.name in self.earlier.get("files", {})
        files = self.output.without_own_files(expand_inputs(job.inputs), job.inputs)
        digests = self.output.digests.path
        self.pages = PageFolder(job.html) if job.html else None
        files = [file for file in files if file.uri.removeprefix("s3://") != digests]
        files = [file for file in files if not (self.pages and self.pages.holds(file))]
        self.full_texts = list(filter(may_hold_full_texts, PaperFiles(files).loose_files))
        taken = set(self.full_texts)
        self.source = PaperFiles([file for file in files if file not in taken], job.read_options)
        self.linker = describe_linker(job.linker)
        settings = {"linker": self.linker.name, "digest": job.digest, "linker_version": self.linker.version}
        self.fingerprint = fingerprint(
            [*self.source.files, *self.full_texts], {**self.source.settings, **settings, "html": job.html}
        )
        self.ray = ExitStack()

    def run(self) -> Outcome:
        if self.pages:
            self.pages.refuse_foreign()
        self.output.make_folder()
        with exclusive(self.output.lock, str(self.output)), self.ray:
            staged = self._interrupted()
            finished = None if staged else self._finished()
            report = finished or self._finish(staged or self._stage())
        digest_file = str(self.output.digests) if self.job.digest else None
        return Outcome(report, str(self.output.report), digest_file, already_finished=finished is not None)

    def _interrupted(self) -> Staged | None:
        staged = interrupted_work(self.output, self.fingerprint, self.job.overwrite)
        return None if staged is None else Staged(**staged)

    def _finished(self) -> LinkReport | None:
        if self.job.overwrite:
            return None
        refuse_foreign_folder(self.output)
        remedy = "add --overwrite to replace it"
        return finished_report(self.output, self.fingerprint, self._sizes(), self.earlier, LinkReport, remedy)

    def _sizes(self) -> dict[str, int]:
        digests = self.output.digests
        ours = {digests.name: digests.info().size} if self.job.digest and digests.exists() else {}
        return self.output.sizes() | ours

    def _stage(self) -> Staged:
        papers, counts = self.source.papers(), Counter[str]()
        if not self.full_texts:
            require_papers(self.source)
        else:
            if not self.source.files:
                require_full_texts(self.full_texts, self.job.read_options)
            self._start_ray()
            papers = chain(papers, cited_papers(self.full_texts, self.job.read_options, counts))
        self.journal.discard()
        staged = stage_papers(papers, self.journal)
        if self.full_texts:
            staged = replace(staged, citations={name: counts[name] for name in COUNTS})
        self.journal.write_plan({"job": self.fingerprint, "staged": asdict(staged)})
        return staged

    def _finish(self, staged: Staged) -> LinkReport:
        missing = sum(map(len, self.journal.missing(range(staged.papers))))
        if missing:
            self._start_ray()
            warn_of_local_paths(self.job.output, models=[self.job.linker])
            extras = Extras(digest=self.job.digest or self.pages is not None)
            link_missing(self.journal, staged, self.linker, extras, self.job.workers)
        self.ray.close()
        if self.owns_digests and not self.job.digest:
            self.output.digests.delete()  # they are of the links that are about to be replaced
        tally = _Tally()
        self.output.publish(tally.links(results(self.journal, staged)))
        if self.job.digest:
            self.output.publish_digests(result["digest"] for result in results(self.journal, staged))
        if self.pages:
            self.pages.write(linked_papers(self.journal, staged), self.linker.name)
        report = LinkReport(
            job=stable_hash(self.fingerprint),
            inputs=list(self.job.inputs),
            linker=self.linker.name,
            linker_version=self.linker.version,
            files=self._sizes(),
            papers=staged.papers,
            resumed_papers=staged.papers - missing,
            links=tally.statuses.total(),
            statuses=tally.statuses,
            reasons=dict(tally.reasons.most_common()),
            first_failures=tally.failures,
            citations=staged.citations,
            seconds=round(time.monotonic() - self.started, 3),
        )
        self.output.report.write_document(report.model_dump(), FORMAT_VERSION)
        self.journal.discard()
        return report

    def _start_ray(self) -> None:
        self.ray.enter_context(ray_session(self.address, log_file=self.output.log_file))


class _Tally:
    def __init__(self) -> None:
        self.statuses = Counter({"ok": 0, "skipped": 0, "failed": 0})
        self.reasons: Counter[str] = Counter()
        self.failures: list[dict[str, Any]] = []

    def links(self, results: Iterator[dict[str, Any]]) -> Iterator[Row]:
        for result in results:
            links = result["links"]
            self.statuses.update(link["status"] for link in links)
            self.reasons.update(link["reason"] for link in links if link["reason"])
            if links and links[0]["status"] == "failed" and len(self.failures) < _EXAMPLES:
                cause = {name: links[0][name] for name in ("paper_id", "reason", "detail")}
                self.failures.append({"source": result["source"], **cause})
            yield from links
