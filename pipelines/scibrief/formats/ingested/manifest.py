"""The layout of an ingested folder, and the manifest that says it is complete."""

import json

from pyarrow import fs

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.ingested.splits import Split, SplitSettings
from scibrief.formats.options import ReadOptions
from scibrief.formats.storage import resolve
from scibrief.settings import Settings

FORMAT = "scibrief-articles"
FORMAT_VERSION = 1

MANIFEST = "manifest.json"
# The underscore makes Spark, Arrow and our own globs pass over these.
UNFINISHED = "_UNFINISHED"
REJECTS = "_rejects.jsonl"
REPEATS = "_repeats.jsonl"
DELETIONS = "_deletions.xml"
# In a shard's metadata: which of the files that its articles came from were PubMed XML.
PUBMED_FILES = "scibrief-pubmed-files"

_MAX_MANIFEST_BYTES = 64_000_000


class Shard(Settings):
    path: str
    articles: int
    bytes: int


class IngestedFile(Settings):
    file: str
    bytes: int
    articles: int
    rejected: int


class Manifest(Settings):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    shard_mb: float
    read_options: ReadOptions
    split_rule: SplitSettings
    records: int
    articles: int
    without_abstract: int
    repeated: int
    rejected: int
    revised: int = 0
    deleted: int = 0
    has_deletions: bool = False
    reasons: dict[str, int]
    splits: dict[Split, int]
    inputs: list[IngestedFile]
    shards: list[Shard]


def newer_version_message(version: object) -> str:
    return f"has format version {version}, and this scibrief reads version {FORMAT_VERSION}; upgrade scibrief"


def read_manifest(folder: str) -> Manifest | None:
    """None if the folder has no manifest, or one that another program wrote."""
    uri = f"{folder}/{MANIFEST}"
    filesystem, path = resolve(uri)
    if filesystem.get_file_info(path).type != fs.FileType.File:
        return None
    with filesystem.open_input_file(path) as stream:
        text = stream.read(min(stream.size(), _MAX_MANIFEST_BYTES))
    if f'"{FORMAT}"'.encode() not in text:
        return None
    try:
        values = json.loads(text)
        if values["format_version"] > FORMAT_VERSION:
            raise ScibriefError(f"{uri}: {newer_version_message(values['format_version'])}")
        return Manifest.checked(values)
    except (UsageError, ValueError, KeyError, TypeError, RecursionError):
        raise ScibriefError(f"{uri}: is damaged; ingest again with --overwrite") from None
