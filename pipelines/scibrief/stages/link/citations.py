"""From full texts to papers with their citances.

Ray's workers read the texts, and a join on Ray Data pairs references with papers. The driver then hands
each citing sentence to the paper that it cites, by way of a temporary database, so its memory stays flat.
"""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import ray.data
from pydantic import TypeAdapter

from scibrief.errors import ScibriefError
from scibrief.formats.fulltext.reading import read_full_texts
from scibrief.formats.fulltext.records import FullText, Work
from scibrief.formats.inputs import InputFile, ReadOptions
from scibrief.identity import record_key
from scibrief.linkage.citations.matching import Candidate, choose, paper_keys, reference_keys, strength
from scibrief.records import BrokenRecord, Citance, Paper
from scibrief.stages.datasource import dataset_of
from scibrief.stages.progress import Progress
from scibrief.stages.reading import NumberedFiles, fetched_group, file_groups

COUNTS = (
    *("full_texts", "cited_papers", "citances", "markers", "unresolved_markers"),
    *("references", "by_doi", "by_title", "ambiguous", "not_in_input"),
)

_TEXTS_A_TABLE = 32
_TEXTS_A_PARTITION = 5000
# `order` sorts as the input does. `content` is a FullText, or a BrokenRecord where there is no `key`.
_TEXTS = pa.schema({"order": pa.int64(), "key": pa.string(), "content": pa.large_binary()})
_PAPER_KEYS = pa.schema(
    {"join_key": pa.string(), "cited": pa.int64(), "cited_key": pa.string(), "paper": pa.binary()}
)
_REFERENCE_KEYS = pa.schema(
    {"join_key": pa.string(), "citing": pa.int64(), "citing_key": pa.string()}
    | {"number": pa.int64(), "reference": pa.binary()}
)
_MATCHES = pa.schema(
    dict.fromkeys(["citing", "number", "strength", "cited"], pa.int64()) | {"cited_key": pa.string()}
)
_FULL_TEXT, _BROKEN, _WORK = TypeAdapter(FullText), TypeAdapter(BrokenRecord), TypeAdapter(Work)


def require_full_texts(files: Sequence[InputFile], options: ReadOptions) -> None:
    """Raises if there is no full text to read, so that a job with nothing to do never starts."""
    first = None
    for record in (record for file in files for record in read_full_texts(file, options)):
        if isinstance(record, FullText):
            return
        first = first or record
    cause = f"{first.source}: {first.detail}" if first else f"{files[0].name}: holds no papers"
    raise ScibriefError(f"{cause}. No paper of the input can be read")


def cited_papers(
    files: Sequence[InputFile], options: ReadOptions, counts: Counter[str]
) -> Iterator[Paper | BrokenRecord]:
    """Each paper that another one cites, and each broken record, in input order. Needs a running Ray."""
    tasks = [partial(_read_texts, group, options) for group in file_groups(files)]
    # An empty name gives a temporary file that is gone with the process.
    with closing(sqlite3.connect("")) as database, Progress("Resolving", None, "full texts") as progress:
        texts = dataset_of(tasks).materialize()
        database.executescript(
            """CREATE TABLE texts (place INTEGER PRIMARY KEY, key, content);
            CREATE TABLE matches (citing, number, strength, cited, key, UNIQUE (citing, number, cited));
            CREATE TABLE citances (cited, id, text, citing_id, UNIQUE (cited, id));"""
        )
        database.executemany("INSERT INTO texts VALUES (?, ?, ?)", _rows(texts))
        database.executemany("INSERT OR IGNORE INTO matches VALUES (?, ?, ?, ?, ?)", _rows(_joined(texts)))
        seen = "SELECT place, content FROM texts WHERE key IS NOT NULL ORDER BY place"
        for place, content in database.execute(seen):
            _hand_out(place, _FULL_TEXT.validate_json(content), database, counts)
            progress.advance()
        yield from _with_citances(database, counts)


def _read_texts(group: NumberedFiles, options: ReadOptions) -> Iterator[pa.Table]:
    rows = (
        {"order": index << 32 | position, **_packed(record)}
        for index, file in fetched_group(group)
        for position, record in enumerate(read_full_texts(file, options))
    )
    yield _TEXTS.empty_table()
    while page := list(islice(rows, _TEXTS_A_TABLE)):
        yield pa.Table.from_pylist(page, _TEXTS)


