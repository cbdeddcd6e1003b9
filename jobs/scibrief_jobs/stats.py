"""`scibrief stats`"""

import logging
from typing import Annotated

import typer

from scibrief.errors import ScibriefError
from scibrief_jobs.options import Columns, Delimiter, Encoding, Format, Inputs, read_options
from scibrief_jobs.ray_options import Address
from scibrief_jobs.terminal import format_table

log = logging.getLogger(__name__)


def stats(
    inputs: Inputs,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="For stats.html and stats.json.")
    ],
    format: Format = None,
    columns: Columns = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    address: Address = None,
) -> None:
    """Describe a corpus: its lengths, vocabulary and chemical names, and how much its summaries copy."""
    options = read_options(columns, encoding, delimiter, format)

    from scibrief.metrics.corpus.report import WHOLE
    from scibrief.stages.stats import PAGE, write_statistics

    report = write_statistics(inputs, output, options, address)
    print(format_table(report.table()), "", f"Report: {output.rstrip('/')}/{PAGE}", sep="\n")
    whole = report.splits[WHOLE]
    if whole.left_out:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in whole.left_out.items())
        first = report.first_left_out[0]
        log.warning(
            "records left out: %s. The first is at %s: %.300s", reasons, first["source"], first["detail"]
        )
    if not whole.figures["articles"]:
        raise ScibriefError("no record has an abstract to count")
