"""`scibrief review`"""

import logging
from typing import Annotated

import typer

from scibrief.errors import ScibriefError
from scibrief_jobs.options import Columns, Delimiter, Encoding, Format, read_options
from scibrief_jobs.terminal import format_problems

log = logging.getLogger(__name__)

review = typer.Typer(help="A sheet of doubtful blurbs for editors, and their edits.", no_args_is_help=True)

Blurbs = Annotated[str, typer.Argument(metavar="OUT", help="An output of summarize.", show_default=False)]


@review.command()
def make(
    blurbs: Blurbs,
    sheet: Annotated[str, typer.Option("--output", "-o", metavar="SHEET", help="A new .xlsx or .csv file.")],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[INPUT...]",
            help="The catalogue if it has moved, or the part of it to review.",
            show_default=False,
        ),
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="Most rows.")] = 1000,
    everything: Annotated[bool, typer.Option("--all", help="Also the blurbs that are not in doubt.")] = False,
    format: Format = None,
    columns: Columns = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
) -> None:
    """Write the doubtful blurbs, worst first, with the abstract, the reason and the rejected candidate."""
    options = read_options(columns, encoding, delimiter, format)

    from scibrief.stages.review.make import make_sheet

    made = make_sheet(blurbs, inputs or [], sheet, options, limit=limit, everything=everything)
    if made.rows:
        log.info(
            f"Wrote {sheet}: {made.rows:,} of {made.candidates:,} {'' if everything else 'doubtful '}blurbs."
        )
    else:
        log.info(f"No blurb of {blurbs} is in doubt, so no sheet was written. --all lists them all.")


@review.command()
def apply(
    blurbs: Blurbs,
    sheets: Annotated[
        list[str],
        typer.Argument(metavar="SHEET...", help="Filled sheets, as .xlsx or CSV.", show_default=False),
    ],
    encoding: Encoding = None,
) -> None:
    """Store the editors' work beside OUT, and put it into OUT. It outlives every later run of summarize."""
    options = read_options(None, encoding, None)

    from scibrief.stages.review.apply import apply_sheets

    applied = apply_sheets(blurbs, sheets, options.encoding)
    counts = applied.counts
    log.info(
        f"{counts['edited']:,} edited, {counts['accepted']:,} accepted, {counts['known']:,} applied before, "
        f"{counts['untouched']:,} left alone."
    )
    if counts.total() > counts["untouched"]:
        log.info(f"The edits are in {blurbs}, and stored in {applied.edits_file}")
    if applied.problems:
        raise ScibriefError(format_problems("not applied; mend these, and apply again", applied.problems))
