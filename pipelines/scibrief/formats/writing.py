"""Rows as JSON lines, CSV and Parquet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import to_json

GROUP_ROWS = 8192
_LINES_A_WRITE = 256
# JSON allows these three raw, but many readers of lines split on them.
_OTHER_LINE_BREAKS = "\x85\u2028\u2029"
# A spreadsheet runs a cell that starts like this. Apostrophes are matched too, so that text which
# already looks escaped is escaped again, and taking one apostrophe away always restores it.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def write_json_lines(rows: Iterable[Mapping[str, Any]], stream: BinaryIO) -> None:
    rows = iter(rows)
    while lines := b"".join(to_json(row) + b"\n" for row in islice(rows, _LINES_A_WRITE)):
        text = lines.decode()  # finding one character is much quicker than finding its three bytes
        for sign in _OTHER_LINE_BREAKS:
            if sign in text:
                lines = lines.replace(sign.encode(), rb"\u%04x" % ord(sign))
        stream.write(lines)


def write_csv(header: Sequence[str], rows: Iterable[Iterable[str]], stream: BinaryIO) -> None:
    """Closes the stream."""
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    stream.write("\ufeff".encode())
    with io.TextIOWrapper(stream, "utf-8", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows(map(escape_formula, cells) for cells in rows)


def escape_formula(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def write_parquet(schema: pa.Schema, rows: Iterable[Mapping[str, Any]], stream: BinaryIO) -> None:
    rows = iter(rows)
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        while group := list(islice(rows, GROUP_ROWS)):
            writer.write_table(pa.Table.from_pylist(group, schema=schema))
