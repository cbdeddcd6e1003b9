"""A file's content as a stream of bytes, text or lines, with gzip and the encoding taken off."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from scibrief.formats.files.encoding import decode, decode_loosely
from scibrief.formats.files.listing import InputFile
from scibrief.formats.options import ReadOptions
from scibrief.formats.problems import MAX_EXPANSION, MAX_RECORD_CHARS, Unreadable, oversized_record
from scibrief.formats.storage import resolve

HEAD_BYTES = 256 * 1024
_CHUNK_BYTES = 1024 * 1024
_GZIP_MAGIC = b"\x1f\x8b"
# Text shrinks about fivefold, and XML about tenfold.
_GZIP_WINDOW_BYTES = 64 * 1024
_MAX_WINDOW_EXPANSION = MAX_EXPANSION * _GZIP_WINDOW_BYTES
_FREE_EXPANSION_BYTES = 32_000_000

Line = tuple[int, str | Unreadable]
Opener = Callable[[], AbstractContextManager[Any]]


class Allowance:
    """How far an archive may expand, together with everything within it."""

    def __init__(self, stored_bytes: int) -> None:
        self._left = max(stored_bytes * MAX_EXPANSION, _FREE_EXPANSION_BYTES)

    def spend(self, size: int) -> None:
        if size > self._left:
            raise Unreadable(
                "archive_bomb", f"the archive expands to more than {MAX_EXPANSION} times its size"
            )
        self._left -= size

    def spend_done(self, size: int) -> None:
        """For bytes that are expanded already. If they were too many, nothing more is tried."""
        try:
            self.spend(size)
        except Unreadable:
            self._left = 0
            raise


@dataclass
class Content:
    """What a reader is given. Each of its streams starts from the beginning."""

    file: InputFile
    options: ReadOptions
    # These two are for a file within an archive.
    opener: Opener | None = None
    allowance: Allowance | None = None
    _inflated_bytes: int = 0

    def open(self) -> AbstractContextManager[Any]:
        """The bytes as stored."""
        if self.opener:
            return self.opener()
        if self.file.fetched is not None:
            return pa.BufferReader(self.file.fetched)
        filesystem, path = resolve(self.file.uri)
        return closing(filesystem.open_input_file(path))

    @contextmanager
    def seekable(self) -> Iterator[Any]:
        """The content for random access, which takes a temporary copy if it is packed."""
        if not self.gzipped and not self.opener:
            with self.open() as stored:
                yield stored
            return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(self.chunks())
            yield copy

    @cached_property
    def gzipped(self) -> bool:
        with self.open() as stored:
            return bool(stored.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which the format is found."""
        with closing(self.chunks(HEAD_BYTES)) as chunks:
            return next(chunks, b"")[:HEAD_BYTES]

    @cached_property
    def head_text(self) -> str:
        return decode_loosely(self.head, self.options.encoding)

    def chunks(self, size: int = _CHUNK_BYTES) -> Generator[bytes, None, None]:
        with self.open() as stored:
            if self.gzipped:
                yield from self._counted(_inflate(stored))
            else:
                yield from iter(lambda: stored.read(size), b"")

    def text(self, *, allow_legacy: bool = False) -> Iterator[str]:
        return decode(self.chunks(), self.options.encoding, allow_legacy=allow_legacy)

    def lines(self) -> Iterator[Line]:
        """For formats that desktop programs write, which may be in Windows-1252."""
        return numbered_lines(self.text(allow_legacy=True))

    def _counted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Gzip within an archive draws on the archive's allowance, once for each byte."""
        size = 0
        for chunk in chunks:
            size += len(chunk)
            if self.opener and self.allowance and size > self._inflated_bytes:
                self.allowance.spend_done(size - self._inflated_bytes)
                self._inflated_bytes = size
            yield chunk


def numbered_lines(text: Iterable[str]) -> Iterator[Line]:
    """Each line with its ending, whichever it is. An oversized line is never held whole."""
    number, pending, oversized = 0, "", False
    for chunk in text:
        lines = io.StringIO(pending + chunk, newline="").readlines()
        # The last line may go on in the next chunk, if only with the \n of a \r\n.
        pending = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        for line in lines:
            number += 1
            yield number, oversized_record() if oversized or len(line) > MAX_RECORD_CHARS else line
            oversized = False
        if oversized or len(pending) > MAX_RECORD_CHARS:
            pending, oversized = pending[-1:], True
    if pending:
        yield number + 1, oversized_record() if oversized else pending


def _inflate(stored: Any) -> Iterator[bytes]:
    """Window by window, so that a bomb is known for one before its content is passed on."""
    window = bytearray()
    problem = None
    with gzip.GzipFile(fileobj=io.BufferedReader(stored, _GZIP_WINDOW_BYTES)) as unzipped:
        window_start = _GZIP_WINDOW_BYTES
        try:
            while piece := unzipped.read1(_GZIP_WINDOW_BYTES):
                window += piece
                if len(window) > _MAX_WINDOW_EXPANSION:
                    del window[HEAD_BYTES:]
                    problem = Unreadable("gzip_bomb", "64 kB of the gzip data expand to more than 16 MB")
                    break
                if stored.tell() > window_start:
                    yield bytes(window)
                    window, window_start = bytearray(), stored.tell()
        except EOFError:
            problem = Unreadable("damaged_file", "the gzip data is cut off")
        except (gzip.BadGzipFile, zlib.error) as error:
            problem = Unreadable("damaged_file", f"the gzip data is corrupt, maybe before here too ({error})")
    if window:
        yield bytes(window)
    if problem:
        raise problem
