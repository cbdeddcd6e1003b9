"""Links, and the digests beside them, as JSON lines, CSV or Parquet."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

import pyarrow as pa

from scibrief.formats.writing import write_csv, write_json_lines, write_parquet
from scibrief.stages.link.tasks import PAPERS_A_PAGE
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.output import JobOutput, Row

_TEXT, _TEXTS, _IDS = pa.string(), pa.list_(pa.string()), pa.list_(pa.int64())
LINK_SCHEMA = pa.schema(
    {"paper_id": _TEXT, "citance_id": _TEXT, "sentence_ids": _IDS, "sentences": _TEXTS}
    | {"scores": pa.list_(pa.float64()), "facets": _TEXTS}
    | dict.fromkeys(["status", "reason", "detail", "linker", "linker_version"], _TEXT)
)
DIGEST_SCHEMA = pa.schema({"paper_id": _TEXT, "summary": _TEXT, "sentence_ids": _IDS, "facets": _TEXTS})


@dataclass(frozen=True, slots=True)
class _Format:
    schema: pa.Schema
    suffix: str

    def save(self, rows: Iterable[Row], file: Location) -> None:
        names = self.schema.names
        with file.open_for_writing() as stream:
            if self.suffix == ".jsonl":
                write_json_lines(rows, stream)
            elif self.suffix == ".csv":
                write_csv(names, ([_cell(row[name]) for name in names] for row in rows), stream)
            else:
                write_parquet(self.schema, rows, stream)


def _cell(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value or "")


class LinkOutput(JobOutput):
    def __init__(self, uri: str) -> None:
        formats = {suffix: _Format(LINK_SCHEMA, suffix) for suffix in (".jsonl", ".csv", ".parquet")}
        super().__init__(uri, "links", formats, PAPERS_A_PAGE)
        self.digests = (
            self._companion("digests.parquet")
            if self._is_folder
            else self.location.sibling(f"{PurePosixPath(self.location.name).stem}.digests{self.suffix}")
        )

    def publish_digests(self, rows: Iterable[Row]) -> None:
        draft = self.journal.folder / self.digests.name
        _Format(DIGEST_SCHEMA, self.suffix).save(rows, draft)
        draft.move_to(self.digests)
