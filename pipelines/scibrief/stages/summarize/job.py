"""One run of `scibrief summarize`."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain

from scibrief.errors import ScibriefError
from scibrief.formats.inputs import ReadOptions, expand_inputs, require_readable
from scibrief.identity import stable_hash
from scibrief.stages.cluster import cluster_address, ray_session
from scibrief.stages.progress import Progress
from scibrief.stages.reading import read_revisions, worth_reading_in_parallel
from scibrief.stages.resources import plan_pool
from scibrief.stages.resumable.fingerprint import fingerprint
from scibrief.stages.resumable.lock import exclusive
from scibrief.stages.resumable.rerun import finished_report, interrupted_work, refuse_foreign_folder
from scibrief.stages.resumable.workers import run_missing
from scibrief.stages.sharing import warn_of_local_paths
from scibrief.stages.summarize.earlier import EarlierBlurbs
from scibrief.stages.summarize.edits import Edits
from scibrief.stages.summarize.intake import records_in_order
from scibrief.stages.summarize.output import Output
from scibrief.stages.summarize.report import FORMAT_VERSION, Report, Seconds, Tally
from scibrief.stages.summarize.rows import Row
from scibrief.stages.summarize.staging import Staged, input_rows, kept_rows, stage
from scibrief.stages.summarize.work import SummarizeWork
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.registry import describe_model


@dataclass(frozen=True, slots=True, kw_only=True)
class SummarizeJob:
    inputs: Sequence[str]
    output: str
    model: str = "default"
    settings: SummarySettings = field(default_factory=SummarySettings)
    read_options: ReadOptions = field(default_factory=ReadOptions)
    update: bool = False
    overwrite: bool = False
    workers: int | None = None
    address: str | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    report: Report
    report_file: str
    already_finished: bool


def run_job(job: SummarizeJob) -> Outcome:
    """Do whatever is left of the job. Ray starts only once there is work for it."""
    try:
        return _Run(job).run()
    except OSError as error:
        raise ScibriefError(f"{job.output}: {error}") from None


class _Run:
    def __init__(self, job: SummarizeJob) -> None:
        self.job = job
        self.address = cluster_address(job.address) or "local"
        self.output = Output(job.output)
        self.journal = self.output.journal
        self.files = self.output.without_own_files(expand_inputs(job.inputs), job.inputs)
        self.model = describe_model(job.model, job.settings)
        settings = job.settings.model_dump(mode="json") | job.read_options.model_dump(mode="json")
        self.fingerprint = fingerprint(
            self.files, {"model": self.model.name, **settings, "model_version": self.model.version}
        )
        self.seconds = Seconds()
        self.decoded = 0
        self.batches_by_worker: Counter[str] = Counter()
        self.ray, self.has_ray = ExitStack(), False

    def run(self) -> Outcome:
        require_readable(self.files, self.job.read_options)
        self.output.make_folder()
        with exclusive(self.output.lock, str(self.output)):
            edits = Edits(self.output.edits.read())  # now, so that damage shows before hours of decoding
            staged = self._interrupted()
            if staged is None and (report := self._finished()):
                return Outcome(report, str(self.output.report), already_finished=True)
            with self._timed("start_up"), self.ray:
                staged = staged or self._stage()
                self._summarize(staged.tasks)
            report = self._publish(staged, edits)
            self.journal.discard()
        return Outcome(report, str(self.output.report), already_finished=False)

    def _interrupted(self) -> Staged | None:
        staged = interrupted_work(self.output, self.fingerprint, self.job.overwrite, self.job.update)
        return None if staged is None else Staged(**staged)

    def _finished(self) -> Report | None:
        document = self.output.report.read_document(FORMAT_VERSION)
        if self.job.overwrite:
            return None
        refuse_foreign_folder(self.output)
        if self.job.update:
            return None
        remedy = "add --update to decode only what is new, changed or failed, or --overwrite to replace it"
        return finished_report(self.output, self.fingerprint, self.output.sizes(), document, Report, remedy)

    def _stage(self) -> Staged:
        self.journal.discard()
        if worth_reading_in_parallel(self.files):
            self._start_ray()
        with self._timed("read"), ExitStack() as stack:
            revisions = read_revisions(self.files, self.job.read_options)
            earlier, pubmed_files = None, None
            if self.job.update:
                pubmed_files = (self.output.report.read_document(FORMAT_VERSION) or {}).get("pubmed_files")
                earlier = stack.enter_context(
                    closing(EarlierBlurbs(self.output.blurbs(), self.model.version, revisions, pubmed_files))
                )
            records = stack.enter_context(
                closing(records_in_order(self.files, self.job.read_options, revisions))
            )
            staged = stage(records, self.journal, self.model, earlier, keep_absent=not self.job.overwrite)
            staged.revised = revisions.revised
            staged.deleted = len(revisions.deleted.union(earlier.deleted if earlier else ()))
            staged.pubmed_files = sorted({*revisions.pubmed_files, *(pubmed_files or ())})
            self.journal.write_plan({"job": self.fingerprint, "staged": asdict(staged)})
        return staged

    def _summarize(self, task_count: int) -> None:
        missing = sum(map(len, self.journal.missing(range(task_count))))
        if not missing:
            return
        self._start_ray()
        pool = plan_pool(self.model, self.job.workers, missing)
        start_work = partial(SummarizeWork, self.model, self.job.settings, pool)
        began = None
        with Progress("Summarizing", task_count, "articles", completed=task_count - missing) as progress:
            for batch in run_missing(self.journal, task_count, start_work, pool):
                if began is None:
                    began = time.monotonic() - batch.seconds
                    progress.restart_clock(batch.seconds)
                progress.advance(batch.tasks)
                self.batches_by_worker[batch.worker] += 1
                self.seconds.summarize = time.monotonic() - began
        self.decoded = missing

    def _publish(self, staged: Staged, edits: Edits) -> Report:
        tally = Tally()

        def rows() -> Iterator[Row]:
            edited = edits.overlay(lambda: chain(kept_rows(self.journal), input_rows(self.journal)))
            yield from map(edited, kept_rows(self.journal))
            yield from tally.counting(map(edited, input_rows(self.journal)))
            if tally.records != (expected := staged.tasks + staged.reused + staged.unreadable):
                raise ScibriefError(
                    f"{self.journal.folder} holds {tally.records} of {expected} records: "
                    "delete it and run the job again"
                )

        self.seconds.start_up -= self.seconds.read + self.seconds.summarize
        with self._timed("write"):
            self.output.publish(rows())
            counts = tally.fields()
        report = Report(
            job=stable_hash(self.fingerprint),
            inputs=list(self.job.inputs),
            model=self.model.name,
            model_version=self.model.version,
            settings=self.job.settings.model_dump(),
            files=self.output.sizes(),
            decoded=self.decoded,
            resumed=staged.tasks - self.decoded,
            reused=staged.reused,
            unreadable=staged.unreadable,
            kept=staged.kept,
            dropped=staged.dropped,
            revised=staged.revised,
            deleted=staged.deleted,
            pubmed_files=staged.pubmed_files,
            batches_by_worker=list(self.batches_by_worker.values()),
            seconds=Seconds(**{part: round(seconds, 3) for part, seconds in self.seconds}),
            **counts,
        )
        self.output.report.write_document(report.model_dump(), FORMAT_VERSION)
        return report

    def _start_ray(self) -> None:
        if not self.has_ray:
            self.ray.enter_context(ray_session(self.address, log_file=self.output.log_file))
            warn_of_local_paths(self.job.output, self.job.inputs, [self.job.model])
            self.has_ray = True

    @contextmanager
    def _timed(self, part: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        setattr(self.seconds, part, time.monotonic() - started)
