"""What a job did. The report file is written last, so its presence means that the output is whole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, get_args

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from scibrief.records import Status
from scibrief.stages.summarize.rows import BLURB_SCHEMA, Row

FORMAT_VERSION = 1

_EXAMPLES = 100
_SOURCES_AN_EXAMPLE = 10
_IDS_AT_ONCE = 256
_ID_SCHEMA = pa.schema([BLURB_SCHEMA.field("id"), BLURB_SCHEMA.field("source")])


class Seconds(BaseModel):
    start_up: float = 0  # starting and stopping Ray, and loading the model
    read: float = 0
    summarize: float = 0
    write: float = 0


class Report(BaseModel):
    job: str  # a hash of the input files, the reading options and the model's version
    inputs: list[str]
    model: str
    model_version: str
    settings: dict[str, Any]
    files: dict[str, int]  # the output's, with their sizes
    records: int  # of the input: decoded + resumed + reused + unreadable
    decoded: int
    resumed: int
    reused: int
    unreadable: int
    kept: int
    dropped: int
    revised: int = 0  # PubMed records that a later one of the input replaces
    deleted: int = 0  # PubMed articles that are deleted, from the input or from the earlier output
    pubmed_files: list[str] = []  # the sources that were PubMed XML, in this run or an earlier one
    statuses: dict[str, int]
    reasons: dict[str, int]
    flags: dict[str, int]
    first_failures: list[dict[str, Any]]
    repeated_ids: int
    first_repeated_ids: list[dict[str, Any]]
    batches_by_worker: list[int]
    seconds: Seconds


class Tally:
    """Counts the rows on their way to the output."""

    def __init__(self) -> None:
        self._statuses = Counter(dict.fromkeys(get_args(Status), 0))
        self._reasons: Counter[str] = Counter()
        self._flags: Counter[str] = Counter()
        self._failures: list[Row] = []
        self._ids: list[pa.RecordBatch] = []  # in Arrow, at a tenth of the memory of Python objects
        self._recent: list[Row] = []

    def counting(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self._statuses[row["status"]] += 1
            if row["reason"]:
                self._reasons[row["reason"]] += 1
            for flag in row["flags"]:
                self._flags[flag] += 1
            if row["status"] == "failed" and len(self._failures) < _EXAMPLES:
                self._failures.append({name: row[name] for name in ("id", "source", "reason", "detail")})
            if row["id"]:
                self._recent.append(row)
                if len(self._recent) == _IDS_AT_ONCE:
                    self._store_ids()
            yield row

    @property
    def records(self) -> int:
        return self._statuses.total()

    def fields(self) -> dict[str, Any]:
        """The fields of the Report that come from the rows."""
        self._store_ids()
        ids = pa.Table.from_batches(self._ids)
        counts = pc.value_counts(ids["id"])
        repeated = counts.filter(pc.greater(counts.field("counts"), 1))
        examples = []
        for example in repeated[:_EXAMPLES].to_pylist():
            sources = ids["source"].filter(pc.equal(ids["id"], example["values"]))[:_SOURCES_AN_EXAMPLE]
            examples.append(
                {"id": example["values"], "count": example["counts"], "sources": sources.to_pylist()}
            )
        return {
            "records": self.records,
            "statuses": dict(self._statuses),
            "reasons": dict(self._reasons.most_common()),
            "flags": dict(self._flags.most_common()),
            "first_failures": self._failures,
            "repeated_ids": len(repeated),
            "first_repeated_ids": examples,
        }

    def _store_ids(self) -> None:
        self._ids.append(pa.RecordBatch.from_pylist(self._recent, schema=_ID_SCHEMA))
        self._recent = []
