"""From the files, folders and globs that a user names to the files that hold records."""

import fnmatch
import logging
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pyarrow import fs

from scibrief.errors import ScibriefError, UsageError
from scibrief.formats.ingested.manifest import DELETIONS, MANIFEST, UNFINISHED, read_manifest
from scibrief.formats.ingested.splits import SPLITS
from scibrief.formats.storage import absolute_uri, resolve

log = logging.getLogger(__name__)

_WILDCARD = re.compile(r"[*?\[]")
# Hidden files, the markers and lock files of Spark and Office, what describes the data beside it, and
# the figures and schemas that come with full texts.
_NO_RECORDS = re.compile(
    r"[._].*|~\$.*|.*(?:~|\.(?:md|md5|sha1|sha256|crc|log|report\.json))|thumbs\.db|desktop\.ini"
    r"|.*\.(?:jpe?g|png|gif|tiff?|eps|svg|mp[34]|avi|mov|dtd|ent|xsd|xslt?|css)"
    r"|(?:readme|licen[cs]e|notice|copying|changelog|manifest|(?:md5|sha\d+)sums)(?:\.\w+)?",
    re.IGNORECASE | re.DOTALL,
)
_FULL_TEXT_ENDINGS = (".xml", ".nxml", ".tei.xml", ".grobid.tei.xml")


@dataclass(frozen=True, slots=True)
class InputFile:
    uri: str  # absolute, for opening it from any worker
    name: str  # as the user would write it, for sources and messages
    size: int
    modified_ns: int
    fetched: bytes | None = field(default=None, compare=False, repr=False)  # the bytes as stored


def expand_inputs(inputs: Sequence[str], *, output: str | None = None) -> list[InputFile]:
    """The inputs' files, each once: in the order given, and by name within a folder or a glob.

    A job's own `output` is passed over, so that it can lie in an input folder.
    """
    files: dict[str, InputFile] = {}
    for given in map(str, inputs):
        for file in _expand(given, output):
            files.setdefault(file.uri, file)
    return list(files.values())


def holds_no_records(name: str) -> bool:
    return bool(_NO_RECORDS.fullmatch(name))


def _expand(given: str, output: str | None) -> list[InputFile]:
    if not given:
        raise UsageError("an input's name is empty")
    walk = _Walk(given, output)
    try:
        found = list(walk.files())
    except OSError as error:
        raise ScibriefError(f"{given}: cannot be listed: {error}") from None
    except UnicodeError:
        raise ScibriefError(f"{given!a}: a file name is not valid UTF-8; rename it") from None
    if walk.skipped:
        more = f" and {len(walk.skipped) - 5} more" if len(walk.skipped) > 5 else ""
        log.warning("skipped as not records: %s%s", ", ".join(map(repr, [*walk.skipped][:5])), more)
    if not found:
        raise UsageError(f"{given}: holds no file to read")
    return found


