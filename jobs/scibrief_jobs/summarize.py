"""`scibrief summarize`"""

import logging
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from scibrief_jobs import failures
from scibrief_jobs import summary_options as summary
from scibrief_jobs.options import Columns, Delimiter, Encoding, Format, Inputs, read_options
from scibrief_jobs.ray_options import Address, Workers

if TYPE_CHECKING:
    from scibrief.stages.summarize.report import Report

log = logging.getLogger(__name__)


def summarize(
    inputs: Inputs,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A .jsonl or .csv file, or a folder for Parquet shards."
        ),
    ],
    model: Annotated[
        str,
        typer.Option(metavar="M", help="default, lead-2, sumbasic, textrank, a model folder or a hub id."),
    ] = "default",
    update: Annotated[
        bool,
        typer.Option("--update", help="Decode only what is new, changed or failed since OUT was written."),
    ] = False,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace OUT. With --update, drop blurbs whose articles are not in the input."
        ),
    ] = False,
    max_failed: failures.MaxFailed = failures.DEFAULT_MAX_FAILED,
    words: summary.Words = summary.DEFAULTS.words,
    sentences: summary.Sentences = summary.DEFAULTS.sentences,
    beams: summary.Beams = summary.DEFAULTS.beams,
    guard: summary.Guard = summary.Switch.ON,
    precision: summary.Precision = summary.DEFAULTS.precision,
    format: Format = None,
    columns: Columns = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    workers: Workers = None,
    address: Address = None,
) -> None:
    """Write a blurb for every article. After an interruption, the same command finishes what is missing."""
    settings = summary.summary_settings(words, sentences, beams, guard, precision)
    options = read_options(columns, encoding, delimiter, format)
    with failures.interruptible():
        from scibrief.stages.summarize.job import SummarizeJob, run_job

        outcome = run_job(
            SummarizeJob(
                inputs=inputs,
                output=output,
                model=model,
                settings=settings,
                read_options=options,
                update=update,
                overwrite=overwrite,
                workers=workers,
                address=address,
            )
        )

    report = outcome.report
    _warn(report, outcome.report_file)
    print(_closing_line(report, output, outcome.already_finished), file=sys.stderr)
    failures.require_few_failures(
        report.statuses["failed"],
        report.records,
        max_failed,
        what="records failed",
        advice="The output is complete; --update tries the failed ones again",
    )


def _warn(report: "Report", report_file: str) -> None:
    if report.repeated_ids:
        log.warning(
            "repeated ids: %d, such as %.100r. Each of their records has its own blurb (see %s)",
            *(report.repeated_ids, report.first_repeated_ids[0]["id"], report_file),
        )
    if report.first_failures:
        first = report.first_failures[0]
        place = "{file}:{position}".format_map(first["source"])
        failures.warn_of_first_failure(place, first["reason"], first["detail"], report_file)


def _closing_line(report: "Report", output: str, already_finished: bool) -> str:
    from scibrief.stages.progress import format_duration, format_rate

    statuses = ", ".join(
        f"{count:,} {status}" for status, count in report.statuses.items() if count or status != "edited"
    )
    counts = f"{report.records:,} record{'' if report.records == 1 else 's'} ({statuses})"
    if already_finished:
        return f"{output} is already finished: {counts}."
    work = [f"{report.decoded:,} decoded"]
    if report.decoded:
        work[0] += f" at {format_rate(report.decoded / max(report.seconds.summarize, 1e-3))}"
    for count, what in [
        (report.resumed, "resumed"),
        (report.reused, "reused"),
        (report.kept, "earlier blurbs kept that are not in this input"),
        (report.dropped, "earlier blurbs dropped"),
        (report.revised, "replaced by a PubMed revision"),
        (report.deleted, "deleted by PubMed"),
    ]:
        if count:
            work.append(f"{count:,} {what}")
    duration = format_duration(sum(seconds for _, seconds in report.seconds))
    return f"Wrote {output} in {duration}: {counts}; {', '.join(work)}."
