"""PubMed's revisions and deletions, applied across the files of a job.

A quick first pass notes where each PMID occurs. The real pass then streams, and leaves out what a later
record replaces or deletes. Records of other formats are never touched, whatever their ids.
"""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scibrief.formats.catalogues import parquet, pubmed
from scibrief.formats.detection import find_reader
from scibrief.formats.files.archives import readable, unpacked
from scibrief.formats.files.content import Content
from scibrief.formats.files.fetching import fetched_ahead
from scibrief.formats.files.listing import InputFile, natural_order
from scibrief.formats.options import ReadOptions
from scibrief.formats.problems import Unreadable

Numbers = NDArray[np.int64]
# For one input file: the positions to leave out, by the uri of the file or of a file within it.
Superseded = Mapping[str, Numbers]

_DELETION = 0  # in the place of a position
_ANY_VERSION = 0  # Shards do not keep it.


@dataclass(frozen=True, slots=True)
class Scan:
    """What one file, or one file within an archive, says of PMIDs."""

    input_uri: str
    uri: str
    name: str
    first_files: list[str]  # where its articles were first read from
    mentions: Numbers  # [count, 3]: PMID, version, position


def _no_numbers() -> Numbers:
    return np.empty(0, np.int64)


@dataclass(frozen=True, slots=True)
class Revisions:
    superseded: dict[str, dict[str, Numbers]] = field(default_factory=dict)  # by input uri
    revised: int = 0  # records that a later one replaces
    deleted: frozenset[str] = frozenset()  # the ids of articles that the input gives, and then deletes
    pubmed_files: list[str] = field(default_factory=list)
    live_pmids: Numbers = field(default_factory=_no_numbers)  # sorted
    deletions: dict[int, list[int]] = field(default_factory=dict)  # the versions of each PMID that ends so

    def superseded_in(self, file: InputFile) -> Superseded:
        return self.superseded.get(file.uri, {})

    def gives(self, pmid: str) -> bool:
        number = _as_number(pmid)
        place = int(np.searchsorted(self.live_pmids, number))
        return place < len(self.live_pmids) and bool(self.live_pmids[place] == number)

    def deletes(self, pmid: str) -> bool:
        return _as_number(pmid) in self.deletions


def find_revisions(files: Iterable[InputFile], options: ReadOptions) -> Revisions:
    return settle(scan_all(files, options))


def scan_all(files: Iterable[InputFile], options: ReadOptions) -> list[Scan]:
    return [found for file in fetched_ahead(files) for found in scan(file, options)]


def scan(file: InputFile, options: ReadOptions) -> list[Scan]:
    scans = []
    for content in unpacked(Content(file, options)):
        if not isinstance(content, Content):
            continue
        numbers = array("q")
        first_files: dict[str, None] = {}
        with suppress(Unreadable), readable():  # The real pass meets the same damage, and reports it.
            for mention, first_file in _mentions(content):
                numbers.extend(mention)
                first_files[first_file] = None
        if numbers:
            mentions = np.frombuffer(numbers, np.int64).reshape(-1, 3)
            scans.append(Scan(file.uri, content.file.uri, content.file.name, list(first_files), mentions))
    # A tar archive holds its files in any order.
    return sorted(scans, key=lambda found: natural_order(found.name))


def _mentions(content: Content) -> Iterator[tuple[tuple[int, int, int], str]]:
    reader = find_reader(content)
    if reader is pubmed:
        for pmid, version, position in pubmed.mentions(content):
            yield (pmid, version, position or _DELETION), content.file.name
    elif reader is parquet:
        for position, article_id, first_file in parquet.pubmed_rows(content):
            if (pmid := _as_number(article_id)) >= 0:
                yield (pmid, _ANY_VERSION, position), first_file


def settle(scans: list[Scan]) -> Revisions:
    """The scans come in the order of the input."""
    if not scans:
        return Revisions()
    pmids, versions, positions = np.concatenate([found.mentions for found in scans]).T
    is_live = positions != _DELETION
    deleted, deletions = set(), {}
    for history in _histories(pmids, is_live):
        versions_given: dict[int, int] = {}
        for index in history:
            versions_given.pop(_ANY_VERSION, None)
            if is_live[index]:
                versions_given[versions[index]] = index
            else:
                versions_given.pop(versions[index], None)
        if not versions_given:
            pmid, deleting = int(pmids[history[0]]), history[~is_live[history]]
            deletions[pmid] = sorted(set(versions[deleting].tolist()))
            if len(deleting) < len(history):
                deleted.add(str(pmid))
        is_live[history] = history == versions_given.get(max(versions_given, default=0), -1)
    is_dropped = ~is_live & (positions != _DELETION)
    superseded: dict[str, dict[str, Numbers]] = {}
    ends = pairwise(np.cumsum([0, *(len(found.mentions) for found in scans)]))
    for found, (start, end) in zip(scans, ends, strict=True):
        if is_dropped[start:end].any():
            superseded.setdefault(found.input_uri, {})[found.uri] = positions[start:end][
                is_dropped[start:end]
            ]
    pubmed_files = list(dict.fromkeys(name for found in scans for name in found.first_files))
    revised = int(is_dropped.sum()) - len(deleted)
    return Revisions(
        superseded, revised, frozenset(deleted), pubmed_files, np.sort(pmids[is_live]), deletions
    )


def _histories(pmids: Numbers, is_given: NDArray[np.bool_]) -> Iterator[Numbers]:
    """The indexes of each PMID's mentions, in order, except for the many that are simply given once."""
    order = np.argsort(pmids, kind="stable")
    _, starts, counts = np.unique(pmids[order], return_index=True, return_counts=True)
    eventful = (counts > 1) | ~is_given[order[starts]]
    return (
        order[start : start + count] for start, count in zip(starts[eventful], counts[eventful], strict=True)
    )


def _as_number(pmid: str) -> int:
    return int(pmid) if pmid.isascii() and pmid.isdigit() and len(pmid) <= 18 else -1
