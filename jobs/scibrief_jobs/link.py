"""`scibrief link`"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from scibrief_jobs import failures
from scibrief_jobs.options import Encoding, read_options
from scibrief_jobs.ray_options import Address, Workers

if TYPE_CHECKING:
    from scibrief.stages.link.job import Outcome


def link(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...",
            help="JATS or TEI full texts, Paper JSON or CL-SciSumm: files, folders or globs, local or s3://.",
            show_default=False,
        ),
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A .jsonl or .csv file, or a folder for Parquet shards."
        ),
    ],
    linker: Annotated[
        str, typer.Option(metavar="L", help="default, bm25, vsm, a linker folder or a hub id.")
    ] = "default",
    digest: Annotated[
        bool, typer.Option("--digest", help="Also write each paper's digest of 250 words, beside the links.")
    ] = False,
    html: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Also write a page for each paper, shaded by what is cited."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace OUT.")] = False,
    max_failed: failures.MaxFailed = failures.DEFAULT_MAX_FAILED,
    encoding: Encoding = None,
    workers: Workers = None,
    address: Address = None,
) -> None:
    """Find the sentences that each citance refers to. After an interruption, the same command goes on."""
    options = read_options(None, encoding, None)
    with failures.interruptible():
        from scibrief.stages.link.job import LinkJob, run_job

        outcome = run_job(
            LinkJob(
                inputs=inputs,
                output=output,
                linker=linker,
                read_options=options,
                digest=digest,
                html=html,
                overwrite=overwrite,
                workers=workers,
                address=address,
            )
        )

    report = outcome.report
    for first in report.first_failures[:1]:
        failures.warn_of_first_failure(first["source"], first["reason"], first["detail"], outcome.report_file)
    if report.citations:
        print(_citations_line(report.citations), file=sys.stderr)
    print(_closing_line(outcome, output), file=sys.stderr)
    if html:
        print(f"The pages start at {html.rstrip('/')}/index.html", file=sys.stderr)
    failures.require_few_failures(
        report.statuses["failed"],
        report.links,
        max_failed,
        what="links failed",
        advice="The output is complete",
    )


def _citations_line(counts: dict[str, int]) -> str:
    return (
        "Full texts: {full_texts:,}, of which {cited_papers:,} cited by the others. "
        "Markers: {markers:,} ({unresolved_markers:,} unresolved). "
        "References: {references:,} ({by_doi:,} resolved by DOI, {by_title:,} by title; "
        "unresolved: {ambiguous:,} ambiguous, {not_in_input:,} not in the input)."
    ).format_map(counts)


def _closing_line(outcome: "Outcome", output: str) -> str:
    from scibrief.stages.progress import format_duration

    report = outcome.report
    statuses = ", ".join(f"{count:,} {status}" for status, count in report.statuses.items())
    counts = f"{_some(report.links, 'link')} ({statuses}) of {_some(report.papers, 'paper')}"
    if outcome.already_finished:
        return f"{output} is already finished: {counts}."
    files = " and ".join(filter(None, [output, outcome.digest_file]))
    resumed = f", {report.resumed_papers:,} of them resumed" if report.resumed_papers else ""
    return f"Wrote {files} in {format_duration(report.seconds)}: {counts}{resumed}."


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