def _packed(record: FullText | BrokenRecord) -> dict[str, Any]:
    if isinstance(record, BrokenRecord):
        return {"key": None, "content": _BROKEN.dump_json(record)}
    return {"key": record_key(record.paper.id, record.paper.doi), "content": _FULL_TEXT.dump_json(record)}


def _joined(texts: ray.data.Dataset) -> ray.data.Dataset:
    per_block: dict[str, Any] = {"batch_size": None, "batch_format": "pyarrow"}
    references = texts.map_batches(_reference_keys, **per_block)
    papers = texts.map_batches(_paper_keys, **per_block)
    partitions = max(math.ceil(texts.count() / _TEXTS_A_PARTITION), 1)
    return references.join(papers, "inner", partitions, on=("join_key",)).map_batches(_judged, **per_block)


def _full_texts(table: pa.Table) -> Iterator[tuple[int, str, FullText]]:
    for row in table.to_pylist():
        if row["key"] is not None:
            yield row["order"], row["key"], _FULL_TEXT.validate_json(row["content"])


def _paper_keys(table: pa.Table) -> pa.Table:
    rows = [
        (join_key, order, key, _WORK.dump_json(text.work))
        for order, key, text in _full_texts(table)
        for join_key in paper_keys(text.work)
    ]
    return _table(rows, _PAPER_KEYS)


def _reference_keys(table: pa.Table) -> pa.Table:
    rows = []
    for order, key, text in _full_texts(table):
        for number, reference in enumerate(text.references):
            work = _WORK.dump_json(reference.work)
            rows += [(join_key, order, key, number, work) for join_key in reference_keys(reference.work)]
    return _table(rows, _REFERENCE_KEYS)


def _judged(pairs: pa.Table) -> pa.Table:
    # A pair comes once for each key that it shares.
    distinct = {(pair["citing"], pair["number"], pair["cited"]): pair for pair in pairs.to_pylist()}
    rows = [
        (citing, number, found, cited, pair["cited_key"])
        for (citing, number, cited), pair in distinct.items()
        if pair["citing_key"] != pair["cited_key"]
        and (found := strength(_WORK.validate_json(pair["reference"]), _WORK.validate_json(pair["paper"])))
    ]
    return _table(rows, _MATCHES)


def _table(rows: Sequence[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def _rows(dataset: ray.data.Dataset) -> Iterator[tuple[Any, ...]]:
    for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
        yield from zip(*(column.to_pylist() for column in table.columns), strict=True)


def _hand_out(place: int, text: FullText, database: sqlite3.Connection, counts: Counter[str]) -> None:
    counts.update(full_texts=1, references=len(text.references))
    counts.update(markers=text.markers, unresolved_markers=text.unresolved_markers)
    candidates: dict[int, list[Candidate]] = defaultdict(list)
    query = "SELECT number, strength, cited, key FROM matches WHERE citing = ?"
    for number, *candidate in database.execute(query, [place]):
        candidates[number].append(Candidate(*candidate))
    citing: list[tuple[int, int]] = []
    for number, reference in enumerate(text.references):
        choice = choose(candidates[number])
        counts[choice.outcome] += 1
        if choice.paper is not None:
            citing += [(sentence_id, choice.paper) for sentence_id in reference.sentence_ids]
    paper = text.paper
    database.executemany(
        "INSERT OR IGNORE INTO citances VALUES (?, ?, ?, ?)",
        [(cited, f"{paper.id}#{id}", paper.sentences[id].text, paper.id) for id, cited in sorted(citing)],
    )


def _with_citances(database: sqlite3.Connection, counts: Counter[str]) -> Iterator[Paper | BrokenRecord]:
    wanted = "SELECT * FROM texts WHERE key IS NULL OR place IN (SELECT cited FROM citances) ORDER BY place"
    for place, key, content in database.execute(wanted):
        if key is None:
            yield _BROKEN.validate_json(content)
            continue
        rows = database.execute(
            "SELECT id, text, citing_id FROM citances WHERE cited = ? ORDER BY rowid", [place]
        )
        citances = [Citance(id=id, text=text, citing_paper_id=citing_id) for id, text, citing_id in rows]
        counts.update(cited_papers=1, citances=len(citances))
        yield replace(_FULL_TEXT.validate_json(content).paper, citances=citances)
