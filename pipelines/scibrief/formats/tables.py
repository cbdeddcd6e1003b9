"""Records as Arrow tables: the form in which they cross Ray and lie in ingested shards."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from scibrief.records import Article, BrokenRecord, Source, Span

_SPAN = pa.struct(
    [("field", pa.string()), ("start", pa.int32()), ("end", pa.int32()), ("style", pa.string())]
)
ARTICLE_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("title", pa.string()),
        ("abstract", pa.string()),
        ("doi", pa.string()),
        ("journal", pa.string()),
        ("year", pa.int32()),
        ("reference_summaries", pa.list_(pa.string())),
        ("spans", pa.list_(_SPAN)),
        ("source_file", pa.string()),
        ("source_position", pa.int64()),
    ]
)
# A row with a reason is a broken record.
RECORD_SCHEMA = pa.schema([*ARTICLE_SCHEMA, ("reason", pa.string()), ("detail", pa.string())])


def records_to_table(records: Iterable[Article | BrokenRecord]) -> pa.Table:
    return pa.Table.from_pylist([_to_row(record) for record in records], schema=RECORD_SCHEMA)


def table_to_records(table: pa.Table | pa.RecordBatch) -> list[Article | BrokenRecord]:
    """The reverse of `records_to_table`. Columns that were added since are ignored."""
    return [_to_record(row) for row in table.to_pylist()]


def _to_row(record: Article | BrokenRecord) -> dict[str, Any]:
    row: dict[str, Any] = {"id": record.id}
    if record.source is not None:
        row |= {"source_file": record.source.file, "source_position": record.source.position}
    if isinstance(record, BrokenRecord):
        return row | {"reason": record.reason, "detail": record.detail}
    return row | {
        "title": record.title,
        "abstract": record.abstract,
        "doi": record.doi,
        "journal": record.journal,
        "year": record.year,
        "reference_summaries": list(record.reference_summaries),
        "spans": [(span.field, span.start, span.end, span.style) for span in record.spans],
    }


def _to_record(row: Mapping[str, Any]) -> Article | BrokenRecord:
    source = Source(row["source_file"], row["source_position"])
    if row.get("reason") is not None:
        return BrokenRecord(id=row["id"], source=source, reason=row["reason"], detail=row["detail"])
    return Article(
        id=row["id"],
        title=row["title"],
        abstract=row["abstract"],
        doi=row["doi"],
        journal=row["journal"],
        year=row["year"],
        reference_summaries=tuple(row["reference_summaries"]),
        spans=tuple(Span(**span) for span in row["spans"]),
        source=None if row["source_file"] is None else source,
    )
