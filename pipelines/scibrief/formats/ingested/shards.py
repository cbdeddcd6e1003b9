"""Writing one split's articles as Parquet shards of a given size."""

import json
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from scibrief.formats.ingested.manifest import FORMAT, FORMAT_VERSION, PUBMED_FILES, Shard
from scibrief.formats.ingested.splits import Split
from scibrief.formats.tables import ARTICLE_SCHEMA

SHARD_PATTERN = "part-*.parquet"

_MAX_GROUP_BYTES = 4_000_000


class ShardWriter:
    """Holds one row group in memory, however large the shards are."""

    def __init__(
        self,
        filesystem: fs.FileSystem,
        folder: str,
        split: Split,
        shard_bytes: int,
        pubmed_files: Sequence[str],
    ) -> None:
        metadata = {FORMAT: str(FORMAT_VERSION), PUBMED_FILES: json.dumps(pubmed_files)}
        self._schema = ARTICLE_SCHEMA.with_metadata(metadata)
        self._filesystem, self._folder, self._split = filesystem, folder, split
        self._shard_bytes = shard_bytes
        # Before compression, so that one group is a small step in a shard's size.
        self._group_bytes = max(min(_MAX_GROUP_BYTES, shard_bytes // 4), 1)
        self._waiting = self._schema.empty_table()
        self._open: tuple[pa.NativeFile, pq.ParquetWriter] | None = None
        self._articles = 0
        self._shards: list[Shard] = []

    def write(self, articles: pa.Table) -> None:
        self._waiting = pa.concat_tables([self._waiting, articles.select(self._schema.names)])
        while self._waiting.num_rows and self._waiting.nbytes >= self._group_bytes:
            rows = max(self._waiting.num_rows * self._group_bytes // self._waiting.nbytes, 1)
            self._write_group(self._waiting.slice(0, rows))
            self._waiting = self._waiting.slice(rows)

    def finish(self) -> list[Shard]:
        if self._waiting.num_rows:
            self._write_group(self._waiting)
        self._close_shard()
        return self._shards

    @property
    def _shard_name(self) -> str:
        return f"{self._split}/{SHARD_PATTERN.replace('*', f'{len(self._shards):05d}')}"

    def _write_group(self, group: pa.Table) -> None:
        if self._open is None:
            file = self._filesystem.open_output_stream(f"{self._folder}/{self._shard_name}")
            # Statistics of abstracts help no query, and would put two of them in the footer for each group.
            writer = pq.ParquetWriter(
                file,
                self._schema,
                compression="zstd",
                write_statistics=["id", "year"],
                write_page_checksum=True,
            )
            self._open = file, writer
        file, writer = self._open
        start = file.tell()
        writer.write_table(group)
        self._articles += group.num_rows
        next_group_bytes = file.tell() - start
        if file.tell() + next_group_bytes > self._shard_bytes:
            self._close_shard()

    def _close_shard(self) -> None:
        if self._open is None:
            return
        file, writer = self._open
        writer.close()
        self._shards.append(Shard(path=self._shard_name, articles=self._articles, bytes=file.tell()))
        file.close()
        self._open, self._articles = None, 0
