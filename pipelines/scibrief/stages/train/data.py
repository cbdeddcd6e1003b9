"""From the config's sources to tokenized pairs in Ray's object store."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import ray.data

from scibrief.errors import ScibriefError
from scibrief.formats.files.fetching import fetched_ahead
from scibrief.formats.ingested.splits import Split
from scibrief.formats.inputs import InputFile, expand_inputs, read_records, require_readable
from scibrief.formats.revisions import find_revisions
from scibrief.formats.tables import table_to_records
from scibrief.metrics.corpus.copying import theta
from scibrief.records import Article, BrokenRecord
from scibrief.stages.reading import ingested_splits, read_dataset
from scibrief.training.batches import PAIR_INDEX
from scibrief.training.config import DataSource, TrainConfig
from scibrief.training.config_file import locate_input
from scibrief.training.corpus import Corpus, index_row
from scibrief.training.task import Example, TrainingTask

# Loading a tokenizer in one more process takes about as long as tokenizing this much.
_BYTES_A_PROCESS = 8_000_000
# Large, because a shard is cut from the whole corpus, and every task costs a round trip.
_ROWS_A_FETCH_TASK = 50_000
_INDEX_COLUMNS = ("key", "source_length", "target_length")

# A row is a pair, or a record that gave none. `outcome` is a split, "overlapping", "empty" or "unreadable".
_ROWS = pa.schema(
    [
        ("outcome", pa.string()),
        ("problem", pa.string()),
        ("key", pa.int64()),
        ("source_length", pa.int32()),
        ("target_length", pa.int32()),
        ("source_ids", pa.list_(pa.int32())),
        ("target_ids", pa.list_(pa.int32())),
        ("texts", pa.list_(pa.string())),
    ]
)


@dataclass(frozen=True)
class SourceFiles:
    source: DataSource
    files: list[InputFile]
    # For each file that `ingest` wrote, the split that it gave it.
    ingested_splits: list[Split | None]

    def split_of(self, article: Article, file_index: int) -> Split:
        return self.ingested_splits[file_index] or self.source.split_of(article)


@dataclass(frozen=True)
class PreparedData:
    corpus: Corpus
    pairs: ray.data.Dataset
    # Of pairs for "train", "validation" and "overlapping"; of records for "test", "empty" and "unreadable".
    counts: Counter[str]
    first_problem: str | None


def list_sources(config: TrainConfig) -> list[SourceFiles]:
    """A file that several sources name belongs to the first, so that its test split stays unseen."""
    sources = []
    seen: set[str] = set()
    for source in config.data:
        files = [file for file in expand_inputs([*map(locate_input, source.inputs)]) if file.uri not in seen]
        if files:
            require_readable(files, source.read)
            seen.update(file.uri for file in files)
            sources.append(SourceFiles(source, files, ingested_splits(files)))
    return sources


def training_articles(sources: Sequence[SourceFiles]) -> Iterator[Article]:
    for source in sources:
        revisions = find_revisions(source.files, source.source.read)
        for file_index, file in enumerate(fetched_ahead(source.files)):
            for record in read_records(file, source.source.read, revisions.superseded_in(file)):
                if isinstance(record, Article) and source.split_of(record, file_index) == "train":
                    yield record


def prepare_data(sources: Sequence[SourceFiles], task: TrainingTask, config: TrainConfig) -> PreparedData:
    """Tokenize once. The pairs stay in the object store, and only their index comes to this process."""
    # One source after the other, so that each finds the last one's processes warm.
    limit = config.model.overlap_limit
    first, *others = (_tokenized(source, task, limit).materialize() for source in sources)
    pairs = first.union(*others).materialize() if others else first
    parts = list(_blocks(pairs.select_columns(["outcome", "problem", *_INDEX_COLUMNS])))
    index = pa.concat_tables(parts) if parts else _ROWS.empty_table()
    counts = Counter({row["values"]: row["counts"] for row in pc.value_counts(index["outcome"]).to_pylist()})
    first_problem = pc.min(index["problem"]).as_py()
    if not counts["train"] and counts["overlapping"]:
        raise ScibriefError(
            f"no pair to train on: model.overlap_limit {limit:g} drops all {counts['overlapping']:,}"
        )
    if not counts["train"]:
        held_out = counts["validation"] + counts["test"]
        raise ScibriefError(
            f"no pair to train on: {counts['empty']:,} records lack an abstract or a summary, "
            f"{counts['unreadable']:,} are unreadable, and {held_out:,} are held out"
        )
    corpus = Corpus.of(
        _index_of(index, "train"), _index_of(index, "validation"), config.validation.max_examples
    )
    if config.engine.max_restarts:
        # Blocks lost with a node could never be made again: the restarted workers hold all the CPUs.
        # So they move to this node, which the run cannot outlive anyway.
        pairs = ray.data.from_arrow(list(_blocks(pairs)))
    return PreparedData(corpus, pairs, counts, first_problem)


def fetch_shard(pairs: ray.data.Dataset, keys: Sequence[int]) -> dict[int, Example]:
    """A worker's shard. Its tasks reserve no CPU: the workers may hold them all, and are waiting."""
    wanted = pa.array(keys, pa.int64())
    shard = pairs.map_batches(
        lambda block: block.filter(pc.is_in(block["key"], wanted)),
        batch_size=_ROWS_A_FETCH_TASK,
        batch_format="pyarrow",
        num_cpus=0,
        compute=ray.data.TaskPoolStrategy(size=1),
    )
    return {
        row["key"]: Example(row["source_ids"], row["target_ids"], row["texts"])
        for block in _blocks(shard)
        for row in block.to_pylist()
    }