class _Walk:
    """The search under one input."""

    def __init__(self, given: str, output: str | None) -> None:
        self.given = given
        self.output = output and absolute_uri(output)
        self.skipped: dict[str, None] = {}
        self.searched: set[str] = set()
        self.filesystem, path = resolve(given)
        self.scheme = absolute_uri(given).removesuffix(path)
        self.root_name, self.root = given.rstrip("/") or "/", path

    def files(self) -> Iterator[InputFile]:
        info = self.filesystem.get_file_info(self.root)
        if info.type == fs.FileType.File:
            yield self._input_file(info)
        elif info.type == fs.FileType.Directory:
            yield from self._folder(self.root)
        elif info.type == fs.FileType.Unknown:
            raise UsageError(f"{self.given}: is a pipe or a device; save it as a file first")
        elif _WILDCARD.search(self.given):
            yield from self._glob()
        else:
            raise UsageError(f"{self.given}: no such file or folder")

    def _glob(self) -> Iterator[InputFile]:
        pattern: list[str] = []
        while _WILDCARD.search(self.root_name) and not self._is_folder(self.root):
            self.root_name, part = posixpath.split(self.root_name)
            self.root = posixpath.dirname(self.root)
            pattern.insert(0, part)
        matches = {info.path: info for info in self._matches(self.root, pattern)}
        if not matches:
            raise UsageError(f"{self.given}: matches no file")
        for parent, name in {posixpath.split(posixpath.dirname(path)) for path in matches}:
            if name in SPLITS:
                self._refuse_unfinished(parent)
        for path in sorted(matches, key=natural_order):
            yield from self._entry(matches[path])

    def _matches(self, folder: str, pattern: list[str]) -> Iterator[fs.FileInfo]:
        part, rest = pattern[0], pattern[1:]
        if part == "**" and rest:
            yield from self._matches(folder, rest)
        for info in self._children(folder):
            if not fnmatch.fnmatchcase(info.base_name, part):
                continue
            if not rest:
                yield info
            elif info.type == fs.FileType.Directory and not self._passes_over(info):
                if part == "**" and not self.scheme and Path(info.path).is_symlink():
                    continue  # As in the shell, since links can go in circles.
                yield from self._matches(info.path, pattern if part == "**" else rest)

    def _entry(self, info: fs.FileInfo) -> Iterator[InputFile]:
        if self._passes_over(info):
            return
        if info.type == fs.FileType.Directory:
            yield from self._folder(info.path)
        else:
            yield self._input_file(info)

    def _passes_over(self, info: fs.FileInfo) -> bool:
        if self.scheme + info.path == self.output:
            return True
        ordinary = info.type in (fs.FileType.File, fs.FileType.Directory)
        if ordinary and not holds_no_records(info.base_name) and not self._is_print_of_xml(info.path):
            return False
        self.skipped[self._name(info.path)] = None
        return True

    def _is_print_of_xml(self, path: str) -> bool:
        stem, extension = posixpath.splitext(path)
        if extension.lower() != ".pdf":
            return False
        twins = self.filesystem.get_file_info([stem + ending for ending in _FULL_TEXT_ENDINGS])
        return any(twin.type == fs.FileType.File for twin in twins)

    def _folder(self, folder: str) -> Iterator[InputFile]:
        # A link may lead back to a folder that was searched already.
        real = folder if self.scheme else os.path.realpath(folder)
        if real in self.searched:
            return
        self.searched.add(real)
        parent, name = posixpath.split(folder)
        shards = self._ingested_shards(folder, "")
        if shards is None and name in SPLITS:
            shards = self._ingested_shards(parent, f"{name}/")
        if shards is not None:
            yield from shards
            return
        for info in self._children(folder):
            yield from self._entry(info)

    def _ingested_shards(self, folder: str, prefix: str) -> list[InputFile] | None:
        """Going by the manifest, so that a lost shard is noticed and a stray file is not read."""
        self._refuse_unfinished(folder)
        manifest = read_manifest(self.scheme + folder)
        if manifest is None:
            return None
        paths = [f"{folder}/{shard.path}" for shard in manifest.shards if shard.path.startswith(prefix)]
        if manifest.has_deletions and not prefix:
            paths.append(f"{folder}/{DELETIONS}")
        shards = self.filesystem.get_file_info(paths)
        for info in shards:
            if info.type != fs.FileType.File:
                raise ScibriefError(f"{self._name(info.path)}: is in {MANIFEST} but missing; ingest again")
        if manifest.rejected and not prefix:
            log.warning(
                "%s: leaves out %d records that ingest rejected", self._name(folder), manifest.rejected
            )
        return [self._input_file(info) for info in shards]

    def _refuse_unfinished(self, folder: str) -> None:
        if folder and self.filesystem.get_file_info(f"{folder}/{UNFINISHED}").type == fs.FileType.File:
            raise ScibriefError(f"{self._name(folder)}: its ingest has not finished; run the ingest again")

    def _is_folder(self, path: str) -> bool:
        return bool(self.filesystem.get_file_info(path).type == fs.FileType.Directory)

    def _children(self, folder: str) -> list[fs.FileInfo]:
        if not self._is_folder(folder):
            return []
        children = self.filesystem.get_file_info(fs.FileSelector(folder))
        return sorted(children, key=lambda info: natural_order(info.path))

    def _name(self, path: str) -> str:
        if path == self.root:
            return self.root_name or "."
        return posixpath.join(self.root_name, posixpath.relpath(path, self.root))

    def _input_file(self, info: fs.FileInfo) -> InputFile:
        return InputFile(self.scheme + info.path, self._name(info.path), info.size, info.mtime_ns or 0)


def natural_order(path: str) -> tuple[list[str], str]:
    """Puts part-2 before part-10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), path).split("/"), path
