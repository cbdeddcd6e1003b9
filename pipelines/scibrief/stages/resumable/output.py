"""Where a job's files lie, and which files at that place are ours to replace."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from pyarrow.fs import FileType

from scibrief.errors import UsageError
from scibrief.formats.inputs import InputFile
from scibrief.formats.storage import absolute_uri
from scibrief.stages.resumable.journal import PAGE_ROWS, Journal
from scibrief.stages.resumable.location import Location

SHARD_ROWS = 100_000

_SINGLE_FILES = (".jsonl", ".csv")
_NOT_WRITTEN = {".gz", ".html", ".json", ".ndjson", ".tsv", ".txt", ".xls", ".xlsx", ".xml", ".zip"}

Row = dict[str, Any]


class RowFormat(Protocol):
    def save(self, rows: Iterable[Row], file: Location) -> None: ...


class JobOutput:
    def __init__(
        self, uri: str, stem: str, formats: Mapping[str, RowFormat], page_rows: int = PAGE_ROWS
    ) -> None:
        """`formats` are by suffix, and `stem` starts the names of Parquet shards."""
        suffix = PurePosixPath(uri).suffix.lower()
        if uri in ("", "-") or suffix in _NOT_WRITTEN:
            raise UsageError(
                f"output {uri!r}: name a .jsonl file, a .csv file, or a folder for Parquet shards"
            )
        self.location = Location.of(uri)
        self._uri = absolute_uri(uri)
        self._is_folder = suffix not in _SINGLE_FILES
        self.suffix = ".parquet" if self._is_folder else suffix
        self._stem, self._format = stem, formats[self.suffix]
        self._folder = self.location if self._is_folder else self.location.sibling("")
        expected = FileType.Directory if self._is_folder else FileType.File
        if self.location.info().type not in (expected, FileType.NotFound):
            kind = "a folder; only .jsonl and .csv name a file" if self._is_folder else "a regular file"
            raise UsageError(f"output {uri}: exists, and is not {kind}")
        self.report = self._companion("report.json")
        self.lock = self._companion("scibrief-lock", hidden=True)
        self.journal = Journal(self._companion("scibrief-work", hidden=True), page_rows)

    def __str__(self) -> str:
        return str(self.location)

    def _companion(self, name: str, hidden: bool = False) -> Location:
        if self._is_folder:
            return self.location / f"_{name}"  # readers of Parquet folders pass over such names
        return self.location.sibling(f"{'.' if hidden else ''}{self.location.name}.{name}")

    def make_folder(self) -> None:
        self._folder.make_folder()

    @cached_property
    def log_file(self) -> Path:
        if self.location.is_local:
            return Path(self._companion("ray.log").path)
        descriptor, name = tempfile.mkstemp(prefix="scibrief-", suffix=".ray.log")
        os.close(descriptor)
        return Path(name)

    def files(self) -> list[Location]:
        """The files that hold records now."""
        if self._is_folder:
            shard = re.compile(rf"{self._stem}-\d{{5}}\.parquet")
            return [self.location / name for name in self.location.names() if shard.fullmatch(name)]
        return [self.location] if self.location.exists() else []

    def sizes(self) -> dict[str, int]:
        return {file.name: file.info().size for file in self.files()}

    def is_foreign_folder(self) -> bool:
        if not self._is_folder or self._has_been_used():
            return False
        return any(not name.startswith(("_", ".")) for name in self.location.names()) and not self.files()

    def _has_been_used(self) -> bool:
        return self.report.exists() or self.journal.read_plan() is not None

    def without_own_files(self, files: Sequence[InputFile], inputs: Sequence[str]) -> list[InputFile]:
        """Pass over our own earlier output where a folder or glob took it in; refuse any other overlap."""
        own = {_real(self._uri + file.path.removeprefix(self.location.path)) for file in self.files()}
        clashes = [file for file in files if _real(file.uri) in own] if own else []
        others = [file for file in files if file not in clashes]
        named = own.intersection(_real(absolute_uri(given)) for given in inputs)
        if clashes and (named or not others or not self._has_been_used()):
            raise UsageError(f"{clashes[0].name} is an input, and the output would replace it")
        return others

    def publish(self, rows: Iterable[Row]) -> None:
        """Write everything aside first, so that an earlier output stays whole until the last moment."""
        drafts = self.journal.folder / "output"
        drafts.make_folder()
        parts = _shards(self._stem, iter(rows)) if self._is_folder else [(self.location.name, rows)]
        names = []
        for name, part in parts:
            self._format.save(part, drafts / name)
            names.append(name)
        self.report.delete()
        for name in names:
            (drafts / name).move_to(self.location / name if self._is_folder else self.location)
        for file in self.files():
            if file.name not in names:
                file.delete()


def _shards(stem: str, rows: Iterator[Row]) -> Iterator[tuple[str, Iterable[Row]]]:
    yield f"{stem}-00000.parquet", islice(rows, SHARD_ROWS)
    for number, first in enumerate(rows, 1):
        yield f"{stem}-{number:05}.parquet", chain([first], islice(rows, SHARD_ROWS - 1))


def _real(uri: str) -> str:
    return uri if "://" in uri else os.path.realpath(uri)