def _blocks(dataset: ray.data.Dataset) -> Iterator[pa.Table]:
    return (block for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow") if len(block))


def _tokenized(source: SourceFiles, task: TrainingTask, overlap_limit: float | None) -> ray.data.Dataset:
    processes = math.ceil(max(1, sum(file.size for file in source.files)) / _BYTES_A_PROCESS)
    return (
        read_dataset(source.files, source.source.read)
        .materialize()  # else one task would both read and tokenize the whole of a large file
        .map_batches(
            _tokenize,
            fn_args=(source, task, overlap_limit),
            batch_size=None,
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=processes),
        )
    )


def _tokenize(
    table: pa.Table, source: SourceFiles, task: TrainingTask, overlap_limit: float | None
) -> pa.Table:
    rows: list[dict[str, object]] = []
    for record, file_index in zip(table_to_records(table), table["file_index"].to_pylist(), strict=True):
        if isinstance(record, BrokenRecord):
            rows.append({"outcome": "unreadable", "problem": f"{record.source}: {record.detail}"})
        elif (split := source.split_of(record, file_index)) == "test":
            rows.append({"outcome": split})
        else:
            rows += _pair_rows(record, split, task, overlap_limit if split == "train" else None)
    return pa.Table.from_pylist(rows, _ROWS)


def _pair_rows(
    article: Article, split: Split, task: TrainingTask, overlap_limit: float | None
) -> list[dict[str, object]]:
    summaries = article.reference_summaries
    kept = [text for text in summaries if not overlap_limit or theta(article.abstract, text) < overlap_limit]
    rows: list[dict[str, object]] = [
        {"outcome": split, **dict(zip(_INDEX_COLUMNS, index_row(pair), strict=True))}
        | {"source_ids": pair.source_ids, "target_ids": pair.target_ids, "texts": pair.texts}
        for pair in task.encode(replace(article, reference_summaries=tuple(kept)))
    ]
    rows += [{"outcome": "overlapping"}] * (len(summaries) - len(kept))
    return rows or [{"outcome": "empty"}]


def _index_of(rows: pa.Table, split: Split) -> np.ndarray:
    rows = rows.filter(pc.field("outcome") == split)
    index = np.empty(len(rows), PAIR_INDEX)
    for name in _INDEX_COLUMNS:
        index[name] = rows[name].to_numpy()
    return index
