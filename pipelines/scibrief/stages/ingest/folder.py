"""Claiming the output folder. Only what an ingest wrote is ever removed."""

import fnmatch
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.ingested.manifest import DELETIONS, FORMAT, MANIFEST, REJECTS, REPEATS, UNFINISHED
from scibrief.formats.ingested.shards import SHARD_PATTERN
from scibrief.formats.ingested.splits import SPLITS
from scibrief.formats.storage import absolute_uri
from scibrief.stages.resumable.location import Location
from scibrief.stages.resumable.lock import exclusive

_LOCK = "_lock"
_RAY_LOG = "_ray.log"


def refuse_inputs_within(output: str, inputs: Sequence[str]) -> None:
    for given in inputs:
        if _real_path(given).is_relative_to(_real_path(output)):
            raise UsageError(f"{given}: an input cannot lie in the output folder {output}")


def _real_path(uri: str) -> Path:
    uri = absolute_uri(uri)
    return Path(uri).resolve() if uri.startswith("/") else Path(uri)


@contextmanager
def claimed(folder: Location, overwrite: bool) -> Iterator[None]:
    folder.make_folder()
    with exclusive(folder / _LOCK, str(folder)):
        _refuse_to_destroy(folder, overwrite)
        yield


@contextmanager
def rewritten(folder: Location) -> Iterator[None]:
    """The folder is marked as unfinished until the block ends well, so that nothing reads half of it."""
    (folder / UNFINISHED).write(b"Run the same `scibrief ingest` again.\n")
    for name in (MANIFEST, REJECTS, REPEATS, DELETIONS):
        (folder / name).delete()
    for split in SPLITS:
        for name in fnmatch.filter((folder / split).names(), SHARD_PATTERN):
            (folder / split / name).delete()
        (folder / split).make_folder()
    yield
    (folder / UNFINISHED).delete()


def log_file(folder: Location) -> Path:
    """An object cannot be appended to, so the log of an ingest into a bucket stays on this machine."""
    return Path(folder.path if folder.is_local else tempfile.mkdtemp(prefix="scibrief-"), _RAY_LOG)


def _refuse_to_destroy(folder: Location, overwrite: bool) -> None:
    names = [name for name in folder.names() if name not in (_LOCK, _RAY_LOG) and not name.startswith(".")]
    if not names or UNFINISHED in names:
        return
    if f'"{FORMAT}"'.encode() not in ((folder / MANIFEST).read() or b""):
        raise ScibriefError(f"{folder}: holds files that ingest did not write; choose a new or empty folder")
    if not overwrite:
        raise ScibriefError(f"{folder}: holds a finished ingest; pass --overwrite to replace it")
