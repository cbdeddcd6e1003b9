"""Blurbs as plain rows: the shape of a line of JSON output, and of a row of Parquet output."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from scibrief.identity import input_hash
from scibrief.model_info import ModelInfo
from scibrief.records import Article, Blurb, BrokenRecord
from scibrief.stages.resumable.journal import ORDER

Row = dict[str, Any]

BLURB_SCHEMA = pa.schema(
    [
        *[(name, pa.string()) for name in ("id", "doi", "title", "summary", "summary_html")],
        *[(name, pa.string()) for name in ("status", "reason", "detail")],
        ("flags", pa.list_(pa.string())),
        *[(name, pa.string()) for name in ("model", "model_version", "input_hash")],
        ("source", pa.struct([("file", pa.string()), ("position", pa.int64())])),
    ]
)
FIELDS: list[str] = BLURB_SCHEMA.names
_JOURNAL_SCHEMA = BLURB_SCHEMA.append(pa.field(ORDER, pa.int64()))


def to_row(blurb: Blurb) -> Row:
    row = {name: getattr(blurb, name) for name in FIELDS}
    source = blurb.source and {"file": blurb.source.file, "position": blurb.source.position}
    return row | {"flags": list(blurb.flags), "source": source}


def journal_table(blurbs: Mapping[int, Blurb]) -> pa.Table:
    """The blurbs, given by their place in the input."""
    rows = [to_row(blurb) | {ORDER: order} for order, blurb in blurbs.items()]
    return pa.Table.from_pylist(rows, schema=_JOURNAL_SCHEMA)


def failed_blurb(record: Article | BrokenRecord, model: ModelInfo, reason: str, detail: str) -> Blurb:
    article = record if isinstance(record, Article) else None
    return Blurb(
        id=record.id,
        doi=article.doi if article else None,
        title=article.title if article else "",
        status="failed",
        reason=reason,
        detail=detail,
        model=model.name,
        model_version=model.version,
        input_hash=input_hash(article) if article else "",
        source=record.source,
    )
