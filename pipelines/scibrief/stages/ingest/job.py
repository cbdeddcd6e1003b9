"""Ingest: Ray's workers read and clean the records, and the driver splits them and packs them into shards.

One writer makes the shards' sizes exact and their content the same on every run, whatever the cluster.
A single file or a small input is read by the driver too, and starts no Ray.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc

from scibrief.errors import ScibriefError
from scibrief.formats.catalogues.pubmed import deletions_xml
from scibrief.formats.ingested.manifest import DELETIONS, MANIFEST, REJECTS, REPEATS, IngestedFile, Manifest
from scibrief.formats.ingested.shards import ShardWriter
from scibrief.formats.ingested.splits import SPLITS, SplitSettings
from scibrief.formats.inputs import InputFile, ReadOptions, expand_inputs, require_readable
from scibrief.formats.revisions import Revisions
from scibrief.identity import record_key
from scibrief.stages.ingest.folder import claimed, log_file, refuse_inputs_within, rewritten
from scibrief.stages.ingest.ledger import Ledger
from scibrief.stages.progress import Progress
from scibrief.stages.reading import read_revisions, tables_in_order, worth_reading_in_parallel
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
        with claimed(folder, overwrite), _ray_if_needed(files, inputs, folder, address), rewritten(folder):
            manifest = _write(files, folder, options, split_rule, shard_mb)
            (folder / MANIFEST).write(f"{manifest.model_dump_json(indent=2)}\n".encode())
    except OSError as error:
        raise ScibriefError(f"{output}: cannot be written: {error}") from None
    return manifest


@contextmanager
def _ray_if_needed(
    files: list[InputFile], inputs: Sequence[str], folder: Location, address: str | None
) -> Iterator[None]:
    """A cluster that is named is joined in any case, so that a wrong address shows on a small trial."""
    if not (worth_reading_in_parallel(files) or address or os.environ.get("RAY_ADDRESS")):
        yield
        return
    from scibrief.stages.cluster import ray_session
    from scibrief.stages.sharing import warn_of_local_paths

    with ray_session(address, log_file=log_file(folder)):
        warn_of_local_paths(str(folder), inputs)
        yield


def _write(
    files: list[InputFile], folder: Location, options: ReadOptions, split_rule: SplitSettings, shard_mb: float
) -> Manifest:
    revisions = read_revisions(files, options)
    writers = {
        split: ShardWriter(folder.filesystem, folder.path, split, int(shard_mb * 1e6), revisions.pubmed_files)
        for split in SPLITS
    }
    with _created(folder / REJECTS) as rejects, Progress("Ingesting", None, "records") as progress:
        ledger = Ledger(rejects)
        for table in tables_in_order(files, options, revisions):
            articles = _with_split(table.filter(pc.is_null(table["reason"])), split_rule)
            ledger.add_articles(articles)
            ledger.add_rejects(table.filter(pc.is_valid(table["reason"])))
            for split, writer in writers.items():
                writer.write(articles.filter(pc.equal(articles["split"], split)))
            progress.advance(
                table.num_rows, f"file {table['file_index'][-1].as_py() + 1:,} of {len(files):,}"
            )
    shards_by_split = {split: writer.finish() for split, writer in writers.items()}
    shards = [shard for of_split in shards_by_split.values() for shard in of_split]
    with _created(folder / REPEATS) as report:
        repeated = ledger.write_repeats(folder, shards, report)
    if revisions.deletions:
        _write_deletions(revisions, folder)
    return Manifest(
        shard_mb=shard_mb,
        read_options=options,
        split_rule=split_rule,
        records=ledger.articles_by_file.total() + ledger.reasons.total(),
        articles=ledger.articles_by_file.total(),
        without_abstract=ledger.without_abstract,
        repeated=repeated,
        rejected=ledger.reasons.total(),
        revised=revisions.revised,
        deleted=len(revisions.deleted),
        has_deletions=bool(revisions.deletions),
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


def _with_split(articles: pa.Table, split_rule: SplitSettings) -> pa.Table:
    keys = map(record_key, articles["id"].to_pylist(), articles["doi"].to_pylist())
    return articles.append_column("split", pa.array(map(split_rule.split_of_key, keys), pa.string()))


def _write_deletions(revisions: Revisions, folder: Location) -> None:
    """So that the folder, given to --update, still deletes what its inputs deleted."""
    deleted = ((pmid, version) for pmid, versions in revisions.deletions.items() for version in versions)
    with _created(folder / DELETIONS) as file:
        file.writelines(deletions_xml(deleted))
