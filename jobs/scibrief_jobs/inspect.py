"""`scibrief inspect`: the records as every other command would read them."""

import json
import logging
import re
import sys
from dataclasses import asdict

import typer

from scibrief.records import BrokenRecord
from scibrief_jobs.options import Columns, Delimiter, Encoding, Format, Inputs, read_options

log = logging.getLogger(__name__)

_PROBLEMS_SHOWN = 10
# JSON escapes the controls below a space, but a terminal obeys these too.
_UPPER_CONTROLS = re.compile("[\x7f-\x9f]")


def inspect(
    inputs: Inputs,
    format: Format = None,
    columns: Columns = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
) -> None:
    """Print the records as they are read, as JSON lines. Exits with 1 if any is broken."""
    from scibrief.formats.inputs import expand_inputs, read_all, require_readable
    from scibrief.formats.revisions import find_revisions

    options = read_options(columns, encoding, delimiter, format)
    files = expand_inputs(inputs)
    require_readable(files, options)
    articles = without_abstract = broken = 0
    revisions = find_revisions(files, options)
    for record in read_all(files, options, revisions):
        _print_json(asdict(record))
        if isinstance(record, BrokenRecord):
            broken += 1
            if broken <= _PROBLEMS_SHOWN:
                sys.stdout.flush()
                log.warning("%s: %s: %s", record.source, record.reason, record.detail)
        else:
            articles += 1
            without_abstract += not record.abstract
    sys.stdout.flush()
    log.info(f"articles: {articles:,} ({without_abstract:,} without an abstract), broken: {broken:,}")
    if revisions.revised or revisions.deletions:
        log.info(
            f"PubMed: {revisions.revised:,} replaced by a revision, {len(revisions.deletions):,} deleted "
            f"({len(revisions.deleted):,} of them from this input)"
        )
    if broken:
        raise typer.Exit(1)


def _print_json(values: dict[str, object]) -> None:
    line = _UPPER_CONTROLS.sub(
        lambda found: f"\\u{ord(found[0]):04x}", json.dumps(values, ensure_ascii=False)
    )
    # JSON is UTF-8 whatever the locale.
    sys.stdout.buffer.write(line.encode() + b"\n")
