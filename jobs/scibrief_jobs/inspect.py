"""`scibrief inspect`: the records as every other command would read them."""

import json
import os
import re
import sys
from collections import Counter
from dataclasses import asdict

import typer

from scibrief.records import BrokenRecord
from scibrief_jobs.options import Columns, Delimiter, Encoding, Inputs, read_options

_PROBLEMS_SHOWN = 10
# JSON escapes the controls below a space, but a terminal obeys these too.
_UPPER_CONTROLS = re.compile("[\x7f-\x9f]")


def inspect(
    inputs: Inputs, columns: Columns = None, encoding: Encoding = None, delimiter: Delimiter = None
) -> None:
    """Print the records as they are read, as JSON lines. Exits with 1 if any is broken."""
    from scibrief.formats.inputs import expand_inputs, read_records, require_readable

    options = read_options(columns, encoding, delimiter)
    files = expand_inputs(inputs)
    require_readable(files, options)
    counts: Counter[str] = Counter()
    try:
        for record in (record for file in files for record in read_records(file, options)):
            _print_json(asdict(record))
            if isinstance(record, BrokenRecord):
                counts["broken"] += 1
                if counts["broken"] <= _PROBLEMS_SHOWN:
                    sys.stdout.flush()
                    print(f"{record.source}: {record.reason}: {record.detail}", file=sys.stderr)
            else:
                counts["articles"] += 1
                counts["bare"] += not record.abstract
        sys.stdout.flush()
    except BrokenPipeError:
        # `inspect | head` has what it wanted. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    print(
        f"articles: {counts['articles']:,} ({counts['bare']:,} without an abstract), "
        f"broken: {counts['broken']:,}",
        file=sys.stderr,
    )
    if counts["broken"]:
        raise typer.Exit(1)


def _print_json(values: dict[str, object]) -> None:
    line = _UPPER_CONTROLS.sub(
        lambda found: f"\\u{ord(found[0]):04x}", json.dumps(values, ensure_ascii=False)
    )
    # JSON is UTF-8 whatever the locale.
    sys.stdout.buffer.write(line.encode() + b"\n")
