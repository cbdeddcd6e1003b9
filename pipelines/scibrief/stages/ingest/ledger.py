"""The account of an ingest: what was counted, what was rejected, and what came more than once."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from scibrief.formats.ingested.manifest import Shard
from scibrief.formats.tables import table_to_records
from scibrief.identity import record_key
from scibrief.records import BrokenRecord
from scibrief.stages.resumable.location import Location


class Ledger:
    """Keeps 16 bytes an article, and nothing else that grows with their number."""

    def __init__(self, rejects: pa.NativeFile) -> None:
        self.articles_by_file: Counter[int] = Counter()
        self.rejected_by_file: Counter[int] = Counter()
        self.reasons: Counter[str] = Counter()
        self.without_abstract = 0
        self._rejects = rejects
        self._hashes = [np.empty(0, np.int64)]

    def add_articles(self, articles: pa.Table) -> None:
        self.articles_by_file.update(articles["file_index"].to_pylist())
        self.without_abstract += pc.sum(pc.equal(articles["abstract"], ""), min_count=0).as_py()
        names = (name for row in articles.select(["id", "doi"]).to_pylist() for name in _names(row))
        self._hashes.append(np.fromiter(map(hash, names), np.int64))

    def add_rejects(self, rejects: pa.Table) -> None:
        self.rejected_by_file.update(rejects["file_index"].to_pylist())
        for record in table_to_records(rejects):
            assert isinstance(record, BrokenRecord)
            self.reasons[record.reason] += 1
            self._rejects.write(_json_line(asdict(record)))

    def write_repeats(self, folder: Location, shards: Sequence[Shard], report: pa.NativeFile) -> int:
        """Lists each article whose id or DOI another one has too, beside that other. Returns their number."""
        hashes, counts = np.unique(np.concatenate(self._hashes), return_counts=True)
        suspects = set(hashes[counts > 1].tolist())
        first_sources: dict[str, dict[str, object]] = {}
        repeats = 0
        for row in _identities(folder, shards if suspects else []):
            source = {"file": row["source_file"], "position": row["source_position"]}
            firsts = [
                first_sources.setdefault(name, source) for name in _names(row) if hash(name) in suspects
            ]
            if first := next((first for first in firsts if first is not source), None):
                report.write(
                    _json_line({"id": row["id"], "doi": row["doi"], "source": source, "repeats": first})
                )
                repeats += 1
        return repeats


def _names(row: dict[str, Any]) -> list[str]:
    return list(dict.fromkeys([row["id"], record_key(row["id"], row["doi"])]))


def _identities(folder: Location, shards: Sequence[Shard]) -> Iterator[dict[str, Any]]:
    for shard in shards:
        with pq.ParquetFile((folder / shard.path).path, filesystem=folder.filesystem) as table:
            for batch in table.iter_batches(4096, columns=["id", "doi", "source_file", "source_position"]):
                yield from batch.to_pylist()


def _json_line(values: dict[str, Any]) -> bytes:
    return f"{json.dumps(values, ensure_ascii=False)}\n".encode()
