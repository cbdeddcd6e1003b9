"""Parquet: any table of articles, and the shards that ingest writes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import pyarrow as pa

from scibrief.formats.fields.columns import find_columns, missing_fields, unknown_columns, with_sentence_list
from scibrief.formats.fields.rows import to_record
from scibrief.formats.files.content import Content
from scibrief.formats.ingested.manifest import FORMAT, FORMAT_VERSION, PUBMED_FILES, newer_version_message
from scibrief.formats.problems import Unreadable
from scibrief.formats.tables import table_to_records
from scibrief.records import Article, BrokenRecord, Source

_BATCH_ROWS = 256
_BUFFER_BYTES = 1024 * 1024


def recognises(content: Content) -> bool:
    return content.head.startswith(b"PAR1")


def read(content: Content) -> Iterator[Article | BrokenRecord]:
    with _opened(content) as table:
        version = (table.schema_arrow.metadata or {}).get(FORMAT.encode())
        yield from _read_any(table, content) if version is None else _read_shard(table, version)


def pubmed_rows(content: Content) -> Iterator[tuple[int, str, str]]:
    """The place, id and first file of each article in a shard that came from PubMed XML."""
    with _opened(content) as table:
        files = set(json.loads((table.schema_arrow.metadata or {}).get(PUBMED_FILES.encode(), "[]")))
        batches = table.iter_batches(columns=["id", "source_file"], use_threads=False) if files else []
        for place, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            if row["source_file"] in files:
                yield place, row["id"], row["source_file"]


@contextmanager
def _opened(content: Content) -> Iterator[Any]:
    import pyarrow.parquet as pq  # Slow to import, and text files never need it.

    with content.seekable() as stream:
        try:
            # Buffered, so that a row group of a gigabyte is not read whole.
            yield pq.ParquetFile(
                stream, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )
        except (OSError, UnicodeError, json.JSONDecodeError, pa.ArrowException) as error:
            raise Unreadable("damaged_file", f"the Parquet data is cut off or corrupt ({error})") from None


def _read_shard(table: Any, version: bytes) -> Iterator[Article | BrokenRecord]:
    if version != str(FORMAT_VERSION).encode():
        raise Unreadable("newer_version", f"the shard {newer_version_message(version.decode())}")
    for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
        yield from table_to_records(batch)


def _read_any(table: Any, content: Content) -> Iterator[Article | BrokenRecord]:
    schema = table.schema_arrow
    lists = [field.name for field in schema if isinstance(field.type, pa.ListType | pa.LargeListType)]
    columns = with_sentence_list(find_columns(schema.names, content.options), lists)
    if missing := missing_fields(columns, content.options):
        raise unknown_columns(missing[0], schema.names, content.options)
    names, positions = sorted(set(columns.values())), count(1)
    for batch in table.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
        values = [_values(column) for column in batch.columns]
        for cells in zip(*values, strict=True):
            row = dict(zip(batch.schema.names, cells, strict=True))
            yield to_record(row, columns, Source(content.file.name, next(positions)))


def _values(column: pa.Array) -> list[object]:
    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError):
        return [_value(cell) for cell in column]


def _value(cell: pa.Scalar) -> object:
    """Parquet does not check that its text is UTF-8, nor that Python can hold its dates."""
    try:
        return cell.as_py()
    except UnicodeDecodeError as error:
        return error.object
    except (ValueError, OverflowError):
        return None
