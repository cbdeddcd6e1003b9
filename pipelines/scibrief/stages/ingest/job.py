"""Ingest: Ray's workers read, clean and split the records, and the driver packs them into shards.

One writer makes the shards' sizes exact and their content the same on every run, whatever the cluster.
"""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from scibrief.errors import ScibriefError
from scibrief.formats.ingested.manifest import MANIFEST, REJECTS, REPEATS, IngestedFile, Manifest
from scibrief.formats.ingested.shards import ShardWriter
from scibrief.formats.ingested.splits import SPLITS, SplitSettings
from scibrief.formats.inputs import InputFile, ReadOptions, expand_inputs, require_readable
from scibrief.formats.tables import table_to_records
from scibrief.records import Article
from scibrief.stages.cluster import ray_session
from scibrief.stages.ingest.folder import claimed, log_file, refuse_inputs_within, rewritten
from scibrief.stages.ingest.ledger import Ledger
from scibrief.stages.progress import Progress
from scibrief.stages.reading import read_dataset
from scibrief.stages.resumable.location import Location


def ingest(
    inputs: Sequence[str],
    output: str,
    *,
    options: ReadOptions,
    split_rule: SplitSettings,
    shard_mb: float,
    overwrite: bool = False,
    address: str | None = None,
) -> Manifest:
    refuse_inputs_within(output, inputs)
    files = expand_inputs(inputs, output=output)
    require_readable(files, options)
    folder = Location.of(output)
    try:
        with claimed(folder, overwrite), ray_session(address, log_file=log_file(folder)), rewritten(folder):
            manifest = _write(files, folder, options, split_rule, shard_mb)
            (folder / MANIFEST).write(f"{manifest.model_dump_json(indent=2)}\n".encode())
    except OSError as error:
        raise ScibriefError(f"{output}: cannot be written: {error}") from None
    return manifest


def _write(
    files: list[InputFile], folder: Location, options: ReadOptions, split_rule: SplitSettings, shard_mb: float
) -> Manifest:
    writers = {
        split: ShardWriter(folder.filesystem, folder.path, split, int(shard_mb * 1e6)) for split in SPLITS
    }
    with _created(folder / REJECTS) as rejects, Progress("Ingesting", None, "records") as progress:
        ledger = Ledger(rejects)
        for table in _split_tables(files, options, split_rule):
            articles = table.filter(pc.is_valid(table["split"]))
            ledger.add_articles(articles)
            ledger.add_rejects(table.filter(pc.is_null(table["split"])))
            for split, writer in writers.items():
                writer.write(articles.filter(pc.equal(articles["split"], split)))
            progress.advance(
                table.num_rows, f"file {table['file_index'][-1].as_py() + 1:,} of {len(files):,}"
            )
    shards_by_split = {split: writer.finish() for split, writer in writers.items()}
    shards = [shard for of_split in shards_by_split.values() for shard in of_split]
    with _created(folder / REPEATS) as report:
        repeated = ledger.write_repeats(folder, shards, report)
    return Manifest(
        shard_mb=shard_mb,
        read_options=options,
        split_rule=split_rule,
        records=ledger.articles_by_file.total() + ledger.reasons.total(),
        articles=ledger.articles_by_file.total(),
        without_abstract=ledger.without_abstract,
        repeated=repeated,
        rejected=ledger.reasons.total(),
        reasons=dict(ledger.reasons.most_common()),
        splits={split: sum(shard.articles for shard in shards_by_split[split]) for split in SPLITS},
        inputs=[
            IngestedFile(
                file=file.name,
                bytes=file.size,
                articles=ledger.articles_by_file[index],
                rejected=ledger.rejected_by_file[index],
            )
            for index, file in enumerate(files)
        ],
        shards=shards,
    )


def _created(file: Location) -> pa.NativeFile:
    return file.filesystem.open_output_stream(file.path, buffer_size=1 << 16)


def _split_tables(
    files: list[InputFile], options: ReadOptions, split_rule: SplitSettings
) -> Iterator[pa.Table]:
    dataset = read_dataset(files, options).map_batches(
        _with_split, fn_args=[split_rule], batch_size=None, batch_format="pyarrow"
    )
    dataset.context.execution_options.preserve_order = True
    return (
        table for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow") if table.num_rows
    )


def _with_split(table: pa.Table, split_rule: SplitSettings) -> pa.Table:
    """A broken record has no split."""
    records = table_to_records(table)
    splits = [split_rule.split_of(record) if isinstance(record, Article) else None for record in records]
    return table.append_column("split", pa.array(splits, pa.string()))
