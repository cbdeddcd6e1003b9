"""One run of `scibrief link`."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.inputs import InputFile, expand_inputs
from scibrief.formats.papers.source import PaperFiles, PaperSource, require_papers
from scibrief.identity import stable_hash
from scibrief.linkage.registry import describe_linker
from scibrief.stages.cluster import cluster_address, ray_session
from scibrief.stages.link.output import LinkOutput
from scibrief.stages.link.tasks import Extras, Staged, link_missing, results, stage_papers
from scibrief.stages.resumable.fingerprint import fingerprint, first_difference
from scibrief.stages.resumable.lock import exclusive
from scibrief.stages.resumable.output import Row
from scibrief.stages.sharing import warn_of_local_paths

FORMAT_VERSION = 1  # of the report

_EXAMPLES = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkJob:
    inputs: Sequence[str]
    output: str
    linker: str = "default"
    # Turns the inputs' files into papers. It runs on the driver, once.
    open_source: Callable[[Sequence[InputFile]], PaperSource] = PaperFiles
    digest: bool = False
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
        self.source = job.open_source([file for file in files if file.uri.removeprefix("s3://") != digests])
        self.linker = describe_linker(job.linker)
        settings = {"linker": self.linker.name, "digest": job.digest, "linker_version": self.linker.version}
        self.fingerprint = fingerprint(self.source.files, {**self.source.settings, **settings})

    def run(self) -> Outcome:
        self.output.make_folder()
        with exclusive(self.output.lock, str(self.output)):
            staged = self._interrupted()
            finished = None if staged else self._finished()
            report = finished or self._finish(staged or self._stage())
        digest_file = str(self.output.digests) if self.job.digest else None
        return Outcome(report, str(self.output.report), digest_file, already_finished=finished is not None)

    def _interrupted(self) -> Staged | None:
        plan = self.journal.read_plan()
        difference = plan and first_difference(plan["job"], self.fingerprint)
        if difference and not self.job.overwrite:
            raise UsageError(
                f"{self.output} is half-finished by another job: {difference}. "
                "Run that job again to finish it, or start afresh with --overwrite"
            )
        return Staged(**plan["staged"]) if plan and not difference else None

    def _finished(self) -> LinkReport | None:
        """The report if this job is done already. Refuses if a new run would replace something unasked."""
        if self.job.overwrite:
            return None
        if self.output.is_foreign_folder():
            raise UsageError(
                f"{self.output} holds other files: name an empty folder, or add --overwrite to join them"
            )
        if not (sizes := self._sizes()):
            return None
        if (self.earlier.get("job"), self.earlier.get("files")) == (stable_hash(self.fingerprint), sizes):
            try:
                return LinkReport.model_validate(self.earlier)
            except ValidationError:
                raise ScibriefError(f"{self.output.report} is damaged: run again with --overwrite") from None
        raise UsageError(
            f"{self.output if self.output.files() else self.output.digests} exists, and is not the result "
            "of this input and these settings: add --overwrite to replace it"
        )

    def _sizes(self) -> dict[str, int]:
        digests = self.output.digests
        ours = {digests.name: digests.info().size} if self.job.digest and digests.exists() else {}
        return self.output.sizes() | ours

    def _stage(self) -> Staged:
        require_papers(self.source)
        self.journal.discard()
        staged = stage_papers(self.source.papers(), self.journal)
        self.journal.write_plan({"job": self.fingerprint, "staged": asdict(staged)})
        return staged

    def _finish(self, staged: Staged) -> LinkReport:
        missing = sum(map(len, self.journal.missing(range(staged.papers))))
        if missing:
            with ray_session(self.address, log_file=self.output.log_file):
                warn_of_local_paths(self.job.output, models=[self.job.linker])
                link_missing(self.journal, staged, self.linker, Extras(self.job.digest), self.job.workers)
        if self.owns_digests and not self.job.digest:
            self.output.digests.delete()  # they are of the links that are about to be replaced
        tally = _Tally()
        self.output.publish(tally.links(results(self.journal, staged)))
        if self.job.digest:
            self.output.publish_digests(result["digest"] for result in results(self.journal, staged))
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
            seconds=round(time.monotonic() - self.started, 3),
        )
        self.output.report.write_document(report.model_dump(), FORMAT_VERSION)
        self.journal.discard()
        return report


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
