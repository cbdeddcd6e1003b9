"""Blurbs in JSON lines, CSV and Parquet. What is written here is read back exactly."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from scibrief.errors import ScibriefError
from scibrief.formats.writing import GROUP_ROWS, unescape_formula, write_csv, write_json_lines, write_parquet
from scibrief.records import Blurb
from scibrief.stages.resumable.location import Location
from scibrief.stages.summarize.rows import BLURB_SCHEMA, FIELDS, Row

_BLURB = TypeAdapter(Blurb)


@dataclass(frozen=True, slots=True)
class BlurbFormat:
    write: Callable[[Iterable[Row], BinaryIO], None]
    read: Callable[[BinaryIO], Iterator[Row]]

    def save(self, rows: Iterable[Row], file: Location) -> None:
        with file.open_for_writing() as stream:
            self.write(rows, stream)

    def load(self, file: Location) -> Iterator[Blurb]:
        number = 1
        try:
            with file.filesystem.open_input_file(file.path) as stream:
                for row in self.read(stream):
                    _check_fields(row)
                    yield _BLURB.validate_python(row)
                    number += 1
        except (ValueError, csv.Error, RecursionError) as error:
            raise ScibriefError(
                f"{file}, record {number}: not a blurb as scibrief writes them ({_cause(error)}). "
                "Mend it, or summarize afresh with --overwrite in place of --update"
            ) from None


def _check_fields(fields: Any) -> None:
    if not isinstance(fields, dict | list):
        raise ValueError("not an object")
    if missing := [name for name in FIELDS if name not in fields]:
        raise ValueError(f"no field {missing[0]!r}")
    if added := [name for name in fields if name not in FIELDS]:
        raise ValueError(f"the added field {added[0]!r} would be lost")


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return "{loc[0]}: {msg}".format_map(error.errors()[0])
    return "the file is not UTF-8" if isinstance(error, UnicodeDecodeError) else str(error)


def _read_json_lines(stream: BinaryIO) -> Iterator[Row]:
    return (json.loads(line) for line in io.TextIOWrapper(stream, "utf-8-sig") if line.strip())


def _write_csv(rows: Iterable[Row], stream: BinaryIO) -> None:
    write_csv(FIELDS, map(_cells, rows), stream)


def _cells(row: Row) -> list[str]:
    source = row["source"] and "{file}:{position}".format_map(row["source"])
    cells = row | {"flags": " ".join(row["flags"]), "source": source}
    return [cells[name] or "" for name in FIELDS]


def _read_csv(stream: BinaryIO) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**26))
    lines = csv.reader(io.TextIOWrapper(stream, "utf-8-sig", newline=""), strict=True)
    header = next(lines, FIELDS)
    _check_fields(header)
    for cells in filter(any, lines):
        if len(cells) != len(header):
            raise ValueError(f"{len(cells)} cells under {len(header)} columns")
        row: Row = dict(zip(header, map(unescape_formula, cells), strict=True))
        file, _, position = row["source"].rpartition(":")
        yield row | {
            **{name: row[name] or None for name in ("doi", "reason", "detail")},
            "flags": row["flags"].split(),
            "source": {"file": file, "position": position} if position else None,
        }


def _read_parquet(stream: BinaryIO) -> Iterator[Row]:
    for batch in pq.ParquetFile(stream).iter_batches(GROUP_ROWS):
        yield from batch.to_pylist()


JSON_LINES = BlurbFormat(write_json_lines, _read_json_lines)
CSV = BlurbFormat(_write_csv, _read_csv)
PARQUET = BlurbFormat(partial(write_parquet, BLURB_SCHEMA), _read_parquet)
